"""Reads a CSV of labels, as spreadsheets and people save it."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path

from cifarlab.base.errors import UserError
from cifarlab.data.own.names import words

SEPARATORS = ",;\t|"
# Each list is in order of preference.
NAME_HEADERS = ["filepath", "imagepath", "path", "filename", "file", "imagename", "imageid"]
NAME_HEADERS += ["image", "img", "photo", "id", "name"]
LABEL_HEADERS = ["label", "labels", "class", "classname", "category", "target", "breed", "species"]
SPLIT_HEADERS = ["split", "set", "subset", "dataset"]

Lines = list[tuple[int, list[str]]]


class NoLabelsError(UserError):
    """The table may be about something else."""


@dataclass(frozen=True)
class Row:
    line: int
    name: str
    label: str
    split: str


def read_rows(path: Path) -> list[Row]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        readings = [_cells(text, separator) for separator in SEPARATORS]
    except (UnicodeDecodeError, csv.Error) as error:
        raise UserError(f"{path.name} is not UTF-8 text. Save it as CSV UTF-8.") from error
    for lines in readings:
        for position, (_, cells) in enumerate(lines):
            headers = ["".join(words(cell)) for cell in cells]
            name, label, split = (
                next((headers.index(header) for header in known if header in headers), None)
                for known in (NAME_HEADERS, LABEL_HEADERS, SPLIT_HEADERS)
            )
            if name is not None and label is not None:
                return _rows(path, lines[position + 1 :], len(cells), name, label, split)
            if position > 50:
                break
    # With two columns there is no doubt which is which, whatever the header says.
    lines = max(readings, key=lambda lines: sum(len(cells) == 2 for _, cells in lines))
    if max((len(cells) for _, cells in lines), default=0) != 2:
        raise NoLabelsError(f"{path.name} has no columns named id and label. Add that header.")
    return _rows(path, lines, 2, 0, 1, None)


def _cells(text: str, separator: str) -> Lines:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    lines = ((reader.line_num, [_plain(cell) for cell in cells]) for cells in reader)
    return [(number, cells) for number, cells in lines if any(cells)]


def _plain(cell: str) -> str:
    """A column with one gap in it is often saved with 7.0 for 7."""
    return re.sub(r"^(\d+)\.0+$", r"\1", cell.strip())


def _rows(
    path: Path, lines: Lines, width: int, name: int, label: int, split: int | None
) -> list[Row]:
    rows = []
    for number, cells in lines:
        if any(cells[width:]) or any("\n" in cell for cell in cells[label : label + 1]):
            raise UserError(
                f"{path.name}, line {number}: the cells do not fit the header. "
                "Put a pair of quotes around a label that holds the separator."
            )
        cells += [""] * width
        rows.append(Row(number, cells[name], cells[label], "" if split is None else cells[split]))
    return rows
