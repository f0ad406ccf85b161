"""Finds the file that a table's cell names."""

import re
from collections import defaultdict
from urllib.parse import unquote

from cifarlab.base.errors import UserError
from cifarlab.data.images import SUFFIXES
from cifarlab.data.item import Item
from cifarlab.data.own.names import fold

_ABSOLUTE = re.compile(r"/|\w+:/")
_UPLOADED = re.compile(r"(?<=/)[0-9a-f]{8}-(?=[^/]+$)")  # Label Studio's prefix.


class Index:
    def __init__(self, images: list[Item]) -> None:
        self.splits = {item.split for item in images}
        self.files: dict[tuple[str, str], list[Item]] = defaultdict(list)
        self.by_folder: dict[tuple[str, str], list[Item]] = defaultdict(list)
        for item in images:  # With its folder too, since every folder may hold a 1.jpg.
            folder, key = _parts(fold(item.name))
            self.by_folder[folder, key].append(item)
            self.files["", key].append(item)
            if folder:
                self.files[folder.rpartition("/")[2], key].append(item)

    def knows(self, cell: str) -> bool:
        return any(("", _parts(typed)[1]) in self.files for typed in _spellings(cell))

    def find(self, cell: str, beside: str, split: str | None) -> Item | None:
        """`beside` is the table's own folder, and `split` is what the table says of this row."""
        for typed in _spellings(cell):
            folder, key = _parts(typed.removeprefix("./").lstrip("/"))
            found = self.by_folder.get((f"{beside}/{folder}".strip("/"), key))
            if not found:
                found = self.files.get((folder.rpartition("/")[2], key))
                found = found or self.files.get(("", key), [])
                if folder:  # Either path may have more folders in front.
                    homes = [(item, "/" + _parts(fold(item.name))[0]) for item in found]
                    found = (
                        [item for item, at in homes if at.endswith(f"/{folder}")]
                        or [item for item, at in homes if f"/{folder}".endswith(at.rstrip("/"))]
                        or (found if _ABSOLUTE.match(typed) else [])
                    )
                elif split in self.splits - {None} or split == "train":
                    found = [item for item in found if item.split in (None, split)]
            if found:
                return found[0] if len(found) == 1 else _only(found, cell, typed, beside)
        return None


def _only(found: list[Item], cell: str, typed: str, beside: str) -> Item:
    base = "/" + typed.rpartition("/")[2]
    for narrower in (
        lambda name: name.endswith(base),
        lambda name: name.rpartition(".")[0].endswith(base),
        lambda name: name.startswith(f"/{beside}/"),
    ):
        found = [item for item in found if narrower("/" + fold(item.name))] or found
    if len(found) > 1:
        raise UserError(
            f"{cell!r} could be {found[0].name} or {found[1].name}. "
            "Give whole paths, or name the table for its split: train.csv."
        )
    return found[0]


def _spellings(cell: str) -> list[str]:
    typed = fold(cell).replace("\\", "/")
    if not _ABSOLUTE.match(typed):
        return [typed, typed[1:]] if typed.startswith("'") else [typed]
    address = unquote(typed.replace("?d=", "/").partition("?")[0])
    return [typed, address, _UPLOADED.sub("", address)]


def _parts(path: str) -> tuple[str, str]:
    """The folder, and the name without its type. Spreadsheets drop an id's leading zeros."""
    folder, _, base = path.rpartition("/")
    stem, dot, suffix = base.rpartition(".")
    stem = stem if dot and suffix in SUFFIXES else base
    return folder, (stem.lstrip("0") or "0") if stem.isdigit() else stem
