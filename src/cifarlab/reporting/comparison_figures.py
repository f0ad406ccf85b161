"""Views of all the models together."""

from itertools import cycle

from cifarlab.reporting.charts import Chart, Line
from cifarlab.reporting.model_figures import curve
from cifarlab.reporting.style import COLOURS
from cifarlab.runs.records import Standing
from cifarlab.runs.results import Result


def comparison_charts(
    summary: dict[str, Standing], results: list[Result]
) -> dict[str, list[Chart]]:
    """By the name of their file."""
    inks = dict(zip(summary, cycle(COLOURS)))
    ranges = []
    for model, row in summary.items():
        scores = row.test_ci_low, row.test_accuracy, row.test_ci_high
        ranges.append(
            Line(model, inks[model], [(row.train_seconds, y) for y in scores], slice(1, 2))
        )
    origin = [(0, ranges[0].points[0][1])]

    prefix, split = ("", "Training") if results[0].val_accuracy is None else ("val_", "Validation")

    def curves(metric: str) -> list[Line]:
        return [
            Line(model, ink, curve(run, prefix + metric))
            for model, ink in inks.items()
            for run in results
            if run.model == model
        ]

    return {
        "accuracy_against_time": [
            Chart("Test accuracy", "seconds of training", ranges, ("number", "share"), origin)
        ],
        "all_curves": [
            Chart(f"{split} accuracy", "epoch", curves("accuracy"), ("whole", "share")),
            Chart(f"{split} loss", "epoch", curves("loss")),
        ],
    }
