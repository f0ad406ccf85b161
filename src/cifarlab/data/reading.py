"""What was read from a source, in a few lines for the terminal and the report."""

from collections import Counter, defaultdict
from typing import Self

from cifarlab.base.records import Fields, Record
from cifarlab.base.text import printable
from cifarlab.data.item import Item, Listing, used
from cifarlab.data.own.names import natural, tidy

CLASSES_SHOWN, FILES_SHOWN, NAME_WIDTH = 20, 5, 40
COLUMNS = ("train", "val", "test", "unsplit")


class LeftOut(Fields):
    status: str
    count: int
    examples: list[str]  # The first few, each with its reason.

    def lines(self) -> list[str]:
        more = self.count - len(self.examples)
        shown = [*self.examples, *([f"and {more:,} more"] if more else [])]
        return [f"Left out: {self.count:,} {self.status}", *(f"  {line}" for line in shown)]


class Reading(Record):
    name: str
    labels_from: str
    counts: dict[str, dict[str, int]]  # For each class, its images in each split.
    drawn: list[str] = []  # The splits that the source lacks, taken from its training images.
    groups_from: str | None = None
    groups: int = 0
    copies: int = 0  # Images that share a group with another, where no column names groups.
    leaked: int = 0  # Held-out images that are not scored, since the source's splits leak.
    left_out: list[LeftOut] = []
    notes: list[str] = []

    @classmethod
    def of(cls, listing: Listing, drawn: list[str]) -> Self:
        items = used(listing.items)
        counts: dict[str, dict[str, int]] = defaultdict(dict)
        for (label, split), count in Counter((i.label, i.split) for i in items).items():
            counts[str(label)][split or "unsplit"] = count
        sizes = Counter(item.group for item in items if item.group and not item.subject)
        return cls(
            name=listing.name,
            labels_from=tidy(listing.labels_from),
            counts={name: counts[name] for name in listing.classes or sorted(counts, key=natural)},
            drawn=drawn,
            groups_from=listing.groups_from and tidy(listing.groups_from),
            groups=len({item.subject for item in items} - {""}),
            copies=sum(size for size in sizes.values() if size > 1),
            leaked=sum(item.status == "leaked" for item in listing.items),
            left_out=left_out(listing.items),
            notes=[tidy(note) for note in listing.notes],
        )

    def lines(self) -> list[str]:
        totals: Counter[str] = sum(map(Counter, self.counts.values()), Counter())
        lines = [
            f"{self.name}: {totals.total():,} images in {len(self.counts):,} classes, "
            f"labelled by {self.labels_from}",
            *self._table(totals),
        ]
        if self.drawn:
            lines.append(f"Drawn from the training images: {' and '.join(self.drawn)}")
        groups = f"{self.groups:,}, from {self.groups_from}" if self.groups_from else "none"
        copies = f"; {self.copies:,} images are each other's copies" if self.copies else ""
        lines.append(f"Groups: {groups}{copies}")
        if self.leaked:
            lines.append(f"The source's splits leak, so {self.leaked:,} images are not scored.")
        lines += [line for part in self.left_out for line in part.lines()]
        return [printable(line) for line in lines + self.notes]

    def _table(self, totals: Counter[str]) -> list[str]:
        splits = [split for split in COLUMNS if totals[split]]
        rows = [*list(self.counts.items())[:CLASSES_SHOWN], ("(all)", totals)]
        width = min(NAME_WIDTH, max(len(name) for name, _ in rows))
        lines = [" " * (width + 2) + "".join(f"{split:>9}" for split in splits)]
        for name, counts in rows:
            lines.append(f"  {name:{width}}" + "".join(f"{counts.get(s, 0):9,}" for s in splits))
        if (more := len(self.counts) - CLASSES_SHOWN) > 0:
            lines.insert(-1, f"  and {more:,} more classes")
        return lines


def left_out(items: list[Item]) -> list[LeftOut]:
    by_status = defaultdict(list)
    for item in items:
        if item.status != "used":
            by_status[item.status].append(item)
    return [
        LeftOut(
            status=status,
            count=len(members),
            examples=[tidy(f"{i.name}: {i.note}").rstrip(":") for i in members[:FILES_SHOWN]],
        )
        for status, members in sorted(by_status.items())
    ]
