"""Views of one trained model."""

from pathlib import Path

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from cifarlab.base.files import Json
from cifarlab.data.dataset import Dataset
from cifarlab.reporting.style import BLUE, GREY, INK, ORANGE, RED, drawing, image_grid, short_labels
from cifarlab.runs.results import Result

SHOWN_IMAGES = 12
MOST_ANNOTATED = 20


def draw_model(result: Result, data: Dataset, folder: Path) -> None:
    test, names = data.split("test"), short_labels(data.classes)
    _curves(result.training, folder / "curves.png")
    _confusion(result.evaluation, names, folder / "confusion.png")
    _reliability(result.evaluation, folder / "reliability.png")

    probabilities = result.test_probabilities()
    predicted, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
    wrong = np.flatnonzero(predicted != test.labels)
    for name, rows in {
        "predictions": np.random.default_rng(0).permutation(len(test))[:SHOWN_IMAGES],
        "mistakes": wrong[np.argsort(-confidence[wrong])[:SHOWN_IMAGES]],
    }.items():
        captions = [
            f"{names[predicted[r]]}\n{confidence[r]:.0%} sure\nis {names[test.labels[r]]}"
            for r in rows
        ]
        colours = [INK if predicted[r] == test.labels[r] else RED for r in rows]
        columns = 6 if max(map(len, names)) <= 11 else 4
        image_grid(
            folder / f"{name}.png", data.pixels(test.images[rows]), captions, columns, colours
        )


def _curves(training: Json, path: Path) -> None:
    history = training["history"]
    epochs = [row["epoch"] for row in history]
    with drawing(path, 2.8, columns=2) as pair:
        for axes, metric in zip(pair, ("accuracy", "loss"), strict=True):
            for key, label, ink in (
                (metric, "training", BLUE),
                (f"val_{metric}", "validation", ORANGE),
            ):
                if history[-1][key] is not None:
                    axes.plot(epochs, [row[key] for row in history], ".-", color=ink, label=label)
            axes.axvline(training["best_epoch"], color=GREY, linestyle=":", label="saved epoch")
            axes.set(title=metric.capitalize(), xlabel="epoch")
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
            axes.grid(axis="y")
        pair[0].yaxis.set_major_formatter(PercentFormatter(1))
        axes.figure.legend(*axes.get_legend_handles_labels(), ncols=3, loc="outside lower center")


def _confusion(evaluation: Json, names: list[str], path: Path) -> None:
    cells, count = np.array(evaluation["confusion"]), len(names)
    shares = np.zeros((count, count))
    shares[cells[:, 0], cells[:, 1]] = cells[:, 2] / np.array(evaluation["support"])[cells[:, 0]]
    with drawing(path, 5.2 if count > 4 else 3.4) as axes:
        # The root lets rare confusions show beside the diagonal.
        axes.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
        if count > MOST_ANNOTATED:
            axes.set(xlabel="predicted class number", ylabel="true class number")
            return
        for actual, predicted, images in cells:
            ink = "white" if shares[actual, predicted] > 0.35 else INK
            size = min(11, 90 / count + 1)
            axes.text(predicted, actual, images, ha="center", va="center", color=ink, size=size)
        axes.set_xticks(range(count), names, rotation=40, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(count), names)
        axes.set(xlabel="predicted", ylabel="true")


def _reliability(evaluation: Json, path: Path) -> None:
    confidence, accuracy, counts = (
        np.array([row[name] for row in evaluation["reliability"]])
        for name in ("confidence", "accuracy", "count")
    )
    with drawing(path, 3) as axes:
        axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", label="perfect calibration")
        axes.plot(confidence, accuracy, color=BLUE, linewidth=1)
        area = 8 + 300 * counts / counts.sum()
        axes.scatter(confidence, accuracy, area, BLUE, clip_on=False, label="area shows images")
        axes.set(xlabel="confidence", ylabel="accuracy", xlim=(0, 1), ylim=(0, 1.03))
        axes.set_title(f"Expected calibration error {evaluation['calibration_error']:.1%}")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
        axes.legend(loc="lower right", markerscale=0.6)
