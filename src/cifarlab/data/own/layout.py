"""Gives each file its label and split, from the folders or from CSV files."""

import posixpath
from collections import Counter, defaultdict
from pathlib import Path

from cifarlab.data.images import named_like_an_image
from cifarlab.data.item import Item
from cifarlab.data.own.label_table import NoLabelsError, Row, read_rows
from cifarlab.data.own.names import SPLIT_WORDS, fold, split_named, tidy, words
from cifarlab.data.own.walk import list_files
from cifarlab.errors import UserError, warn


def list_items(root: Path) -> list[Item]:
    items = [Item(name) for name in list_files(root)]
    tables = [item for item in items if item.name.lower().endswith((".csv", ".tsv"))]
    for table in tables:
        table.leave_out("not an image")
    files = [item for item in items if item.status == "used"]
    by_folder = _read_folders(files)
    home = {item.name: item.split for item in files}

    labelled: dict[str, str] = {}
    complaints = []
    for table in tables:
        if "submission" not in table.name.lower():  # Kaggle's sample has made-up labels.
            try:
                items += _join(root, table.name, files, labelled)
            except NoLabelsError as error:
                complaints.append(str(error))
    with_table = {home[name] for name in labelled}  # Other splits go by their folders.
    for item in files:
        item.label = (labelled if home[item.name] in with_table else by_folder).get(item.name)
        if item.label is None:
            item.leave_out("unlabelled")

    _unify_spellings(files)
    if len({item.label for item in files} - {None}) < 2:
        advice = "Make one folder per class, or add a CSV with the columns id and label."
        raise UserError(f"The data has fewer than two classes. {' '.join(complaints) or advice}")
    for complaint in complaints:
        warn(f"A table was not used. {complaint}")
    return items


def _read_folders(files: list[Item]) -> dict[str, str]:
    """Set each file's split, and return the class folder of each that has one."""
    folders = {item.name: item.name.split("/")[:-1] for item in files}
    # A README beside the data must not hide its layout.
    pictured = {tuple(folders[item.name]) for item in files if named_like_an_image(item.name)}
    pictured = pictured or set(map(tuple, folders.values()))

    depth = _shared_depth(pictured, 0)
    tops = {folder[depth] for folder in pictured if len(folder) > depth}
    splits = {top: split for top in tops if (split := split_named(top))}
    # A lone `train` among other names is the vehicle, unless it holds class folders.
    inside = {f[depth + 1] for f in pictured if len(f) > depth + 1 and f[depth] in splits}
    if len(set(splits.values())) < 2 and not (len(inside) > 1 and len(tops) <= 2):
        splits = {}
    class_depth = {
        top: _class_depth({f for f in pictured if f[depth : depth + 1] == (top,)}, depth + 1, split)
        for top, split in splits.items()
    }

    labels = {}
    for item in files:
        folder, level = folders[item.name], depth
        if splits:
            if len(folder) <= depth or folder[depth] not in splits:
                continue
            item.split, level = splits[folder[depth]], class_depth[folder[depth]]
        if len(folder) > level:
            labels[item.name] = tidy(folder[level])
    return labels


def _shared_depth(folders: set[tuple[str, ...]], depth: int) -> int:
    """Skip wrappers, such as the folder that was zipped."""
    while len({folder[depth] for folder in folders if len(folder) > depth}) == 1:
        depth += 1
    return depth


def _class_depth(folders: set[tuple[str, ...]], depth: int, split: str) -> int:
    """Skip wrappers inside a split, as in test/test or train/images, but not its only class."""
    while len(names := {folder[depth] for folder in folders if len(folder) > depth}) == 1:
        name = names.pop()
        if split_named(name) != split and fold(name) not in ("images", "unknown", "unlabeled"):
            break
        depth += 1
    return depth


def _key(name: str) -> str:
    """A file's name without folders or type. Spreadsheets drop an id's leading zeros."""
    base = fold(name).rpartition("/")[2]
    stem = base.rpartition(".")[0] if named_like_an_image(base) and "." in base else base
    return stem.lstrip("0") if stem.isdigit() else stem


def _join(root: Path, table: str, files: list[Item], labelled: dict[str, str]) -> list[Item]:
    """Add a table's labels to `labelled`, and return its rows that name no file."""
    named = [SPLIT_WORDS[word] for word in words(table) if word in SPLIT_WORDS]
    split = named[-1] if len(set(named)) == 1 else None
    by_key = defaultdict(list)
    for file in files:
        by_key[_key(file.name)].append(file)

    missing: list[Item] = []
    found = False
    for row in read_rows(root / table):
        row_split = split_named(row.split) or split
        item = _find(row, table, row_split, by_key[_key(row.name.replace("\\", "/"))])
        if item is None:
            if found or named_like_an_image(row.name) or row.name.isdigit():  # Else a heading.
                missing.append(Item(row.name, status="missing", note=f"{table}, line {row.line}"))
        elif row.label:
            found, item.split = True, item.split or row_split
            if fold(labelled.setdefault(item.name, tidy(row.label))) != fold(row.label):
                raise UserError(
                    f"{table}, line {row.line}: {row.name} is labelled {row.label!r} here and "
                    f"{labelled[item.name]!r} before. Keep one of the two."
                )
    if not found:
        raise NoLabelsError(f"{table} names none of the images. Its ids must be their file names.")
    return missing


def _find(row: Row, table: str, split: str | None, candidates: list[Item]) -> Item | None:
    typed = fold(row.name).replace("\\", "/").removeprefix("./").lstrip("/")
    candidates = [item for item in candidates if not split or item.split in (None, split)]
    if folder := posixpath.dirname(typed):  # Either path may have more folders in front.
        homes = [(item, "/" + posixpath.dirname(fold(item.name))) for item in candidates]
        candidates = [i for i, at in homes if at.endswith(f"/{folder}")] or [
            i for i, at in homes if f"/{folder}".endswith(at.rstrip("/"))
        ]
    beside = posixpath.dirname(table) + "/"
    for narrower in (
        lambda name: f"/{fold(name)}".endswith(f"/{typed}"),
        lambda name: f"/{fold(name)}".rpartition(".")[0].endswith(f"/{typed}"),
        lambda name: name.startswith(beside),
    ):
        if len(candidates) > 1:
            candidates = [item for item in candidates if narrower(item.name)] or candidates
    if len(candidates) > 1:
        raise UserError(
            f"{table}, line {row.line}: {row.name!r} could be {candidates[0].name} or "
            f"{candidates[1].name}. Give whole paths, or name the table for its split: train.csv."
        )
    return candidates[0] if candidates else None


def _unify_spellings(files: list[Item]) -> None:
    """`Cat` and `cat` are one class, under the more common spelling."""
    counts = Counter(item.label for item in files if item.label)
    usual = {fold(label): label for label in sorted(counts, key=lambda name: (counts[name], name))}
    spelling = {label: usual[fold(label)] for label in counts}
    for item in files:
        item.label = spelling.get(item.label or "")
