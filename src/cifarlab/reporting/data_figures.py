"""Views of the data. All but the counts are of the training split."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cifarlab.base.errors import reading
from cifarlab.data.dataset import SPLITS, Dataset
from cifarlab.reporting.charts import Chart, Line, save_charts
from cifarlab.reporting.pictures import Tile, drawable, save_tiles
from cifarlab.reporting.style import BLUE, GREEN, GREY, ORANGE, RED

MOST_MEANS = 30
SAMPLED_VALUES = 1 << 25  # The means and histograms cost no more on a large set than on a small.


def one_of_each(data: Dataset, count: int) -> np.ndarray:
    """Training rows that go round the classes, so that a rare one is shown too."""
    labels = data.rows.label[data.indices("train")]
    order = np.argsort(labels, kind="stable")
    turn = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    return order[np.argsort(turn, kind="stable")[:count]]


def class_counts(data: Dataset) -> np.ndarray:
    """A row for each class, and a column for each split."""
    labels = (data.rows.label[data.indices(split)] for split in SPLITS)
    return np.stack([np.bincount(part, minlength=len(data.classes)) for part in labels], axis=1)


def largest_share(data: Dataset) -> float:
    """What always guessing one class can score in training."""
    training = class_counts(data)[:, 0]
    return float(training.max() / training.sum())


def draw_data(data: Dataset, augmented: np.ndarray | None, folder: Path) -> None:
    """The PNG files, and in views.npz what the page needs to draw the same."""
    rows = one_of_each(data, SAMPLED_VALUES // (3 * data.size**2))
    labels = data.rows.label[rows]
    shown = np.unique(labels)[:MOST_MEANS]
    means = [data.pixels(rows[labels == label]).mean(axis=0, dtype=np.float32) for label in shown]
    sample = data.pixels(rows[: len(rows) // 8 + 1]).reshape(-1, 3)
    views = {
        "labels": shown,
        "means": np.rint(means).astype(np.uint8),
        "shares": np.array([np.bincount(c, minlength=256) / len(c) for c in sample.T]),
        "augmented": np.empty(0) if augmented is None else augmented,
    }
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / "views.npz", allow_pickle=False, **views)

    tiles, histograms = data_views(data, drawable(data.classes), folder)
    for name, gallery in tiles.items():
        save_tiles(gallery, folder / f"{name}.png", 1 if name == "augmented" else 6, 128)
    save_charts(histograms, folder / "pixels.png")
    splits = zip(SPLITS, (BLUE, ORANGE, GREY), class_counts(data).T.tolist(), strict=True)
    lines = [Line(split, ink, list(enumerate(counts))) for split, ink, counts in splits]
    counts = Chart("Images", "class number", lines, ("whole", "whole"), [(0, 0)])
    save_charts([counts], folder / "counts.png")


def data_views(
    data: Dataset, names: Sequence[str], folder: Path
) -> tuple[dict[str, list[Tile]], list[Chart]]:
    """Galleries by the name of their file, and the histograms of the pixels."""
    with reading(folder / "views.npz"), np.load(folder / "views.npz") as stored:
        views = dict(stored)
    rows = one_of_each(data, 18)
    samples = zip(data.pixels(rows), data.rows.label[rows], strict=True)
    means = zip(views["means"], views["labels"], strict=True)
    tiles = {
        "samples": [Tile([pixels], [names[label]]) for pixels, label in samples],
        "means": [Tile([pixels], [names[label]]) for pixels, label in means],
        "normalization": [_normalization(data, rows[:1])],
    }
    if len(views["augmented"]):
        tiles["augmented"] = [Tile(list(row)) for row in views["augmented"]]

    def histogram(title: str, values: np.ndarray) -> Chart:
        channels = zip(("red", "green", "blue"), (RED, GREEN, BLUE), strict=True)
        lines = [
            Line(name, ink, np.stack([values[:, i], views["shares"][i]], axis=1).tolist())
            for i, (name, ink) in enumerate(channels)
        ]
        return Chart(title, "value", lines, ("number", "share"))

    levels = np.tile(np.arange(256)[:, None], 3)
    normalized = (levels - data.mean) / data.std
    return tiles, [histogram("Pixels", levels), histogram("Normalized", normalized)]


def _normalization(data: Dataset, row: np.ndarray) -> Tile:
    grey = data.normalized(row)[0].mean(axis=2)
    reach = float(np.abs(grey).max()) or 1
    ramp = ((37, 255, 220), (99, 255, 38), (235, 255, 38))
    after = np.stack([np.interp(grey, (-reach, 0, reach), ink) for ink in ramp], axis=-1)
    lines = ["Before, and after", f"Blue is {-reach:.1f}, white 0, red {reach:.1f}"]
    return Tile([data.pixels(row)[0], after.astype(np.uint8)], lines)
