"""Finds images that are no examples: segmentation masks, and a folder's copy inside itself."""

import filecmp
import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np

from cifarlab.base.errors import UserError
from cifarlab.data import images
from cifarlab.data.item import Item
from cifarlab.data.own.doubt import Answer, DoubtError, literal
from cifarlab.data.own.names import is_role
from cifarlab.data.settings import DataSettings

MASK_WORDS = r"masks?|seg\w*|gt|ground.?truth|trimaps?|annotations?|labels?"
# A photo may have several masks, `7_mask` and `7_mask_1`, but `with_mask_1` is a photo.
_MARKED = re.compile(rf"(?i)(.+?)[ ._-]({MASK_WORDS})|(.*?[\d)])[ ._-]({MASK_WORDS})[ _-]?\d")
SAMPLES = 4

Kind = tuple[str, str]  # A folder, and how the names end.


def drop_inner_copy(root: Path, files: list[Item]) -> str | None:
    """Leave out the twins, and return the folder, whose other files belong one level up."""
    names = {item.name for item in files}
    for depth in range(3):
        below = defaultdict(list)
        for item in files:
            if len(parts := item.name.split("/", depth + 1)) > depth + 1:
                folder = "/".join(parts[: depth + 1])
                below[folder].append((item, "/".join(parts[:depth] + parts[-1:])))
        for folder, held in below.items():
            twins = [(item, outer) for item, outer in held if outer in names]
            if len(twins) > max(len(held) / 2, len(files) / 4):
                with suppress(OSError):
                    if all(filecmp.cmp(root / i.name, root / o) for i, o in _sample(twins)):
                        for item, outer in twins:
                            if (root / item.name).stat().st_size == (root / outer).stat().st_size:
                                item.leave_out("duplicate", f"the same file as {outer}")
                        return folder
    return None


def drop_masks(root: Path, files: list[Item], now: DataSettings) -> None:
    """A mask has a photo's name, and few colours where that photo has many."""
    kinds: dict[Kind, dict[str, Item]] = defaultdict(dict)
    for item in files:
        folder, _, base = item.name.rpartition("/")
        stem = base.rpartition(".")[0] or base
        if not stem[-2:].isdigit() and (marked := _MARKED.fullmatch(stem)):
            stem = marked[1] or marked[3]
        kinds[folder, base[len(stem) :]][stem] = item
    homes = defaultdict(list)
    for kind, members in kinds.items():
        for stem in members:
            homes[stem].append(kind)

    flatness: dict[Kind, float] = {}

    def flat(kind: Kind) -> float:
        if kind not in flatness:
            sample = _sample(list(kinds[kind].values()))
            flatness[kind] = float(np.median([_flatness(root / item.name) for item in sample]))
        return flatness[kind]

    doubted: list[Kind] = []
    for kind, members in kinds.items():
        paired = [stem for stem in members if len(homes[stem]) > 1]
        lossy = kind[1].lower().endswith((".jpg", ".jpeg"))
        named = re.search(f"(?i)(?<![a-z])({MASK_WORDS})(?![a-z])", "/".join(kind))
        if len(paired) < 0.8 * len(members) or (lossy and not named) or flat(kind) < 0.9:
            continue
        nearest = sorted(homes[paired[0]], key=lambda other: other[0] != kind[0])[:20]
        photos = next((other for other in nearest if flat(other) < flat(kind) - 0.3), None)
        if photos is None:
            continue
        # Folders side by side may be two classes, one of them drawn, whose files are numbered.
        (above, _, _), (beside, _, name) = (k[0].rpartition("/") for k in (kind, photos))
        if (
            photos[0] == kind[0]
            or is_role(name)
            or (named and (above != beside or "." in kind[1][1:]))
        ):
            for item in members.values():
                item.leave_out("mask", f"of a photo in {photos[0] or 'the top folder'}")
        else:
            doubted.append(kind)
    if doubted:
        patterns = [f"{literal(folder)}/*{literal(end)}".lstrip("/") for folder, end in doubted]
        options: list[tuple[str, Answer]] = [
            ("They are no examples", {"exclude": patterns}),
            ("They are examples", {"masks": "keep"}),
        ]
        raise DoubtError(f"The images {patterns[0]} look like masks of others.", options, now)


def _sample(values: list) -> list:
    return values[:: len(values) // SAMPLES + 1]


def _flatness(path: Path) -> float:
    """The share of pixels that equal the one to their left and the one above."""
    with suppress(UserError), images.decoding(path):
        values = np.atleast_3d(np.asarray(images.load(path.read_bytes())))
        inner = values[1:, 1:]
        return ((inner == values[1:, :-1]) & (inner == values[:-1, 1:])).all(axis=2).mean()
    return 0
