"""Writes the normalized arrays a piece at a time, so that memory stays flat."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image

from cifarlab.data.item import Item

PIECE_BYTES = 1 << 19


class Spool:
    """Resized pixels, waiting in a file until the splits and the statistics are known."""

    def __init__(self, file: IO[bytes], size: int) -> None:
        self.file, self.shape, self.stride = file, (size, size, 3), size * size * 3

    def add(self, item: Item, content: bytes) -> None:
        item.digest = hashlib.sha256(content).digest()[:16]
        item.row = self.file.tell() // self.stride
        self.file.write(content)

    def pieces(self, items: list[Item]) -> Iterator[np.ndarray]:
        step = PIECE_BYTES // self.stride
        for start in range(0, len(items), step):
            content = bytearray()
            for item in items[start : start + step]:
                self.file.seek(item.row * self.stride)
                content += self.file.read(self.stride)
            yield np.frombuffer(content, np.uint8).reshape(-1, *self.shape)

    def histogram(self, items: list[Item]) -> np.ndarray:
        """How often each channel takes each of its 256 values."""
        sheets = (piece.reshape(-1, *self.shape[1:]) for piece in self.pieces(items))
        return sum(
            (np.array(Image.fromarray(s).histogram()) for s in sheets), np.zeros(768, int)
        ).reshape(3, 256)

    def write(self, items: list[Item], mean: np.ndarray, std: np.ndarray, path: Path) -> None:
        # Whole rows at a time: NumPy is slow to broadcast over an axis of three.
        shift, scale = (np.tile(values, self.shape[1]).astype("<f4") for values in (mean, std))
        header = {"descr": "<f4", "fortran_order": False, "shape": (len(items), *self.shape)}
        with path.open("wb") as file, ThreadPoolExecutor(1) as writer:
            written: Future[Any] = writer.submit(np.lib.format.write_array_header_1_0, file, header)
            for piece in self.pieces(items):  # Each is normalized while the last is written.
                values = piece.reshape(-1, len(shift)).astype("<f4")
                values -= shift
                values /= scale
                written.result()
                written = writer.submit(file.write, values.data)
            written.result()


def mean_and_deviation(histogram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    shares, values = histogram / histogram.sum(axis=1, keepdims=True), np.arange(256)
    mean = shares @ values
    variance = (shares * (values - mean[:, None]) ** 2).sum(axis=1)
    return mean, np.maximum(np.sqrt(variance), 1)  # A blank channel must not divide by zero.
