"""Finds wrong labels from out-of-fold predictions, by Bayes' rule."""

import numpy as np

from cifarlab.base.parallel import side_by_side
from cifarlab.evaluation.calibration import softmax, temperature
from cifarlab.training.head import Axes, search

ROUNDS = 2
SHARPNESSES = np.geomspace(0.2, 4, 14)
LEAST_NOISE = 0.01


def true_class_odds(
    views: list[Axes], labels: np.ndarray, classes: int, counts: np.ndarray, judge: np.ndarray
) -> np.ndarray:
    """For each image, the chance of each class given both its features and its label.

    `counts` and `judge` are as for the head. An image that no fit holds out is a test image: the
    last fit judges it, and its label teaches nothing.
    """
    held, rows = judge >= 0, np.arange(len(labels))
    trusted = np.ones(len(labels), bool)

    def predict(axes: Axes) -> np.ndarray:
        judged, sure = np.where(trusted, judge, -1), trusted & held
        heads = search(axes, labels, classes, counts * trusted[:, None], judged)
        found = axes.logits(heads.weights)[rows, judge].astype(float)
        return found / temperature(found[sure], labels[sure])

    for _ in range(ROUNDS):  # Each round learns without the last one's suspects.
        logits = np.mean(side_by_side(predict, views), axis=0)  # Steadier than any one view.
        sharpness, noise = _fit_noise(logits[held], labels[held])
        odds = _posterior(softmax(logits * sharpness), noise, labels)
        trusted = odds[rows, labels] >= 0.5
    return odds


def _posterior(probabilities: np.ndarray, noise: np.ndarray, labels: np.ndarray) -> np.ndarray:
    joint = probabilities * noise.T[labels]
    return joint / joint.sum(axis=1, keepdims=True)


def _fit_noise(logits: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """The calibration, and how often each true class gets each label, that explain the labels best.

    A model's own mistakes are hesitant ones. Wrong labels are as common where it is sure.
    """
    classes = logits.shape[1]
    given, same = np.eye(classes)[labels], np.eye(classes)
    elsewhere = (1 - same) / (classes - 1)
    fits = []
    for sharpness in SHARPNESSES:
        probabilities, noise = softmax(logits * sharpness), 0.9 * same + 0.1 * elsewhere
        for _ in range(15):
            pairs = _posterior(probabilities, noise, labels).T @ given
            rate = np.clip(1 - np.trace(pairs) / len(labels), LEAST_NOISE, 0.45)
            # A pair of classes needs evidence to differ from the usual rate.
            pairs += 10 * classes * ((1 - rate) * same + rate * elsewhere)
            noise = pairs / pairs.sum(axis=1, keepdims=True)
        likelihood = np.log((probabilities * noise.T[labels]).sum(axis=1)).sum()
        fits.append((likelihood, float(sharpness), noise))
    return max(fits, key=lambda fit: fit[0])[1:]
