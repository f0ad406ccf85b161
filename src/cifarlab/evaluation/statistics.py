"""How sure a figure is."""

import math

import numpy as np
from scipy import stats

CONFIDENCE = 0.95


def wilson_interval(accuracy: float, images: int) -> tuple[float, float]:
    """Covers the draw of test images. For a mean over seeds it errs on the wide side."""
    pull = stats.norm.ppf((1 + CONFIDENCE) / 2) ** 2 / images
    reach = math.sqrt(pull * accuracy * (1 - accuracy) + pull**2 / 4)
    low, high = ((accuracy + pull / 2 + side) / (1 + pull) for side in (-reach, reach))
    return max(0.0, float(low)), min(1.0, float(high))


def paired_p_value(differences: np.ndarray) -> float:
    """An exact two-sided sign-flip test. For one seed it is McNemar's.

    Each whole number says how many more seeds of one model than of the other got an image right.
    """
    sizes, counts = np.unique(np.abs(differences[differences != 0]), return_counts=True)
    chances = np.ones(1)  # Of each total that the positive differences could have.
    for size, count in zip(sizes, counts, strict=True):
        spaced = np.zeros(size * count + 1)
        spaced[::size] = stats.binom.pmf(np.arange(count + 1), count, 0.5)
        chances = np.convolve(chances, spaced)
    smaller = min(differences[differences > 0].sum(), -differences[differences < 0].sum())
    return min(1.0, 2 * float(chances[: smaller + 1].sum()))


def holm(p_values: dict[str, float]) -> dict[str, float]:
    """Allow for making several comparisons at once."""
    adjusted, floor = {}, 0.0
    for rank, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        floor = adjusted[name] = min(1.0, max(floor, p_values[name] * (len(p_values) - rank)))
    return adjusted
