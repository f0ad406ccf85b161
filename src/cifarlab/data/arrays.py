"""Writes the arrays a piece at a time, so that memory stays flat."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from cifarlab.base.parallel import cores

PIECE_BYTES = 1 << 19


class Spool:
    """Resized pixels, waiting in a file until the splits and the statistics are known."""

    def __init__(self, path: Path, size: int) -> None:
        self.path, self.size, self.stride = path, size, size * size * 3
        path.touch()

    def pieces(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        stored = np.asarray(np.memmap(self.path, mode="r")).reshape(-1, self.size, self.size, 3)
        step = PIECE_BYTES // self.stride
        return (stored.take(rows[at : at + step], axis=0) for at in range(0, len(rows), step))

    def histogram(self, rows: np.ndarray) -> np.ndarray:
        """How often each channel takes each of its 256 values."""
        sheets = (piece.reshape(-1, self.size, 3) for piece in self.pieces(rows))
        return sum(
            (np.array(Image.fromarray(s).histogram()) for s in sheets), np.zeros(768, int)
        ).reshape(3, 256)

    def write(self, rows: np.ndarray, scaling: list[np.ndarray] | None, path: Path) -> None:
        """As bytes, or as floats if `scaling` gives each channel's mean and deviation."""
        kind = np.dtype("<f4" if scaling else "u1")
        shape = (len(rows), self.size, self.size, 3)
        with path.open("wb") as file:
            header = {"descr": kind.str, "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
            start = file.tell()
        # Whole rows at a time: NumPy is slow to broadcast over an axis of three.
        tiled = [np.tile(values, self.size).astype(kind) for values in scaling or []]

        def write_part(part: np.ndarray) -> None:
            with path.open("r+b") as file:
                file.seek(start + int(part[0]) * self.stride * kind.itemsize, os.SEEK_SET)
                for piece in self.pieces(rows[part]):
                    values = piece.reshape(-1, self.size * 3).astype(kind, copy=False)
                    if tiled:
                        values -= tiled[0]
                        values /= tiled[1]
                    file.write(values.data)

        with ThreadPoolExecutor(cores()) as pool:
            list(pool.map(write_part, filter(len, np.array_split(np.arange(len(rows)), cores()))))


def mean_and_deviation(histogram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    shares, values = histogram / histogram.sum(axis=1, keepdims=True), np.arange(256)
    mean = shares @ values
    variance = (shares * (values - mean[:, None]) ** 2).sum(axis=1)
    return mean, np.maximum(np.sqrt(variance), 1)  # A blank channel must not divide by zero.
