"""Weighs the ways to label a source, and takes one only if it is clearly the one."""

import re
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from cifarlab.base.errors import UserError
from cifarlab.base.text import printable
from cifarlab.data.item import Item
from cifarlab.data.own import columns, paths
from cifarlab.data.own.doubt import Answer, DoubtError, Labelling, literal
from cifarlab.data.own.names import fold, is_role, split_in, split_of, stated_split
from cifarlab.data.own.table import Table
from cifarlab.data.settings import DataSettings

UNSORTED = re.compile(r"(?i)_?(un(sorted|labell?ed)|to.?(sort|label))")

Chosen = list[tuple[Table, str]]


class Scales:
    def __init__(self, places: dict[Item, paths.Place], tables: list[Table], now: DataSettings):
        self.places, self.tables, self.now = places, tables, now
        self.images = [item for item, place in places.items() if not place.stranger]
        self.folders = paths.by_folder(places, 1)
        self.sizes = Counter(filter(None, map(self.folders.labels.get, self.images)))
        # Folders are believed if most training images lie in ones that may name a class.
        idle = {name for name in self.sizes if is_role(name) or paths.DATE_OR_ROLL.fullmatch(name)}
        loose = sum(not places[i].levels and i.split in (None, "train") for i in self.images)
        classed = sum(size for name, size in self.sizes.items() if name not in idle)
        self.trusted = len(self.sizes) > 1 and 2 * classed > self.sizes.total() + loose
        self.used: Chosen = []  # The tables that the labels came from.
        self.passed_over: list[Labelling] = []

    def choose(self) -> Labelling:
        how = self.now.labels
        if level := re.fullmatch(r"folders(?::([1-9]))?", how):
            return paths.by_folder(self.places, int(level[1] or 1))
        if how == "names":
            return paths.by_name(self.places)[0]
        tables = [t for t in self.tables if how == "auto" or fnmatchcase(fold(t.name), fold(how))]
        if not tables and how != "auto":
            raise UserError(
                printable(f"data.labels: {how!r} is no table that names these images. ")
                + "Give auto, folders, names, or a table's path inside the source."
            )
        if self.now.label_column != "auto":
            chosen = [(t, header) for t in tables if (header := t.column(self.now.label_column))]
            if not chosen:
                raise columns.no_such_column("label_column", tables, self.now)
            return self._take(chosen)

        classes = set(map(fold, self.sizes))
        found = [(table, *columns.label_columns(table, classes)) for table in tables]
        sure = [(table, header) for table, header, _ in found if header]
        maybe: dict[str, Chosen] = {}
        for table, _, headers in found:
            for header in headers:
                maybe.setdefault(header, []).append((table, header))
        if how != "auto":
            return self._take(sure) if sure else self._decide([], maybe, tables)
        sure = sure or next(filter(self._extends_folders, maybe.values()), [])
        return (sure and self._table_or_folders(sure)) or self._without_a_clear_table(maybe)

    def _extends_folders(self, chosen: Chosen) -> bool:
        """Whether it gives the folders' classes, perhaps as numbers, to images outside them."""
        table = columns.labelling(chosen, {})
        if not self.trusted or table.labels.keys() <= self.folders.labels.keys():
            return False
        return _same(table, self.folders) or set(table.labels.values()) == self.sizes.keys()

    def _table_or_folders(self, sure: Chosen) -> Labelling | None:
        table = columns.labelling(sure, {"label_column": sure[0][1]})
        if sure[0][1] == columns.ONE_HOT:
            table.answer = {"labels": literal(sure[0][0].name)}
        both = _pairs(table, self.folders)
        homes = {self.places[item].split for item in table.labels}
        few = 2 * len(table.labels) < sum(self.places[item].split in homes for item in self.images)
        if few and (both if self.trusted else paths.by_name(self.places)[1] == "clear"):
            return None  # Notes on a few images.
        if not self.trusted or not both:
            return self._take(sure)
        meanings = dict(both.keys())
        if len(meanings) > 1 and columns.same_classes(both):
            taken = self._take(sure)
            if all(map(str.isdigit, meanings)) or both.total() < len(self.folders.labels):
                taken.labels = {i: meanings.get(c, c) for i, c in taken.labels.items()}
                taken.labels |= self.folders.labels
            return taken
        if (
            sum(fold(cell) == fold(folder) for cell, folder in both.elements())
            >= 0.8 * both.total()
        ):
            taken = self._take(sure)  # It corrects the folders.
            taken.labels = self.folders.labels | taken.labels
            return taken
        if not all(_named_for_labels(one) for one, _ in sure):
            raise self._doubt([table, self.folders])
        self.passed_over.append(self.folders)
        return self._take(sure)

    def _without_a_clear_table(self, maybe: dict[str, Chosen]) -> Labelling:
        names, verdict = paths.by_name(self.places)
        named, clear = verdict != "no", verdict == "clear"
        rivals = paths.folder_rivals(self.places)
        if self.trusted:
            if clear and _crosses(names, self.folders):
                rivals.append(names)
            for header, chosen in maybe.items():
                table = columns.labelling(chosen, {"label_column": header})
                if _crosses(table, self.folders) and _named_for_labels(chosen[0][0]):
                    rivals.append(table)
                elif _crosses(table, self.folders) and not self.passed_over:
                    self.passed_over.append(table)
            if rivals:
                raise self._doubt([self.folders, *rivals])
            self._ask_about_odd_folders()
            return self.folders

        lists = [t for t in self.tables if not t.columns and not split_of(t.name, self.now.splits)]
        if len(lists) > 1:
            for one in lists:
                one.columns["name"] = [PurePosixPath(one.name).stem] * len(one.items)
            return Labelling(
                "the lists' names", {}, self._take([(t, "name") for t in lists]).labels
            )
        if named and not any(_same(names, rival) for rival in rivals):
            rivals.append(names)
        if clear and any(_same(names, columns.labelling(one, {})) for one in maybe.values()):
            maybe = {}  # A column bears the names out.
        if rivals and (maybe or rivals[1:] or (named and not clear)):
            return self._decide(rivals, maybe, self.tables)
        if rivals and (named or all(map(is_role, self.sizes))):
            return rivals[0]
        doubtful = [self.folders, *rivals] if len(self.sizes) > 1 else rivals
        return self._decide(doubtful, maybe, self.tables) if doubtful or maybe else self.folders

    def _ask_about_odd_folders(self) -> None:
        for name in self.sizes:
            other: tuple[str, Answer]
            if split_in(name) == ("test", "") and not stated_split(name, self.now.splits):
                other = "The test set", {"splits": [f"{literal(name)}:test"]}
            elif UNSORTED.fullmatch(name):
                other = "No examples", {"exclude": [f"{literal(name)}/*"]}
            else:
                continue
            raise DoubtError(f"Is {name!r} a class?", [self.folders.option(), other], self.now)

    def _decide(
        self, rivals: list[Labelling], maybe: dict[str, Chosen], tables: list[Table]
    ) -> Labelling:
        """A table with one column besides the files' is clear, unless something disagrees."""
        by_column = [columns.labelling(chosen, {"label_column": h}) for h, chosen in maybe.items()]
        chosen = [pair for pairs in maybe.values() for pair in pairs]
        lone = chosen and all(len(table.columns) == 1 for table, _ in chosen)
        if lone and all(rival is self.folders or _same(rival, by_column[0]) for rival in rivals):
            return self._take(chosen)
        for table in tables:
            if columns.ONE_HOT in table.columns and not rivals:
                columns.require_one_label_each([(table, columns.ONE_HOT)], self.now)
        if not rivals and not by_column:
            raise UserError(printable(f"{tables[0].name} has no column of classes. Add one."))
        raise self._doubt(by_column[:6] + rivals)

    def _take(self, chosen: Chosen) -> Labelling:
        columns.require_one_label_each(chosen, self.now)
        self.used, taken = chosen, columns.labelling(chosen, {})
        homes = {self.places[item].split for item in taken.labels}
        # The splits that no table touches go by their folders.
        rest = {i: c for i, c in self.folders.labels.items() if self.places[i].split not in homes}
        if rest and len(set(rest.values())) > 1:
            taken.origin, taken.labels = f"the folders and {taken.origin}", rest | taken.labels
        return taken

    def _doubt(self, rivals: list[Labelling]) -> DoubtError:
        return DoubtError("Which are the classes?", [rival.option() for rival in rivals], self.now)


def _named_for_labels(table: Table) -> bool:
    name = PurePosixPath(table.name).name
    return bool(re.search("label|class|annot|truth", name.lower()) or split_in(name)[0])


def _pairs(first: Labelling, second: Labelling) -> Counter[tuple[str, str]]:
    return Counter((c, second.labels[i]) for i, c in first.labels.items() if i in second.labels)


def _same(first: Labelling, second: Labelling) -> bool:
    pairs = _pairs(first, second)
    return bool(pairs) and columns.same_classes(pairs)


def _crosses(first: Labelling, second: Labelling) -> bool:
    """Whether the first's classes run across the second's, and do not merely divide them."""
    pairs = _pairs(first, second)
    largest = {label: count for (label, _), count in reversed(pairs.most_common())}
    return sum(largest.values()) < 0.9 * pairs.total() or (
        len({c for _, c in pairs}) == 1 < len(largest)
    )
