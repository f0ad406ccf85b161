"""Keeps users' names as text wherever they are shown."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from cifarlab.base.files import atomic


def spreadsheet_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with atomic(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(
            [spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row]
            for row in rows
        )


def printable(text: str) -> str:
    """A terminal would obey control characters."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
