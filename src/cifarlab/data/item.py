"""The files of a source, and what became of each."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal[
    "used",
    "duplicate",
    "leaked",
    "excluded",
    "mask",
    "unlabelled",
    "unreadable",
    "not an image",
    "missing",
]


@dataclass(slots=True, eq=False)
class Item:
    name: str
    label: str | None = None
    split: str | None = None  # None until a folder, a table or the seeded draw decides.
    status: Status = "used"
    note: str = ""
    twin: str = ""  # The file that it is a copy of, if it was left out for that.
    subject: str = ""  # The patient, plant or video, where a table names one.
    id: int = 0  # Of the file's bytes, or of an array's.
    digest: bytes = b""  # Of its thumbnail, so the same in every lossless format.
    group: int = 0
    row: int = -1  # Where its pixels and its signature wait.

    def leave_out(self, status: Status, note: str = "", twin: str = "") -> None:
        self.status, self.note, self.twin = status, note, twin


@dataclass
class Listing:
    """What a source holds, as far as is known without opening its images."""

    items: list[Item]
    labels_from: str
    # For some of the items, in their order: a path, an image file's bytes or an array each.
    contents: Callable[[list[Item]], Iterable[Any]]
    groups_from: str | None = None
    notes: list[str] = field(default_factory=list)
    name: str = ""
    credit: str | None = None
    classes: list[str] | None = None  # Where the source puts them in an order.


def used(items: Iterable[Item]) -> list[Item]:
    return [item for item in items if item.status == "used"]
