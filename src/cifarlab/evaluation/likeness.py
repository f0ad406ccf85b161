"""How much an image is like known ones, by the cosine of their features."""

import numpy as np

PIECE = 1024


def unit(features: np.ndarray) -> np.ndarray:
    values = features.astype(np.float32)
    return values / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-12)


def likeness(
    features: np.ndarray,
    known: np.ndarray,
    groups: tuple[np.ndarray, np.ndarray] | None = None,
    neighbours: int = 3,
) -> np.ndarray:
    """The mean over the nearest of `known`, which has unit rows, outside the image's group."""
    found, nearest = [], min(neighbours, len(known))
    for at in range(0, len(features), PIECE):
        cosines = unit(features[at : at + PIECE]) @ known.T
        if groups:
            cosines[groups[0][at : at + PIECE, None] == groups[1]] = -1
        found.append(np.partition(cosines, -nearest, axis=1)[:, -nearest:].mean(axis=1))
    return np.concatenate(found)
