"""Finds pictures that were saved again: resized, recompressed or in another format."""

import hashlib

import numpy as np
from PIL import Image

THUMBNAIL = 32
SIDE = 16
PICTURE_BYTES = SIDE * SIDE + 2 * 2 * 3
SIGNATURE_BYTES = PICTURE_BYTES + 4

# A copy is within one of these: levels of 255 at any point, and a share of the picture's detail.
LIMITS = ((3, 0.55), (16, 0.25), (30, 0.12))
# Files of one size and compression are seldom each other's copies, but often look alike.
LIMIT_IF_SAVED_ALIKE = (6, 0.12)
# Along both axes, it removes lighting and straight edges, which different textures share.
BAND = np.array([np.pad([1, 1, -1, -1], (i, SIDE - 4 - i)) for i in range(SIDE - 3)], np.float32)
DETAIL = np.kron(BAND, BAND).T
ORDERINGS, NEIGHBOURS, PIECE = 16, 3, 4096


def sign(thumbnails: np.ndarray, saved: np.ndarray) -> np.ndarray:
    """Each picture in 16 x 16 greys and 2 x 2 colours, and four bytes for how it was saved."""
    sheet = Image.frombytes("RGB", (THUMBNAIL, THUMBNAIL * len(thumbnails)), thumbnails)
    parts = sheet.convert("L").reduce(THUMBNAIL // SIDE), sheet.reduce(THUMBNAIL // 2)
    return np.hstack(
        [*(np.reshape(part, (len(saved), -1)) for part in map(np.array, parts)), saved]
    )


def alike(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Whether each signature is of the same picture as its counterpart."""
    gap = np.abs(first.astype(np.int16) - second)[..., :PICTURE_BYTES].max(axis=-1)
    one, other = _detail(first), _detail(second)
    change, detail = _energy(one - other), np.minimum(_energy(one), _energy(other))
    strictly, *loosely = (
        (gap <= levels) & (change < share**2 * detail)
        for levels, share in (LIMIT_IF_SAVED_ALIKE, *LIMITS)
    )
    saved_alike = (first[..., PICTURE_BYTES:] == second[..., PICTURE_BYTES:]).all(axis=-1)
    return np.where(saved_alike, strictly, np.any(loosely, axis=0))


def pairs(signatures: np.ndarray) -> np.ndarray:
    """Rows of two indices, enough to link all copies of a picture. The time is that of sorting.

    Each bit of a code tells on which side of a random plane a picture's detail lies. Copies share
    most bits, so they are neighbours in one ordering or another.
    """
    if len(signatures) < 2:
        return np.empty((0, 2), int)
    bits = hashlib.shake_128(b"planes").digest(len(BAND) ** 2 * ORDERINGS * 4)
    planes = np.where(np.unpackbits(np.frombuffer(bits, np.uint8)), np.float32(1), np.float32(-1))
    planes = planes.reshape(-1, ORDERINGS * 32)  # Whole numbers add up alike on every machine.
    starts = range(0, len(signatures), PIECE)
    sides = (np.packbits(_detail(signatures[i : i + PIECE]) @ planes > 0, axis=1) for i in starts)
    codes = np.concatenate(list(sides))
    keys, checks = codes.view(">u4").astype(np.uint64), codes.view(np.uint64).T.copy()
    found = []
    for number in range(ORDERINGS):
        order = np.argsort(keys[:, number] << 32 | keys[:, number - 1], kind="stable")
        check = checks[(number // 2 + 2) % len(checks)][order]
        for step in range(1, NEIGHBOURS + 1):
            near = np.flatnonzero(np.bitwise_count(check[step:] ^ check[:-step]) <= 14)
            low, high = np.sort([order[near], order[near + step]], axis=0)
            found.append(low * len(codes) + high)
    candidates = np.column_stack(np.divmod(np.unique(np.concatenate(found)), len(codes)))
    parts = np.array_split(candidates, len(candidates) // PIECE + 1)
    return np.concatenate([p[alike(signatures[p[:, 0]], signatures[p[:, 1]])] for p in parts])


def families(count: int, links: np.ndarray) -> np.ndarray:
    """For each index, the lowest that a chain of links joins it to."""
    heads = np.arange(count)
    while len(links := (ends := heads[links])[ends[:, 0] != ends[:, 1]]):
        np.minimum.at(heads, links.max(axis=1), links.min(axis=1))
        while not np.array_equal(heads, higher := heads[heads]):
            heads = higher
    return heads


def matches(signatures: np.ndarray, known_signatures: np.ndarray) -> np.ndarray:
    """Whether each picture is a copy of a known one."""
    known = len(known_signatures)
    both = np.concatenate([s.reshape(-1, SIGNATURE_BYTES) for s in (known_signatures, signatures)])
    return families(len(both), pairs(both))[known:] < known


def _detail(signatures: np.ndarray) -> np.ndarray:
    return signatures[..., : SIDE * SIDE].astype(np.float32) @ DETAIL


def _energy(detail: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i", detail, detail, dtype=float)
