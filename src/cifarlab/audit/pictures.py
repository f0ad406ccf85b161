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
    grey, stride = pixels[..., 1], pixels.shape[1] // 32  # Some 32 rows and columns are enough.
    lines = np.hstack([grey[:, ::stride], grey.swapaxes(1, 2)[:, ::stride]]).astype(np.float32)

    def detail(step: int) -> np.ndarray:
        bends = lines[:, :, 2 * step :] + lines[:, :, : -2 * step] - 2 * lines[:, :, step:-step]
        return np.sqrt(2 * np.square(bends).mean(axis=(1, 2)))

    spread = np.max([pixels[:, ::2, ::2, c].std((1, 2), np.float32) for c in range(3)], axis=0)
    return np.column_stack([spread, detail(1) / np.maximum(detail(4), 1e-3)])


def poorness(spread: np.ndarray, sharpness: np.ndarray) -> np.ndarray:
    """Above 1, an image is blank, or blurred by the standards of its data set."""
    blurred = BLURRED_SHARE * np.median(sharpness) / np.maximum(sharpness, 1e-3)
    return np.maximum(BLANK_SPREAD / np.maximum(spread, 1e-3), blurred)
