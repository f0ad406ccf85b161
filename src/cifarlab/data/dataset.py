"""The preprocessed arrays, as later stages read them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cifarlab.base.errors import UserError
from cifarlab.base.files import Json, read_record

SPLITS = ("train", "val", "test")


@dataclass(frozen=True)
class Split:
    images: np.ndarray  # Normalized, and mapped from disk, so it may be larger than memory.
    labels: np.ndarray

    def __len__(self) -> int:
        return len(self.labels)


class Dataset:
    def __init__(self, folder: Path) -> None:
        if not (folder / "dataset.json").exists():
            raise UserError(f"{folder} holds no data yet. Run `dvc repro preprocess` first.")
        self.folder = folder
        self.info: Json = read_record(folder / "dataset.json")
        self.classes: list[str] = self.info["classes"]
        self.size: int = self.info["image_size"]
        self.mean = np.array(self.info["mean"], np.float32)
        self.std = np.array(self.info["std"], np.float32)

    def split(self, name: str) -> Split:
        images = np.load(self.folder / f"x_{name}.npy", mmap_mode="r")
        return Split(np.asarray(images), np.load(self.folder / f"y_{name}.npy"))

    def pixels(self, normalized: np.ndarray) -> np.ndarray:
        """Undo the normalization: exactly the 0-255 values that went in."""
        return np.rint(normalized * self.std + self.mean).clip(0, 255).astype(np.uint8)
