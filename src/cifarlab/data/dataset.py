"""The preprocessed data, as later stages read it: one table of rows, and each row's pixels."""

import functools
import io
import zipfile
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal, Self

import numpy as np

from cifarlab.base.errors import UserError, reading
from cifarlab.base.files import Json
from cifarlab.base.records import Fields, Record

SPLITS = ("train", "val", "test")


class Preparation(Fields):
    """How a file becomes a model's input, besides its size. It travels with the model."""

    fit: Literal["squeeze", "crop", "pad"] = "squeeze"
    levels: tuple[float, float] | None = None  # Black and white, in images of over 8 bits.


class DataInfo(Record):
    name: str
    source: str | None = None  # What `sources.identity` gave.
    version: str | None = None  # Of the images and labels in use, whatever their size and split.
    credit: str | None = None
    classes: list[str]
    image_size: int
    preparation: Preparation = Preparation()
    counts: dict[str, int]
    mean: list[float]
    std: list[float]
    settings: Json  # Those under `preprocess` that had an effect.
    digests: dict[str, str]  # Of each split.
    digest: str  # Of all that a model learns from and is scored on.


@dataclass(frozen=True)
class Table:
    """Arrays of one length, kept as one .npz file."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(**{name: column[rows] for name, column in vars(self).items()})

    def save(self, path: Path) -> None:
        """`np.savez` refuses a column called `file`. Only text shrinks enough to compress."""
        with zipfile.ZipFile(path, "w") as stored:
            for name, column in vars(self).items():
                np.save(content := io.BytesIO(), column, allow_pickle=False)
                method = zipfile.ZIP_DEFLATED if column.dtype.kind == "U" else zipfile.ZIP_STORED
                stored.writestr(zipfile.ZipInfo(f"{name}.npy"), content.getvalue(), method, 1)

    @classmethod
    def load(cls, path: Path) -> Self:
        with reading(path), np.load(path) as stored:
            return cls(**stored)


@dataclass(frozen=True)
class Rows(Table):
    """Every image in use: the training ones, then validation, then test, as in the arrays."""

    id: np.ndarray  # uint64, from the content alone: no name, label or setting changes it.
    file: np.ndarray  # The path inside the source, or "SPLIT/ROW" where there are no files.
    label: np.ndarray  # The class's number.
    group: np.ndarray  # uint64, shared by copies of a picture and by one subject's images.
    split: np.ndarray  # "train", "val" or "test".
    signature: np.ndarray  # A row of bytes for each image, which `data.copies` compares.


class Dataset:
    """Images are chosen by their indices in `rows`. They stay on disk, so may exceed memory."""

    def __init__(self, folder: Path) -> None:
        if not folder.exists():
            raise UserError(f"{folder} holds no data yet. Run `dvc repro preprocess` first.")
        self.folder = folder
        self.info = DataInfo.read(folder / "dataset.json")
        self.classes, self.size = self.info.classes, self.info.image_size
        self.mean, self.std = (np.array(v, np.float32) for v in (self.info.mean, self.info.std))
        self._edges = np.cumsum([0, *(self.info.counts[split] for split in SPLITS)])
        self._arrays: dict[int, np.ndarray] = {}

    @functools.cached_property
    def rows(self) -> Rows:
        return Rows.load(self.folder / "rows.npz")

    def indices(self, *splits: str) -> np.ndarray:
        spans = [self._edges[SPLITS.index(split) :][:2] for split in splits]
        return np.concatenate([np.arange(*span) for span in spans])

    def pixels(self, indices: np.ndarray) -> np.ndarray:
        """The 0-255 bytes that the decoder gave."""
        stored = self._take(indices)
        return stored if stored.dtype == np.uint8 else self.to_pixels(stored)

    def normalized(self, indices: np.ndarray) -> np.ndarray:
        stored = self._take(indices)
        if stored.dtype != np.uint8:
            return stored
        return (stored - self._row_of(self.mean)) / self._row_of(self.std)

    def to_pixels(self, normalized: np.ndarray) -> np.ndarray:
        values = normalized * self._row_of(self.std) + self._row_of(self.mean)
        return np.rint(values).clip(0, 255).astype(np.uint8)

    def _row_of(self, values: np.ndarray) -> np.ndarray:
        """NumPy is slow to broadcast over an axis of three."""
        return np.tile(values, (self.size, 1))

    def _take(self, indices: np.ndarray) -> np.ndarray:
        homes = np.searchsorted(self._edges, indices, "right") - 1
        parts = [
            self._array(home).take(indices[homes == home] - self._edges[home], axis=0)
            for home in np.unique(homes).tolist() or [0]
        ]
        if len(parts) == 1:
            return parts[0]
        return np.concatenate(parts)[np.argsort(np.argsort(homes, kind="stable"))]

    def _array(self, home: int) -> np.ndarray:
        if home not in self._arrays:
            with reading(path := self.folder / f"x_{SPLITS[home]}.npy"):
                self._arrays[home] = np.asarray(np.load(path, mmap_mode="r"))
        return self._arrays[home]
