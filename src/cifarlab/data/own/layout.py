"""Gives each file its label and split, from the folders or from CSV files."""

from collections import Counter, defaultdict
from pathlib import Path

from cifarlab.base.errors import UserError, warn
from cifarlab.data.images import named_like_an_image
from cifarlab.data.item import Item
from cifarlab.data.own.join import join_table
from cifarlab.data.own.label_table import NoLabelsError
from cifarlab.data.own.names import fold, split_named, tidy
from cifarlab.data.own.walk import list_files


def list_items(root: Path) -> list[Item]:
    items = [Item(name) for name in list_files(root)]
    tables = [item for item in items if item.name.lower().endswith((".csv", ".tsv"))]
    for table in tables:
        table.leave_out("not an image")
    files = [item for item in items if item.status == "used"]
    _read_folders(files)
    homes = [item.split for item in files]  # Before a table moves any.

    labelled: dict[str, str] = {}
    complaints = []
    for table in tables:
        if "submission" not in table.name.lower():  # Kaggle's sample has made-up labels.
            try:
                items += join_table(root, table.name, files, labelled)
            except NoLabelsError as error:
                complaints.append(str(error))
    with_table = {home for item, home in zip(files, homes, strict=True) if item.name in labelled}
    for item, home in zip(files, homes, strict=True):
        if home in with_table:  # Other splits go by their folders.
            item.label = labelled.get(item.name)
        if item.label is None:
            item.leave_out("unlabelled")

    _unify_spellings(files)
    if len({item.label for item in files} - {None}) < 2:
        advice = "Make one folder per class, or add a CSV with the columns id and label."
        raise UserError(f"The data has fewer than two classes. {' '.join(complaints) or advice}")
    for complaint in complaints:
        warn(f"A table was not used. {complaint}")
    return items


def _read_folders(files: list[Item]) -> None:
    """Set each file's split and label, where its folders give them."""
    folders = defaultdict(list)
    for item in files:
        folders[tuple(item.name.split("/")[:-1])].append(item)
    # A README beside the data must not hide its layout.
    pictured = {f for f, held in folders.items() if any(named_like_an_image(i.name) for i in held)}
    pictured = pictured or set(folders)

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

    for folder, held in folders.items():
        home, level = None, depth
        if splits:
            if len(folder) <= depth or folder[depth] not in splits:
                continue
            home, level = splits[folder[depth]], class_depth[folder[depth]]
        label = tidy(folder[level]) if len(folder) > level else None
        for item in held:
            item.split, item.label = home, label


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


def _unify_spellings(files: list[Item]) -> None:
    """`Cat` and `cat` are one class, under the more common spelling."""
    counts = Counter(item.label for item in files if item.label)
    usual = {fold(label): label for label in sorted(counts, key=lambda name: (counts[name], name))}
    spelling = {label: usual[fold(label)] for label in counts}
    for item in files:
        item.label = spelling.get(item.label or "")


def list_folder(root, names, settings, fewest_classes):
    from cifarlab.data.item import Listing

    items = list_items(root)
    for item in items:
        if item.status == "used" and not named_like_an_image(item.name):
            item.leave_out("not an image")
    return Listing(items, "the folders", lambda wanted: (f"{root}/{i.name}" for i in wanted))
