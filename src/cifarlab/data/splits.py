"""Decides each picture's split from its pixels, so that names and order play no part."""

import hashlib
from collections import defaultdict

from cifarlab.data.item import Item
from cifarlab.data.settings import PreprocessSettings

KEEP_FIRST = ("test", "val", "train", None)


def drop_duplicates(items: list[Item], whole_test_set: bool = False) -> None:
    """A public test set stays whole, so that its accuracy compares with published ones."""
    kept: dict[bytes, Item] = {}
    disputed = set()
    for item in sorted(items, key=lambda item: KEEP_FIRST.index(item.split)):
        first = kept.setdefault(item.digest, item)
        if first is not item and not (whole_test_set and item.split == "test"):
            item.leave_out("duplicate", f"the same picture as {first.name}")
            if item.label != first.label:
                disputed.add(item.digest)
    for first in (kept[digest] for digest in disputed):
        if not (whole_test_set and first.split == "test"):
            first.leave_out("duplicate", "the same picture has another label too")


def assign_splits(items: list[Item], settings: PreprocessSettings) -> dict[str, list[Item]]:
    """Take the splits that the source lacks from its training images, class by class."""
    given = {item.split for item in items}
    if not given & {"train", None}:  # Nothing to train on, so the folders' names cannot be splits.
        given = set()
    fractions = {"test": settings.test_fraction, "val": settings.validation_fraction}
    splits: dict[str, list[Item]] = {"train": [], "val": [], "test": []}
    by_class = defaultdict(list)
    for item in items:
        if item.split in given and fractions.get(item.split or "train"):
            splits[item.split].append(item)  # type: ignore[index]
        else:
            by_class[item.label].append(item)

    def draw(item: Item) -> bytes:
        return hashlib.blake2b(item.digest, key=b"%d" % settings.seed, digest_size=8).digest()

    for members in by_class.values():
        members.sort(key=draw)
        for split, fraction in fractions.items():
            if fraction and split not in given:
                count = min(max(1, round(len(members) * fraction)), len(members) - 1)
                splits[split] += members[:count]
                members = members[count:]
        splits["train"] += members

    for split, members in splits.items():
        if split not in given - {"train"}:  # A given test set keeps its order.
            members.sort(key=draw)
        for item in members:
            item.split = split
    return splits
