"""Which images each fit learns from, and which it is judged on."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from cifarlab.data.dataset import Dataset, Rows

AUTO_FOLDS, AUTO_LIMIT = 5, 5000


@dataclass(frozen=True)
class Part:
    """Indices into the data's rows."""

    train: np.ndarray
    held_out: np.ndarray


def partition(
    data: Dataset, folds: int | Literal["auto"] = 0, seed: int = 0, max_images: int = 0
) -> list[Part]:
    """The last part is that of the model that ships. With folds it holds nothing out."""
    pool = data.indices("train", "val")
    if folds == "auto":
        folds = AUTO_FOLDS if len(pool) <= AUTO_LIMIT else 0
    if not folds:
        pool = data.indices("train")
    if 0 < max_images < len(pool):
        pool = np.sort(np.random.default_rng([seed, 0, 5]).choice(pool, max_images, replace=False))
    if not folds:
        return [Part(pool, data.indices("val"))]
    fold = deal(data.rows[pool], folds, seed)
    parts = [Part(pool[fold != number], pool[fold == number]) for number in np.unique(fold)]
    return [*(part for part in parts if len(part.train)), Part(pool, pool[:0])]


def deal(rows: Rows, folds: int, seed: int) -> np.ndarray:
    """Each image's fold. Groups stay whole, and go round the folds class by class."""
    groups, first, member_of = np.unique(rows.group, return_index=True, return_inverse=True)
    order = np.lexsort([np.random.default_rng([seed, 0, 6]).random(len(groups)), rows.label[first]])
    return (np.argsort(order) % folds)[member_of]
