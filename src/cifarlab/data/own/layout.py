"""Gives each file of a folder its label, split and group, or says why it is left out."""

import fnmatch
import re
from collections import Counter
from pathlib import Path

from cifarlab.base.errors import UserError
from cifarlab.base.text import printable
from cifarlab.data.images import holds_an_image, named_like_an_image
from cifarlab.data.item import Item, Listing, used
from cifarlab.data.limits import MAX_CLASSES
from cifarlab.data.own import cells, columns, strays
from cifarlab.data.own.doubt import Answer, ask_split, literal, pasteable
from cifarlab.data.own.join import Index
from cifarlab.data.own.names import fold, spaced, split_of, tidy
from cifarlab.data.own.packed import Packed
from cifarlab.data.own.paths import Place, read_places
from cifarlab.data.own.table import Table, join_table
from cifarlab.data.own.weigh import Scales
from cifarlab.data.settings import DataSettings

TABLES = cells.TEXT + cells.WORKBOOKS + cells.RECORDS
ILLUSTRATIONS = 20  # So few image files may only illustrate a set of arrays.


def list_folder(root: Path, names: list[str], now: DataSettings, fewest_classes: int) -> Listing:
    items = [Item(name) for name in names]
    listing = Listing(items, "", lambda wanted: (f"{root}/{item.name}" for item in wanted))
    _exclude(listing, now.exclude)
    inner_copy = strays.drop_inner_copy(root, used(items))
    images: list[Item] = []
    others: list[Item] = []
    for item in used(items):
        (images if _is_image(root, item.name) else others).append(item)
    for item in others:
        item.leave_out("not an image")

    packed = Packed(root, others if len(images) <= ILLUSTRATIONS else [], now.splits)
    if packed.tables:
        for item in images:
            item.leave_out("unlabelled", "beside the arrays")
        tables, listing.contents = packed.tables, packed.contents
        places = {item: Place() for table in tables for item in table.items}
        listing.items = [*places, *(item for item in items if item not in packed.files)]
    else:
        if now.masks == "auto":
            strays.drop_masks(root, images, now)
        places = _places(used(images), inner_copy, now)
        tables = _tables(root, others, list(places), now, listing.notes)

    scales = Scales(places, tables, now)
    if not tables:  # The classes are in doubt for as long as the splits are.
        _ask_about_strangers(places, scales.folders.labels, now)
    chosen = scales.choose()
    listing.labels_from, labels = chosen.origin, _unify_spellings(chosen.labels)
    for rival in scales.passed_over:
        listing.notes.append(
            f"Not used: {rival.origin}, which {pasteable(rival.answer, now)} takes"
        )
    for table, header in scales.used:
        listing.items += table.missing
        del table.columns[header]
    for table in tables:
        if table.fault and any(table.splits):
            raise UserError(printable(table.fault))
    tables = [table for table in tables if not table.fault]
    columns.apply_splits(tables, now)
    _settle(places, labels, [table for table, _ in scales.used], now)
    listing.groups_from = columns.apply_groups(tables, labels, now)
    _require_classes(listing, fewest_classes, now)
    return listing


def _exclude(listing: Listing, patterns: list[str]) -> None:
    """A pattern may match a file or a folder, at any depth."""
    for pattern in patterns:
        glob = tidy(pattern).replace("**/", "").removeprefix("./").strip("/")
        forms = (f"{above}{glob}{below}" for above in ("", "*/") for below in ("", "/*"))
        matches = re.compile("|".join(map(fnmatch.translate, forms)), re.IGNORECASE).match
        found = [item for item in listing.items if matches(tidy(item.name))]
        for item in found:
            item.leave_out("excluded", f"by {pattern}")
        if not found:
            listing.notes.append(f"data.exclude: no file matches {pattern!r}")


def _is_image(root: Path, name: str) -> bool:
    if named_like_an_image(name):
        return True
    return not name.lower().endswith((*TABLES, ".xml")) and holds_an_image(root / name)


def _places(images: list[Item], inner_copy: str | None, now: DataSettings) -> dict[Item, Place]:
    def parts(folder: str) -> tuple[str, ...]:
        if inner_copy and f"{folder}/".startswith(f"{inner_copy}/"):
            folder = inner_copy.rpartition("/")[0] + folder.removeprefix(inner_copy)
        return tuple(filter(None, folder.split("/")))

    homes = [item.name.rpartition("/")[0] for item in images]
    folders = {home: parts(home) for home in set(homes)}
    found = read_places(set(folders.values()), now.splits)
    places = {item: found[folders[home]] for item, home in zip(images, homes, strict=True)}
    for item, place in places.items():
        item.split = place.split
    return places


def _tables(
    root: Path, others: list[Item], images: list[Item], now: DataSettings, notes: list[str]
) -> list[Table]:
    # Kaggle's sample submission has made-up labels.
    files = [
        i for i in others if i.name.lower().endswith(TABLES) and "submission" not in i.name.lower()
    ]
    if not files:
        return []
    index, tables = Index(images), []
    for item in files:
        if len(files) > len(images) / 2 and index.knows(item.name.rpartition(".")[0]):
            continue  # One image's own annotation.
        try:
            sheets = cells.read_cells(root / item.name)
        except UserError as error:
            notes.append(str(error))
            continue
        for sheet, lines in sheets.items():
            name = f"{item.name}:{sheet}" if len(sheets) > 1 else item.name
            if table := join_table(name, lines, index, now.splits):
                tables.append(table)
                item.note = "a table"
        base = item.name.rpartition("/")[2].lower()
        expected = base.endswith((".csv", ".tsv", *cells.WORKBOOKS)) or "split" in base
        if not item.note and (expected or split_of(base, now.splits)):
            notes.append(f"{item.name} names none of the images. Its ids must be their file names.")
    return tables


def _ask_about_strangers(
    places: dict[Item, Place], labels: dict[Item, str], now: DataSettings
) -> None:
    classes = {label for item, label in labels.items() if not places[item].stranger}
    strangers = {
        str(place.stranger)
        for item, place in places.items()
        if place.stranger and not item.split and labels.get(item) in classes
    }
    if strangers:
        without: Answer = {"exclude": [f"{literal(name)}/*" for name in sorted(strangers)]}
        more = [("No examples", without)]
        if {place.split for place in places.values()} <= {"train", None}:
            more.append(("A class, and so is `train`", {"splits": ["*:none"], "labels": "folders"}))
        raise ask_split(sorted(strangers), "beside the splits", now, *more)


def _settle(
    places: dict[Item, Place], labels: dict[Item, str], tables: list[Table], now: DataSettings
) -> None:
    """Give the images their labels, unless it is open which split they are in."""
    _ask_about_strangers(places, labels, now)
    unsplit = [t.name.rpartition("/")[2] for t in tables if not any(i.split for i in t.items)]
    if unsplit and any("train" in table.splits for table in tables):
        raise ask_split(unsplit, "beside the training table", now)
    evaluation = "val" if any(item.split == "test" for item in labels) else "test"
    for item, place in places.items():
        if item not in labels or (place.stranger and not item.split):
            item.leave_out("unlabelled")
            labels.pop(item, None)
        else:
            item.label = labels[item]
        item.split = evaluation if item.split == "eval" else item.split


def _unify_spellings(labels: dict[Item, str]) -> dict[Item, str]:
    """`Cat` and `cat` are one class, under the more common spelling. So are `007` and `7`."""

    def key(label: str) -> str:
        return label.lstrip("0") if label.isdigit() else fold(label)

    counts = Counter(labels.values())
    usual = {key(label): label for label in sorted(counts, key=lambda name: (counts[name], name))}
    spelling = {label: spaced(usual[key(label)]) or repr(label) for label in counts}
    return {item: spelling[label] for item, label in labels.items()}


def _require_classes(listing: Listing, fewest: int, now: DataSettings) -> None:
    counts = Counter((item.label, item.split in ("val", "test")) for item in used(listing.items))
    classes = {label for label, _ in counts}
    trained = {label for label, held_out in counts if not held_out}
    held = sum(count for (_, held_out), count in counts.items() if held_out)
    unseen = {label: count for (label, _), count in counts.items() if label not in trained}
    if len(classes) < fewest:
        problem = (
            f"The data has {'fewer than two classes' if fewest > 1 else 'no labelled image'}. "
            "Make one folder per class, or add a CSV with the columns file and label. "
            "If the files' names hold the classes, add -S data.labels=names"
        )
    elif len(classes) > MAX_CLASSES:
        problem = (
            f"The data has {len(classes):,} classes by {listing.labels_from}, and the limit is "
            f"{MAX_CLASSES:,}. Say where the classes are with data.labels or data.label_column."
        )
    elif trained and fewest > 1 and now.labels == "auto" and sum(unseen.values()) > held / 2:
        problem = (
            f"By {listing.labels_from}, most held-out images have a class that training lacks, "
            f"such as {next(iter(unseen))!r}. Name the classes alike in each split, or say how to "
            "read the source with data.labels, data.splits or data.exclude."
        )
    else:
        return
    raise UserError("\n".join(map(printable, [problem, *listing.notes])))
