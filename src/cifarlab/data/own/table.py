"""A table joined to the images that it is about."""

import posixpath
import re
from dataclasses import dataclass, field

from cifarlab.base.errors import UserError
from cifarlab.data.images import named_like_an_image
from cifarlab.data.item import Item
from cifarlab.data.own.cells import Lines
from cifarlab.data.own.join import Index
from cifarlab.data.own.names import fold, split_in, split_of, words

# In order of preference.
FILE_HEADERS = ["filepath", "imagepath", "path", "filename", "file", "imagename", "imageid"]
FILE_HEADERS += ["image", "img", "photo", "id", "name"]
SPLIT_HEADERS = ("split", "partition", "subset", "set", "usage", "phase", "dataset")
TITLE_ROWS, SAMPLED_ROWS = 50, 400


@dataclass
class Table:
    name: str
    items: list[Item]
    lines: list[int]
    columns: dict[str, list[str]]  # A cell for each item. Without a header, named by number.
    splits: list[str | None] = field(default_factory=list)
    unknown_splits: list[str] = field(default_factory=list)
    missing: list[Item] = field(default_factory=list)
    fault: str = ""  # It stops the run only if the table is needed.

    def column(self, typed: str) -> str | None:
        return next((header for header in self.columns if fold(header) == fold(typed)), None)


def heading(header: str) -> str:
    return "".join(words(header))


def join_table(name: str, lines: Lines, index: Index, stated: list[str]) -> Table | None:
    """None if no column names the images."""
    if lines[-1][1][1:] and index.knows(" ".join(lines[-1][1])) and name.endswith(".txt"):
        lines = [(number, [" ".join(cells)]) for number, cells in lines]  # Names with spaces.
    at = _file_column(lines, index)
    if at is None:
        return None
    width = max(len(cells) for _, cells in lines)
    lines = [(number, cells + [""] * (width - len(cells))) for number, cells in lines]
    start = next(n for n, (_, cells) in enumerate(lines) if index.knows(cells[at]))
    while start and _like_a_file(lines[start - 1][1][at]):  # The first rows' files may be missing.
        start -= 1
    above = [cells for _, cells in lines[:start] if sum(map(bool, cells)) >= min(2, width)]
    header = next((c for c in above if heading(c[at]) in FILE_HEADERS), above[-1] if above else [])
    body = [(n, cells) for n, cells in lines[start:] if cells != header and cells[at]]
    headers = header or [str(number + 1) for number in range(width)]
    columns = {h: [c[n] for _, c in body] for n, h in enumerate(headers) if h and n != at}

    table = Table(name, [], [], columns)
    take_splits(table, len(body), stated)
    beside, kept = fold(posixpath.dirname(name)), []
    named = max(n for n, h in enumerate(headers) if h or n == at) + 1
    for row, (number, cells) in enumerate(body):
        try:
            if any(cells[named:]):
                raise UserError(
                    "the cells do not fit the header. "
                    "Put a pair of quotes around a label that holds the separator."
                )
            item = index.find(cells[at], beside, table.splits[row])
        except UserError as error:
            table.fault = table.fault or f"{name}, line {number}: {error}"
            break
        if item:
            kept.append(row)
            table.items.append(item)
            table.lines.append(number)
        else:
            table.missing.append(Item(cells[at], status="missing", note=f"{name}, line {number}"))
    if not table.fault:
        table.columns = {h: [cells[row] for row in kept] for h, cells in table.columns.items()}
    table.splits = [table.splits[row] for row in kept]
    return table if kept or table.fault else None


def take_splits(table: Table, count: int, stated: list[str]) -> None:
    """From a column, which is then no candidate for the labels, or else from the table's name."""
    own = split_of(posixpath.basename(table.name), stated)
    table.splits = [own] * count
    for header, cells in table.columns.items():
        meanings = {value: split_of(value, stated) for value in set(cells) - {""}}
        known = [value for value, split in meanings.items() if split]
        flag, rest = split_in(header)
        if flag and rest in ("", "is") and set(map(fold, meanings)) <= {"0", "1", "true", "false"}:
            other = "test" if flag == "train" else "train"
            meanings = {v: flag if fold(v) in ("1", "true") else other for v in meanings}
        elif not (
            "split" in words(header)
            or (heading(header) in SPLIT_HEADERS and known)
            or (len({meanings[value] for value in known}) > 1 and len(known) == len(meanings))
        ):
            continue
        table.unknown_splits = sorted(value for value, split in meanings.items() if not split)
        table.splits = [meanings.get(cell) or own for cell in cells]
        del table.columns[header]
        return


def _file_column(lines: Lines, index: Index) -> int | None:
    """The one that names the most files. Row numbers can match too, so names and headers count."""
    hits: dict[int, set[str]] = {}
    for _, cells in lines[:TITLE_ROWS] + lines[:: len(lines) // SAMPLED_ROWS + 1]:
        for at, cell in enumerate(cells):
            if cell and index.knows(cell):
                hits.setdefault(at, set()).add(cell)

    def evidence(at: int) -> tuple[bool, int, int]:
        headers = {heading(cells[at]) for _, cells in lines[:TITLE_ROWS] if at < len(cells)}
        rank = next((n for n, h in enumerate(FILE_HEADERS) if h in headers), len(FILE_HEADERS))
        return not all(map(str.isdigit, hits[at])), -rank, len(hits[at])

    most = max(map(len, hits.values()), default=0)
    return max((at for at in sorted(hits) if 2 * len(hits[at]) >= most), key=evidence, default=None)


def _like_a_file(cell: str) -> bool:
    return ("." in cell and named_like_an_image(cell)) or bool(re.fullmatch(r"\S*\d\S*", cell))
