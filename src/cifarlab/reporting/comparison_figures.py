"""Views of all the models together."""

from pathlib import Path

from matplotlib.ticker import MaxNLocator, PercentFormatter

from cifarlab.base.files import Json
from cifarlab.reporting.style import colour, drawing
from cifarlab.runs.results import Result


def draw_comparison(summary: dict[str, Json], results: list[Result], folder: Path) -> None:
    inks = {model: colour(position) for position, model in enumerate(summary)}
    with drawing(folder / "accuracy_against_time.png", 3.8) as axes:
        for model, row in summary.items():
            score = row["test_accuracy"]
            reach = [[score - row["test_ci_low"]], [row["test_ci_high"] - score]]
            axes.errorbar(
                row["train_seconds"], score, reach, fmt="o", color=inks[model], label=model
            )
        axes.set(xlabel="training time in seconds", ylabel="test accuracy")
        axes.set_xlim(0, 1.08 * max(row["train_seconds"] for row in summary.values()))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid()
        axes.figure.legend(ncols=4, loc="outside lower center")

    prefix, split = ("", "Training") if results[0].val_accuracy is None else ("val_", "Validation")
    with drawing(folder / "all_curves.png", 3.8, columns=2) as pair:
        for axes, metric in zip(pair, ("accuracy", "loss"), strict=True):
            lines = {}
            for result in results:
                points = [
                    (row["epoch"], row[prefix + metric]) for row in result.training["history"]
                ]
                ink = inks[result.model]
                (lines[result.model],) = axes.plot(*zip(*points, strict=True), ".-", color=ink)
            axes.set(title=f"{split} {metric}", xlabel="epoch")
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
            axes.grid(axis="y")
        pair[0].yaxis.set_major_formatter(PercentFormatter(1))
        axes.figure.legend(
            [lines[m] for m in summary], summary, ncols=4, loc="outside lower center"
        )
