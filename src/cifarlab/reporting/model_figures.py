"""Views of one trained model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor

from cifarlab.data.dataset import Dataset
from cifarlab.reporting.charts import Chart, Line, Point, save_charts
from cifarlab.reporting.pictures import Tile, canvas, drawable, fitted, overlay, save, save_tiles
from cifarlab.reporting.style import BLUE, GREY, INK, ORANGE
from cifarlab.runs.records import Scores
from cifarlab.runs.results import Result

SHOWN_IMAGES = 12
MOST_ANNOTATED = 20


def curve(run: Result, metric: str) -> list[Point]:
    points = ((row.epoch, getattr(row, metric)) for row in run.training.history)
    return [(epoch, value) for epoch, value in points if value is not None]


def learning_curves(run: Result) -> list[Chart]:
    def lines(metric: str) -> list[Line]:
        training, validation = curve(run, metric), curve(run, f"val_{metric}")
        values = [value for _, value in training + validation]
        saved = [(run.training.best_epoch, edge(values)) for edge in (min, max)]
        drawn = (
            Line("saved epoch", GREY, saved, slice(0)),
            Line("training", BLUE, training),
            Line("validation", ORANGE, validation),
        )
        return [line for line in drawn if line.points]

    accuracy = Chart("Accuracy", "epoch", lines("accuracy"), ("whole", "share"))
    return [accuracy, Chart("Loss", "epoch", lines("loss"))]


def reliability(scores: Scores) -> list[Chart]:
    lines = (
        Line("perfect", GREY, [(0, 0), (1, 1)], slice(0)),
        Line("this model", BLUE, [(row.confidence, row.accuracy) for row in scores.reliability]),
    )
    return [Chart("Accuracy", "confidence", lines, ("share", "share"))]


def confusion(scores: Scores) -> np.ndarray:
    """Rows are true classes and columns are predicted ones."""
    matrix = np.zeros((len(scores.support),) * 2, int)
    actual, predicted, images = np.array(scores.confusion).T
    matrix[actual, predicted] = images
    return matrix


def shades(matrix: np.ndarray) -> np.ndarray:
    """A colour for each cell. The root lets rare confusions show beside the diagonal."""
    depth = np.sqrt(matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1), dtype=np.float32)
    ink = 255 - np.array(ImageColor.getrgb(BLUE), np.float32)
    return (255 - 0.7 * depth[..., None] * ink).astype(np.uint8)


def galleries(
    run: Result, data: Dataset, names: Sequence[str], attention: bool
) -> dict[str, list[Tile]]:
    """Test images with the model's answers, by the name of their file."""
    probabilities, test = run.test_probabilities(), data.indices("test")
    labels, files = data.rows.label[test], data.rows.file[test]
    predicted, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)

    def tile(row: int, *heats: np.ndarray) -> Tile:
        (pixels,), wrong = data.pixels(test[[row]]), bool(predicted[row] != labels[row])
        said = f"{names[predicted[row]]} ({confidence[row]:.0%})"
        lines = (said, f"labelled {names[labels[row]]}" if wrong else "right")
        return Tile([pixels, *(overlay(pixels, h) for h in heats)], lines, str(files[row]), wrong)

    mistakes = np.flatnonzero(predicted != labels)
    chosen = {
        "predictions": np.random.default_rng(0).permutation(len(test)),
        "mistakes": mistakes[np.argsort(-confidence[mistakes], kind="stable")],
    }
    found = {name: [tile(row) for row in rows[:SHOWN_IMAGES]] for name, rows in chosen.items()}
    if attention and len(maps := run.attention()):
        found["attention"] = [tile(*pair) for pair in zip(maps.row, maps.heat, strict=True)]
    return found


def draw_model(run: Result, data: Dataset, folder: Path, attention: bool) -> None:
    names = drawable(data.classes)
    save_charts(learning_curves(run), folder / "curves.png")
    save_charts(reliability(run.scores), folder / "reliability.png")
    _draw_confusion(confusion(run.scores), names, folder / "confusion.png")
    for name, tiles in galleries(run, data, names, attention).items():
        save_tiles(tiles, folder / f"{name}.png", 3 if name == "attention" else 6)


def _draw_confusion(matrix: np.ndarray, names: list[str], path: Path) -> None:
    count, margin = len(names), 190
    side = max(min(80 * count, 600), 44 * count if count <= MOST_ANNOTATED else count)
    image, pen = canvas(margin + side + 20, margin + side + 20)
    cells = Image.fromarray(shades(matrix)).resize((side, side), Image.Resampling.NEAREST)
    image.paste(cells, (margin, margin))
    pen.text((10, 10), "Rows: true class\nColumns: predicted", INK)
    middles = margin + (np.arange(count) + 0.5) * side / count
    heads, head_pen = canvas(margin, side)
    for row in range(0, count, -(-count // 25)):
        name = fitted(names[row], margin - 16)
        pen.text((margin - 8, middles[row]), name, INK, anchor="rm")
        head_pen.text((8, middles[row] - margin), name, INK, anchor="lm")
    image.paste(heads.rotate(90, expand=True), (margin, 0))
    if count <= MOST_ANNOTATED:
        for row, column in np.argwhere(matrix):
            pen.text((middles[column], middles[row]), str(matrix[row, column]), INK, anchor="mm")
    save(image, path)
