"""The account of every file."""

import csv
from pathlib import Path

from cifarlab.base.files import atomic
from cifarlab.base.text import spreadsheet_text
from cifarlab.data.item import Item
from cifarlab.data.own.names import tidy


def write_ledger(items: list[Item], path: Path) -> None:
    with atomic(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["file", "status", "split", "label", "note", "group"])
        for item in items:
            split = item.split if item.status == "used" else ""
            cells = item.name, item.status, split, item.label, item.note, item.subject
            writer.writerow([spreadsheet_text(tidy(cell)) if cell else "" for cell in cells])
