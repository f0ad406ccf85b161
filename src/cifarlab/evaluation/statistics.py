"""How sure a figure is. It avoids scipy.stats, whose import costs most of a second."""

import math
from statistics import NormalDist

import numpy as np

CONFIDENCE = 0.95


def wilson_interval(accuracy: float, images: int) -> tuple[float, float]:
    """Covers the draw of test images. For a mean over seeds it errs on the wide side."""
    pull = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) ** 2 / images
    reach = math.sqrt(pull * accuracy * (1 - accuracy) + pull**2 / 4)
    low, high = ((accuracy + pull / 2 + side) / (1 + pull) for side in (-reach, reach))
    return max(0.0, float(low)), min(1.0, float(high))


def paired_p_value(differences: np.ndarray) -> float:
    """An exact two-sided sign-flip test. For one seed it is McNemar's.

    Each whole number says how many more seeds of one model than of the other got an image right.
    """
    sizes, counts = np.unique(np.abs(differences[differences != 0]), return_counts=True)
    smaller = min(differences[differences > 0].sum(), -differences[differences < 0].sum())
    chances = np.zeros(smaller + 1)  # Of each total that the positive differences could have.
    chances[0] = 1
    for size, count in zip(sizes, counts, strict=True):
        before, chances = chances, np.zeros_like(chances)
        for shift, chance in zip(range(0, smaller + 1, size), _coin_tosses(count), strict=False):
            chances[shift:] += chance * before[: len(before) - shift]
    return min(1.0, 2 * float(chances.sum()))


def _coin_tosses(count: int) -> np.ndarray:
    """The chance of each number of heads."""
    log_factorials = np.array([math.lgamma(n + 1) for n in range(count + 1)])
    return np.exp(log_factorials[-1] - log_factorials - log_factorials[::-1] - count * math.log(2))


def holm(p_values: dict[str, float]) -> dict[str, float]:
    """Allow for making several comparisons at once."""
    adjusted, floor = {}, 0.0
    for rank, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        floor = adjusted[name] = min(1.0, max(floor, p_values[name] * (len(p_values) - rank)))
    return adjusted
