"""The user's table of corrected labels and excluded files. The source itself is never changed."""

from cifarlab.base.text import spreadsheet_text
from cifarlab.base.workspace import find_file
from cifarlab.data.dataset import SPLITS
from cifarlab.data.item import Item, Listing, used
from cifarlab.data.own.cells import Lines, read_cells
from cifarlab.data.own.names import fold, tidy
from cifarlab.data.settings import DataSettings

EXCLUDE = "exclude"
FINDINGS = ("label", "duplicate", "outlier", "quality")
PROBLEMS_SHOWN = 10


class Corrections:
    """Unlabelled images get their labels at once. The rest wait until the splits are drawn."""

    def __init__(self, settings: DataSettings, listing: Listing) -> None:
        self.listing, self.path = listing, settings.corrections
        self.wanted: dict[Item, str] = {}
        self.problems: list[str] = []
        if (path := find_file(self.path)).is_file():
            self._read(next(iter(read_cells(path).values()), []))
        for item, label in self.wanted.items():
            if item.status == "unlabelled" and label != EXCLUDE:
                item.status, item.label, item.note = "used", label, "corrected"

    def apply(self) -> None:
        if not self.wanted and not self.problems:
            return
        for item, label in self.wanted.items():
            if label == EXCLUDE:
                item.leave_out("excluded", f"by {self.path.name}")
        # Identical pictures follow, or their labels would disagree.
        by_picture = {i.digest: label for i, label in self.wanted.items() if i.status == "used"}
        for item in used(self.listing.items):
            new = self.wanted.get(item) or (item.digest and by_picture.get(item.digest))
            if new and new != item.label:
                item.label, item.note = new, f"corrected from {item.label}"
        changed = sum(item.note.startswith("corrected") for item in self.listing.items)
        excluded = sum(label == EXCLUDE for label in self.wanted.values())
        unused = f", {len(self.problems):,} rows not used" if self.problems else ""
        self.listing.notes += [
            f"{self.path.name}: {changed:,} labels changed, {excluded:,} files excluded{unused}",
            *(f"{self.path.name}, {problem}" for problem in self.problems[:PROBLEMS_SHOWN]),
        ]

    def _read(self, lines: Lines) -> None:
        items = self.listing.items
        labels = {item.label for item in items if item.label}
        # As they are, and with the apostrophe that our own tables may put in front.
        forms = (str, spreadsheet_text)
        files = {f(spell(i.name)): i for spell in (fold, tidy) for f in forms for i in items}
        classes = {EXCLUDE: EXCLUDE} | {f(fold(label)): label for f in forms for label in labels}
        columns = (0, 1)
        for number, cells in lines:
            headers = [fold(cell) for cell in cells]
            if "file" in headers and "label" in headers:
                columns = headers.index("file"), headers.index("label")
                self.problems.clear()  # What stands above a header is a title.
                continue
            cells = cells + [""] * (5 + max(columns))
            finding = cells[1] in SPLITS and cells[2] in FINDINGS
            name, label = (cells[at] for at in ((0, 3) if finding else columns))
            item = files.get(name) or files.get(fold(name.replace("\\", "/")))
            if item and finding and classes.get(fold(label)) == item.label:
                # A row of the audit, pasted as it is, accepts the finding.
                label = cells[4] if cells[2] == "label" else EXCLUDE
            if item is None:
                self.problems.append(f"line {number}: the source has no file {name!r}")
            elif fold(label) not in classes:
                self.problems.append(f"line {number}: {label!r} is no class, nor `{EXCLUDE}`")
            else:
                self.wanted[item] = classes[fold(label)]
