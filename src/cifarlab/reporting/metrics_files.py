"""What `dvc metrics` and `dvc plots` read, and git keeps."""

import csv
import io
from collections import Counter
from pathlib import Path

from cifarlab.base.files import Json, write_json, write_text
from cifarlab.base.text import spreadsheet_text
from cifarlab.runs.results import Result


def write_metrics(
    summary: dict[str, Json], results: list[Result], classes: list[str], folder: Path
) -> None:
    write_json(folder / "summary.json", summary)
    write_json(folder / "runs.json", {result.name: result.training["key"] for result in results})

    curves = [
        (run.model, run.name, split, row["epoch"], row[f"{prefix}accuracy"], row[f"{prefix}loss"])
        for run in results
        for split, prefix in (("training", ""), ("validation", "val_"))
        for row in run.training["history"]
        if row[f"{prefix}loss"] is not None
    ]
    _write_csv(
        folder / "curves.csv", [("model", "run", "split", "epoch", "accuracy", "loss"), *curves]
    )

    counts: Counter[tuple[str, str, str]] = Counter()  # Summed over seeds.
    names = [spreadsheet_text(name) for name in classes]
    for run in results:
        for actual, predicted, images in run.evaluation["confusion"]:
            counts[run.model, names[actual], names[predicted]] += images
    cells = [(*cell, images) for cell, images in counts.items()]
    _write_csv(folder / "confusion.csv", [("model", "actual", "predicted", "images"), *cells])


def _write_csv(path: Path, rows: list[tuple[object, ...]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    write_text(path, text.getvalue())
