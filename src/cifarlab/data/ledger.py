"""The account of every file."""

from pathlib import Path

from cifarlab.base.text import write_csv
from cifarlab.data.item import Item
from cifarlab.data.own.names import tidy


def write_ledger(items: list[Item], path: Path) -> None:
    header = ["file", "status", "split", "label", "note", "group", "twin"]
    write_csv(path, header, map(_cells, items))


def _cells(item: Item) -> list[str | None]:
    split = item.split if item.status == "used" else None
    cells = item.name, item.status, split, item.label, item.note, item.subject, item.twin
    return [tidy(cell) if cell else None for cell in cells]
