"""The look that all figures share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

BLUE, ORANGE, RED, GREY, INK = "#2563eb", "#ea7a0c", "#dc2626", "#94a3b8", "#1e293b"
GREEN, FAINT = "#16a34a", "#e2e8f0"
COLOURS = (BLUE, ORANGE, GREEN, RED, "#9333ea", "#92400e", "#ec4899", "#475569", "#06b6d4")
WIDTH = 6.0  # Inches.
MATPLOTLIB: Any = {
    "font.size": 10,
    "text.color": INK,
    "text.parse_math": False,  # A class may be called $5.
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "grid.color": FAINT,
    "legend.frameon": False,
}


@contextmanager
def drawing(path: Path, height: float, columns: int = 1) -> Iterator[Any]:
    """Yield a Matplotlib figure's axes, then save it. The stages cannot spare its seconds."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(MATPLOTLIB):
        figure = Figure(figsize=(WIDTH, height), layout="constrained")
        yield figure.subplots(1, columns)
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path, dpi=140)
