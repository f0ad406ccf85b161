"""The account of every file: a CSV in full, and a few lines for the terminal."""

import csv
from collections import defaultdict
from pathlib import Path

from cifarlab.base.errors import UserError
from cifarlab.base.files import atomic
from cifarlab.base.text import printable, spreadsheet_text
from cifarlab.data.item import Item
from cifarlab.data.limits import MAX_UNREADABLE_SHARE
from cifarlab.data.own.names import tidy

NAMED_IN_TERMINAL = 10


def write_ledger(items: list[Item], path: Path) -> None:
    with atomic(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["file", "status", "split", "label", "note"])
        for item in items:
            cells = item.name, item.status, item.split, item.label, item.note
            writer.writerow(spreadsheet_text(tidy(cell or "")) for cell in cells)


def describe(items: list[Item]) -> str:
    by_status = defaultdict(list)
    for item in items:
        by_status[item.status].append(item)
    lines = []
    for status, members in sorted(by_status.items(), key=lambda entry: entry[0] != "used"):
        lines.append(f"{len(members):,} {status}")
        if status != "used":
            shown = members[:NAMED_IN_TERMINAL]
            lines += [printable(f"  {tidy(i.name)}: {tidy(i.note)}".rstrip(": ")) for i in shown]
            if more := len(members) - len(shown):
                lines.append(f"  and {more:,} more")
    return "\n".join(lines)


def require_readable(items: list[Item]) -> None:
    unreadable = [item for item in items if item.status == "unreadable"]
    tried = len(unreadable) + sum(item.status == "used" for item in items)
    if len(unreadable) > MAX_UNREADABLE_SHARE * tried:
        raise UserError(
            f"More than {MAX_UNREADABLE_SHARE:.0%} of the {tried:,} images cannot be read. "
            f"Replace or remove them.\n{describe(unreadable)}"
        )
