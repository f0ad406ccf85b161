"""The look that all figures share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.figure import Figure

BLUE, ORANGE, RED, GREY, INK = "#2563eb", "#ea7a0c", "#dc2626", "#94a3b8", "#1e293b"
WIDTH = 6.0  # Inches. Narrow enough for its text to be read on a phone.
LABEL_LENGTH = 16

matplotlib.rcParams.update(
    {
        "font.size": 10,
        "text.color": INK,
        "text.parse_math": False,  # A class may be called $5.
        "axes.edgecolor": GREY,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.titlesize": 10,
        "grid.color": "#e2e8f0",
        "legend.frameon": False,
    }
)


@contextmanager
def drawing(path: Path, height: float, columns: int = 1) -> Iterator[Any]:
    """Yield the axes of a figure, then save it."""
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    yield figure.subplots(1, columns)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=140)


def colour(position: int) -> str:
    return f"C{position % 10}"


def short_labels(classes: Sequence[str]) -> list[str]:
    """A name that the font cannot draw, or that is cut to another's, shows its number."""
    font = font_manager.get_font(font_manager.findfont("DejaVu Sans"))
    cut = [n if len(n) <= LABEL_LENGTH else f"{n[: LABEL_LENGTH - 1]}…" for n in classes]
    return [
        name if cut.count(name) == 1 and all(font.get_char_index(ord(c)) for c in name) else f"#{i}"
        for i, name in enumerate(cut)
    ]


def image_grid(
    path: Path,
    images: Sequence[np.ndarray] | np.ndarray,
    captions: Sequence[str],
    columns: int = 6,
    colours: Sequence[str] | None = None,
) -> None:
    """On one pair of axes, which draws many times quicker than one pair for each image."""
    size = min(9, 52 / columns)
    lines = max((caption.count("\n") + 1 for caption in captions if caption), default=0)
    pitch = 1 + lines * size * 1.3 / 72 * columns / WIDTH
    rows = max(1, -(-len(images) // columns))
    with drawing(path, rows * pitch * WIDTH / columns + 0.1) as axes:
        for position, (image, caption) in enumerate(zip(images, captions, strict=True)):
            x, y = position % columns, position // columns * pitch
            box = (x + 0.04, x + 0.96, y + 0.92, y)
            axes.imshow(image, extent=box, interpolation="nearest" if len(image) < 64 else "auto")
            ink = colours[position] if colours else INK
            axes.text(x + 0.5, y + 0.95, caption, ha="center", va="top", size=size, color=ink)
        if not len(images):
            axes.text(columns / 2, 0.5, "None", ha="center")
        axes.set(xlim=(0, columns), ylim=(rows * pitch, 0))
        axes.set_axis_off()
