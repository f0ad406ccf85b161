"""Whether one model is better than another, on the images that both held out."""

import math
from dataclasses import dataclass

import numpy as np

from cifarlab.evaluation.statistics import CONFIDENCE, paired_p_value
from cifarlab.runs.records import Predictions


@dataclass(frozen=True)
class Answers:
    """One model's, with each of its seeds on the same images."""

    classes: list[str]
    seeds: list[Predictions]


@dataclass(frozen=True)
class Pairing:
    first: np.ndarray  # Right or wrong, with a row for each seed and a column for each image.
    second: np.ndarray
    label: np.ndarray  # The class's name.
    group: np.ndarray
    relabelled: int = 0  # Images that are left out, since the two disagree on their label.
    regrouped: bool = False  # Only one of the two kept some groups of images in one split.

    @property
    def images(self) -> int:
        return len(self.label)

    @property
    def gains(self) -> np.ndarray:
        return self.first.mean(axis=0) - self.second.mean(axis=0)


@dataclass(frozen=True)
class Difference:
    images: int
    difference: float
    ci_low: float
    ci_high: float
    p: float


def pair(first: Answers, second: Answers) -> Pairing:
    """Nothing says which of two labels is true, and either would favour its own model."""
    shared = np.intersect1d(first.seeds[0].id, second.seeds[0].id)
    a, b = (
        [seed[np.intersect1d(seed.id, shared, return_indices=True)[1]] for seed in side.seeds]
        for side in (first, second)
    )
    label = np.array(first.classes)[a[0].label]
    agreed = label == np.array(second.classes)[b[0].label]
    groups = {len(np.unique(side[0].group)): side[0].group[agreed] for side in (a, b)}
    right_a, right_b = (np.array([seed.right[agreed] for seed in side]) for side in (a, b))
    return Pairing(
        right_a, right_b, label[agreed], groups[min(groups)], int((~agreed).sum()), len(groups) > 1
    )


def difference(pairing: Pairing) -> Difference:
    """Covers the draw of images, a group at a time, and of training where there are seeds."""
    from scipy.special import stdtr, stdtrit

    gains, images = pairing.gains, pairing.images
    group = np.unique(pairing.group, return_inverse=True)[1]
    sizes, mean = np.bincount(group), float(gains.mean())
    seeds = len(pairing.first), len(pairing.second)
    totals = np.rint(np.bincount(group, gains) * math.lcm(*seeds)).astype(int)
    if len(sizes) == 1:
        return Difference(images, mean, -1, 1, 1)

    # One more win and one more loss, so that models that agree everywhere get no empty interval.
    variance = _variance_of_mean(gains, group) + 2 * sizes.mean() / (min(seeds) * images) ** 2
    doubt = variance**2 / (len(sizes) - 1)  # Of the variance itself, for Satterthwaite's formula.
    for right in (pairing.first, pairing.second):
        if (count := len(right)) > 1:
            # The images' variance already holds the part of the seeds' spread that they explain.
            spread = right.mean(axis=1).var(ddof=1)
            scatter = sum(_variance_of_mean(row, group) for row in right - right.mean(axis=0))
            variance += max(0, spread - scatter / (count - 1)) / count
            doubt += (spread / count) ** 2 / (count - 1)
    freedom = variance**2 / doubt
    reach = stdtrit(freedom, (1 + CONFIDENCE) / 2) * math.sqrt(variance)
    p = max(paired_p_value(totals), 2 * stdtr(freedom, -abs(mean) / math.sqrt(variance)))
    low, high = max(-1, mean - reach), min(1, mean + reach)
    if p >= 1 - CONFIDENCE:  # The exact test is the stricter, and the interval must agree with it.
        low, high = min(low, 0), max(high, 0)
    return Difference(images, mean, float(low), float(high), float(p))


def class_changes(pairing: Pairing) -> list[tuple[str, float, int]]:
    """Each class's name, gain in accuracy and images, from the largest gain to the largest loss."""
    names, label, counts = np.unique(pairing.label, return_inverse=True, return_counts=True)
    gains = np.bincount(label, pairing.gains) / counts
    return sorted(
        zip(names.tolist(), gains.tolist(), counts.tolist(), strict=True), key=lambda row: -row[1]
    )


def _variance_of_mean(values: np.ndarray, group: np.ndarray) -> float:
    sums = np.bincount(group, values - values.mean())
    return float(sums @ sums * len(sums) / (len(sums) - 1)) / len(values) ** 2
