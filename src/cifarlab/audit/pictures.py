"""Finds pictures that belong to no class, and blank or badly blurred ones."""

import numpy as np

from cifarlab.evaluation.likeness import likeness, unit

MOST_COMPARED = 5000
NEIGHBOURS = 8  # So that a few strays of one kind do not vouch for each other.
ODD_DEVIATIONS = 3.5
BLANK_SPREAD = 2.0  # In levels of 255.
BLURRED_SHARE = 0.25  # Of the data's usual sharpness.


def oddness(features: np.ndarray, groups: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Above 1, an image is much further from the `known` ones than those are from each other."""
    known = known[:: -(-len(known) // MOST_COMPARED)]
    nearest = min(NEIGHBOURS, len(known) // 10 + 1)
    distance = 1 - likeness(features, unit(features[known]), (groups, groups[known]), nearest)
    usual, upper = np.quantile(distance[known], [0.5, 0.84])
    return (distance - usual) / (ODD_DEVIATIONS * max(upper - usual, 0.02))


def spread_and_sharpness(pixels: np.ndarray) -> np.ndarray:
    """Sharpness is the strongest fine detail beside the coarse, whatever the contrast."""
    grey = pixels[..., 1].astype(np.float32)

    def detail(step: int) -> np.ndarray:
        across = grey[:, :, 2 * step :] + grey[:, :, : -2 * step] - 2 * grey[:, :, step:-step]
        down = grey[:, 2 * step :] + grey[:, : -2 * step] - 2 * grey[:, step:-step]
        return np.sqrt(np.square(across).mean(axis=(1, 2)) + np.square(down).mean(axis=(1, 2)))

    spread = (
        pixels[:, ::2, ::2].reshape(len(pixels), -1, 3).std(axis=1, dtype=np.float32).max(axis=1)
    )
    return np.column_stack([spread, detail(1) / np.maximum(detail(4), 1e-3)])


def poorness(spread: np.ndarray, sharpness: np.ndarray) -> np.ndarray:
    """Above 1, an image is blank, or blurred by the standards of its data set."""
    blurred = BLURRED_SHARE * np.median(sharpness) / np.maximum(sharpness, 1e-3)
    return np.maximum(BLANK_SPREAD / np.maximum(spread, 1e-3), blurred)
