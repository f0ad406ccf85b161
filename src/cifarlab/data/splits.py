"""Decides each picture's split from its content, so that names and order play no part."""

import hashlib
from collections import defaultdict
from collections.abc import Container

import numpy as np

from cifarlab.data.copies import families, pairs
from cifarlab.data.item import Item
from cifarlab.data.settings import PreprocessSettings


def join_groups(items: list[Item], signatures: np.ndarray) -> None:
    """One group for the copies of a picture and the images of a subject, named by its lowest id."""
    items = sorted(items, key=lambda item: item.id)
    first: dict[bytes | str, int] = {}
    links = [
        (first[key], at)
        for at, item in enumerate(items)
        for key in (item.digest, item.subject)
        if key and first.setdefault(key, at) != at
    ]
    copies = pairs(signatures[[item.row for item in items]])
    heads = families(len(items), np.vstack([copies, np.array(links, int).reshape(-1, 2)]))
    for item, head in zip(items, heads.tolist(), strict=True):
        item.group = items[head].id


def draw_splits(items: list[Item], settings: PreprocessSettings) -> list[str]:
    """Take the splits that the source lacks from its training images, and return which.

    A group is held out if its own draw is under the fraction, so other images cannot move it.
    """
    fractions = {"test": settings.test_fraction, "val": settings.validation_fraction}
    trainable = any(item.split in ("train", None) for item in items)  # Else those are no splits.
    for item in items:
        if not (trainable and fractions.get(item.split or "")):
            item.split = "train"
    given = {item.split for item in items}
    drawn = [split for split, fraction in fractions.items() if fraction and split not in given]
    for split in drawn:
        _hold_out(items, split, fractions[split], settings.seed)
    return drawn


def _hold_out(items: list[Item], split: str, fraction: float, seed: int) -> None:
    taken = {item.group for item in items if item.split != "train"}
    draws: dict[int, float] = {}
    groups: dict[str, set[int]] = defaultdict(set)
    for item in items:
        if item.group not in taken:
            key = f"{split} {seed} {item.subject or item.id}".encode(errors="backslashreplace")
            draw = int.from_bytes(hashlib.sha256(key).digest()[:6]) / 2**48
            # The highest, so that an added copy never takes its original out of training.
            draws[item.group] = max(draw, draws.get(item.group, 0))
            groups[str(item.label)].add(item.group)
    held = {group for group, draw in draws.items() if draw < fraction}
    # A class that would keep none keeps its highest draw. One that gives none gives its lowest.
    highest = {label: max(members, key=draws.__getitem__) for label, members in groups.items()}
    held -= {highest[label] for label, members in groups.items() if members <= held}
    needed = set(highest.values())
    for _, members in sorted(groups.items()):
        if members.isdisjoint(held) and (spare := members - needed):
            held.add(min(spare, key=draws.__getitem__))
    for item in items:
        if item.group in held:
            item.split = split


def drop_leaks(items: list[Item]) -> None:
    """Where the source's own splits share a group, training keeps it, or else the test set."""
    homes: dict[int, Item] = {}
    for item in sorted(items, key=lambda item: ("train", "test", "val").index(str(item.split))):
        home = homes.setdefault(item.group, item)
        if home.split != item.split:
            is_copy = item.digest == home.digest or not (item.subject or home.subject)
            kin = "a copy" if is_copy else "its group"
            note = f"from {item.split}; {kin} is in {home.split}: {home.name}"
            item.leave_out("leaked", note, home.name if is_copy else "")


def drop_duplicates(items: list[Item], keep: Container[Item] = ()) -> None:
    """Of identical pictures the first stays, or none if their labels differ."""
    firsts: dict[bytes, Item] = {}
    for item in items:
        first = firsts.setdefault(item.digest, item)
        if first is not item and item not in keep:
            item.leave_out("duplicate", f"the same picture as {first.name}", first.name)
            if item.label != first.label and first not in keep:
                first.leave_out("duplicate", "the same picture has another label too", item.name)
