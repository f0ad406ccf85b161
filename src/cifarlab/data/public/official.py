"""Reads a public data set, whose official splits stay whole so that its figures compare."""

import hashlib
from collections import defaultdict
from pathlib import Path

import numpy as np

from cifarlab.base.errors import reading
from cifarlab.base.files import Json, read_json
from cifarlab.data import images
from cifarlab.data.arrays import Spool
from cifarlab.data.copies import THUMBNAIL, sign
from cifarlab.data.dataset import Preparation
from cifarlab.data.item import Item, Listing, used
from cifarlab.data.pixels import BATCH, content_id
from cifarlab.data.settings import PreprocessSettings
from cifarlab.data.splits import drop_duplicates


def list_raw(raw: Path) -> Listing:
    with reading(raw):
        pixels = np.asarray(np.load(raw / "images.npy", mmap_mode="r"))
        return list_public(read_json(raw / "source.json"), pixels, np.load(raw / "labels.npy"))


def list_public(source: Json, pixels: np.ndarray, labels: np.ndarray) -> Listing:
    counts, classes = zip(("train", "test"), source["counts"], strict=True), source["classes"]
    places = [(split, row) for split, count in counts for row in range(count)]
    items = [
        Item(f"{split}/{row}", classes[label], split, row=at)
        for (split, row), label, at in zip(places, labels.tolist(), range(len(pixels)), strict=True)
    ]
    return Listing(
        items,
        "its manifest",
        lambda wanted: pixels[[item.row for item in wanted]],
        name=source["name"],
        credit=source["credit"],
        classes=classes,
    )


def read_public(listing: Listing, spool: Spool, preparation: Preparation) -> np.ndarray:
    """As `read_pixels`, but in whole arrays, which is several times quicker."""

    def at_size(pixels: np.ndarray, size: int) -> np.ndarray:
        if pixels.shape[1:] == (size, size, 3):
            return pixels
        return np.stack([images.resize(one, size, preparation) for one in pixels])

    signatures = []
    with spool.path.open("wb") as file:
        for start in range(0, len(listing.items), BATCH):
            items = listing.items[start : start + BATCH]
            pixels = np.asarray(listing.contents(items))
            thumbnails = at_size(pixels, THUMBNAIL)
            file.write(
                (thumbnails if spool.size == THUMBNAIL else at_size(pixels, spool.size)).data
            )
            signatures.append(sign(thumbnails, np.zeros((len(items), 4), np.uint8)))
            for item, thumbnail, own in zip(items, thumbnails, pixels, strict=True):
                item.digest = hashlib.sha256(thumbnail).digest()[:16]
                same = thumbnails is pixels
                item.id = int.from_bytes(item.digest[:8]) if same else content_id(own.tobytes())
    return np.concatenate(signatures)


def split_public(items: list[Item], settings: PreprocessSettings) -> tuple[list[Item], list[str]]:
    """The items in the order of the arrays, and the splits that were drawn.

    The set never grows, so each class can give exactly its share.
    """
    test = [item for item in items if item.split == "test"]
    train = [item for item in items if item.split == "train"]
    drop_duplicates(test + train, keep=set(test))

    seed = b"%d" % settings.seed
    train = sorted(
        used(train), key=lambda item: hashlib.blake2b(item.digest, key=seed, digest_size=8).digest()
    )
    fractions = {"test": 0 if test else settings.test_fraction, "val": settings.validation_fraction}
    drawn = [split for split, fraction in fractions.items() if fraction]
    by_class = defaultdict(list)
    for item in train:
        by_class[item.label].append(item)
    for members in by_class.values():
        for split in drawn:
            count = min(max(1, round(len(members) * fractions[split])), len(members) - 1)
            for item in members[:count]:
                item.split = split
            members = members[count:]
    return train + test, drawn
