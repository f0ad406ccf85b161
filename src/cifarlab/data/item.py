"""One file of the source, and what became of it."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["used", "duplicate", "unlabelled", "unreadable", "not an image", "missing"]


@dataclass(slots=True)
class Item:
    name: str
    label: str | None = None
    split: str | None = None  # None until a folder, a table or the seeded draw decides.
    status: Status = "used"
    note: str = ""
    digest: bytes = b""  # Of the resized pixels.
    row: int = -1  # Where those pixels wait on disk.

    def leave_out(self, status: Status, note: str = "") -> None:
        self.status, self.note, self.split = status, note, None
