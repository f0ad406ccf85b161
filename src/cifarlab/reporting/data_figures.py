"""Views of the data. All but the counts are of the training split."""

from pathlib import Path

import numpy as np

from cifarlab.data.dataset import SPLITS, Dataset
from cifarlab.reporting.style import BLUE, GREY, ORANGE, drawing, image_grid, short_labels

MOST_CLASSES = 100
PIECE_VALUES = 1 << 22


def draw_data(data: Dataset, augmented: np.ndarray, folder: Path) -> None:
    train, names = data.split("train"), short_labels(data.classes)
    rows = one_of_each(train.labels, 24)
    captions = [names[label] for label in train.labels[rows]]
    image_grid(folder / "samples.png", data.pixels(train.images[rows]), captions)
    per_row = augmented.shape[1]
    captions = ["original", *[""] * (per_row - 1)] * len(augmented)
    image_grid(folder / "augmented.png", np.concatenate(augmented), captions, per_row)
    _counts(data, names, folder / "counts.png")
    _means(data, names, folder / "means.png")
    _histograms(data, folder / "pixels.png")
    _normalization(data, folder / "normalization.png")


def one_of_each(labels: np.ndarray, count: int) -> np.ndarray:
    """Rows that go round the classes, so that a rare one is shown too."""
    members = [np.flatnonzero(labels == label)[:count] for label in np.unique(labels)]
    turns = [rows[turn] for turn in range(count) for rows in members if turn < len(rows)]
    return np.array(turns[:count])


def _counts(data: Dataset, names: list[str], path: Path) -> None:
    many = len(names) > 30
    with drawing(path, 3 if many else 1.3 + 0.22 * len(names)) as axes:
        start = np.zeros(len(names))
        for split, ink in zip(SPLITS, (BLUE, ORANGE, GREY), strict=True):
            counts = np.bincount(data.split(split).labels, minlength=len(names))
            bars = axes.bar if many else axes.barh
            bars(
                range(len(names)), counts, 0.8, start, color=ink, label=f"{split} {counts.sum():,}"
            )
            start = start + counts
        if many:
            axes.set(xlabel="class number", ylabel="images")
        else:
            axes.set_yticks(range(len(names)), names)
            axes.set(xlabel="images", ylim=(len(names) - 0.4, -0.6))
        axes.figure.legend(ncols=3, loc="outside upper center")


def _means(data: Dataset, names: list[str], path: Path) -> None:
    train = data.split("train")
    shown = np.unique(train.labels)[:MOST_CLASSES]
    flat = train.images.reshape(len(train), -1)
    sums, step = np.zeros((len(shown) + 1, flat.shape[1])), PIECE_VALUES // flat.shape[1]
    members = np.vstack([np.ones(len(train), bool), train.labels == shown[:, None]])
    for start in range(0, len(train), step):
        sums += members[:, start : start + step].astype(np.float32) @ flat[start : start + step]
    means = (sums / members.sum(axis=1, keepdims=True)).reshape(-1, *train.images.shape[1:])
    captions = ["all", *(names[label] for label in shown)]
    image_grid(path, data.pixels(means), captions, 6 if len(shown) < 36 else 10)


def _histograms(data: Dataset, path: Path) -> None:
    images = data.split("train").images
    sample = images[: max(1, PIECE_VALUES // images[0].size)]  # The split is already shuffled.
    pixels = data.pixels(sample)
    with drawing(path, 2.6, columns=2) as (before, after):
        for channel, ink in enumerate(("#dc2626", "#16a34a", "#2563eb")):
            shares = np.bincount(pixels[..., channel].ravel(), minlength=256) / pixels[..., 0].size
            before.plot(shares, color=ink, linewidth=1)
            normalized = (np.arange(256) - data.mean[channel]) / data.std[channel]
            after.plot(normalized, shares, color=ink, linewidth=1)
        before.set(title=f"Pixels: {pixels.min()} to {pixels.max()}", ylabel="share of pixels")
        before.set(xlabel=f"first {len(sample):,} images")
        after.set(title=f"Normalized: {sample.min():.2f} to {sample.max():.2f}", yticklabels=[])


def _normalization(data: Dataset, path: Path) -> None:
    image = data.split("train").images[0]
    with drawing(path, 2.4, columns=2) as (before, after):
        before.imshow(data.pixels(image), interpolation="nearest")
        before.set_title("Before")
        reach = float(np.abs(image).max()) or 1
        shown = after.imshow(image.mean(axis=2), cmap="RdBu_r", vmin=-reach, vmax=reach)
        after.set_title("After: mean of the channels")
        after.figure.colorbar(shown, ax=after)
        before.set_axis_off()
        after.set_axis_off()
