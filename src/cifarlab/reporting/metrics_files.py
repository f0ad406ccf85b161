"""What `dvc metrics` and `dvc plots` read, and git keeps."""

from collections import Counter
from pathlib import Path

from cifarlab.base.files import write_json
from cifarlab.base.text import write_csv
from cifarlab.runs.records import Standing
from cifarlab.runs.results import Result


def write_metrics(
    summary: dict[str, Standing], results: list[Result], classes: list[str], folder: Path
) -> None:
    write_json(folder / "summary.json", {m: row.model_dump() for m, row in summary.items()})
    write_json(folder / "runs.json", {result.name: result.training.key for result in results})

    curves = [
        (run.model, run.name, split, row.epoch, accuracy, loss)
        for run in results
        for split in ("training", "validation")
        for row in run.training.history
        for accuracy, loss in [
            (row.accuracy, row.loss) if split == "training" else (row.val_accuracy, row.val_loss)
        ]
        if loss is not None
    ]
    write_csv(folder / "curves.csv", ("model", "run", "split", "epoch", "accuracy", "loss"), curves)

    counts: Counter[tuple[str, str, str]] = Counter()  # Summed over seeds.
    for run in results:
        for actual, predicted, images in run.scores.confusion:
            counts[run.model, classes[actual], classes[predicted]] += images
    cells = [(*cell, images) for cell, images in counts.items()]
    write_csv(folder / "confusion.csv", ("model", "actual", "predicted", "images"), cells)
