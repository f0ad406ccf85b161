"""Opens every image once, on every core: for its id, its signature and its resized pixels."""

import functools
import hashlib
import itertools
import os
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cifarlab.base.parallel import cores, process_pool
from cifarlab.base.progress import progress_bar
from cifarlab.data import images
from cifarlab.data.arrays import Spool
from cifarlab.data.copies import SIGNATURE_BYTES, THUMBNAIL, sign
from cifarlab.data.dataset import Preparation
from cifarlab.data.item import Item, Listing

BATCH = 256
LOSSY = ("WEBP", "AVIF", "HEIF")  # Besides JPEG, whose tables tell its quality too.
USUAL_WHITES = (1, 255, 1023, 4095, 16383, 65535)

Content = str | bytes | np.ndarray
Span = tuple[float, float]


class Seen(NamedTuple):
    id: int
    digest: bytes
    span: Span | None  # The darkest and brightest values, in an image of over 8 bits.


def read_pixels(
    listing: Listing, items: list[Item], spool: Spool, preparation: Preparation
) -> tuple[np.ndarray, dict[Item, Span]]:
    """Fill the items' rows of the spool. Returns their signatures, and the deep ones' spans."""
    signatures, spans, done = np.empty((len(items), SIGNATURE_BYTES), np.uint8), {}, 0
    with progress_bar("Reading images") as show:
        for results, signed in _batches(listing, items, spool, preparation):
            signatures[done : done + len(results)] = signed
            for item, seen in zip(items[done : done + len(results)], results, strict=True):
                if isinstance(seen, str):
                    item.leave_out("unreadable", seen)
                    continue
                item.id, item.digest, span = seen
                if span:
                    spans[item] = span
            show(done := done + len(results), len(items))
    return signatures, spans


def choose_levels(spans: list[Span]) -> Span:
    """A usual range, such as 12 bits, if the images fill half of it. Otherwise their own."""
    black = float(np.quantile([low for low, _ in spans], 0.01, method="nearest"))
    white = float(np.quantile([high for _, high in spans], 0.99, method="nearest"))
    for usual in USUAL_WHITES:
        if black >= 0 and white <= usual <= 2 * (white - black):
            return 0, usual
    return (black, white) if white > black else (min(black, 0), max(white, 1))


def _batches(
    listing: Listing, items: list[Item], spool: Spool, preparation: Preparation
) -> Iterator[tuple[list[Seen | str], np.ndarray]]:
    """In order, and with few in memory at a time."""
    work = functools.partial(_read_batch, spool, preparation)
    jobs = zip((item.row for item in items), listing.contents(items), strict=True)
    step = min(BATCH, len(items) // (16 * cores()) + 1)
    with process_pool(len(items)) as pool:
        yield from pool.map(
            work, itertools.batched(jobs, step, strict=False), buffersize=4 * cores()
        )


def _read_batch(
    spool: Spool, preparation: Preparation, batch: Sequence[tuple[int, Content]]
) -> tuple[list[Seen | str], np.ndarray]:
    results: list[Seen | str] = []
    thumbnails, ways = bytearray(), bytearray()
    with spool.path.open("r+b", buffering=0) as file:
        for row, content in batch:
            try:
                with images.decoding(content if isinstance(content, str) else "An image"):
                    seen, pixels, thumbnail, way = _read(content, spool.size, preparation)
            except images.UnreadableError as error:
                results.append(str(error))
                thumbnail, way = bytes(3 * THUMBNAIL**2), 0
            else:
                results.append(seen)
                if os.pwrite(file.fileno(), pixels, row * spool.stride) < len(pixels):
                    raise OSError("the disk took only a part")
            thumbnails += thumbnail
            ways += way.to_bytes(4)
    columns = (np.frombuffer(c, np.uint8).reshape(len(batch), -1) for c in (thumbnails, ways))
    return results, sign(*columns)


def _read(content: Content, size: int, preparation: Preparation) -> tuple[Seen, bytes, bytes, int]:
    if isinstance(content, str):
        with open(content, "rb", buffering=0) as file:  # noqa: PTH123 (A Path is slow to make.)
            content = file.read()
    picture = images.load(content) if isinstance(content, bytes) else content
    raw = content if isinstance(content, bytes) else content.tobytes()
    span = _span(picture) if isinstance(picture, np.ndarray) and picture.dtype != np.uint8 else None
    image = images.plain(picture, preparation.levels)
    pixels = images.square(image, size, preparation.fit).tobytes()
    if span:  # By its own range, so that other images play no part in its signature.
        image = images.plain(picture, choose_levels([span]))
    same = (size, preparation.fit, span) == (THUMBNAIL, "squeeze", None)
    thumbnail = pixels if same else images.square(image, THUMBNAIL, "squeeze").tobytes()
    digest = hashlib.sha256(thumbnail + str(span or "").encode()).digest()[:16]
    saved = (
        image.size,
        getattr(picture, "format", "") in LOSSY,
        getattr(picture, "quantization", ""),
    )
    way = zlib.crc32(str(saved).encode())
    return Seen(content_id(raw), digest, span), pixels, thumbnail, way


def content_id(content: bytes) -> int:
    return int.from_bytes(hashlib.sha256(content).digest()[:8])


def _span(values: np.ndarray) -> Span:
    """Without the rarest values, since one hot pixel would darken the rest."""
    colours = values[..., :3] if values.ndim == 3 else values
    finite = colours[np.isfinite(colours)]
    if not finite.size:
        return 0, 0
    low, high = np.quantile(finite[:: finite.size // 50_000 | 1], [0.001, 0.999], method="nearest")
    return float(low), float(high)
