"""Makes a confidence mean the chance of being right."""

import numpy as np


def log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def softmax(logits: np.ndarray) -> np.ndarray:
    return np.exp(log_softmax(logits))


def cross_entropy(logits: np.ndarray, labels: np.ndarray) -> float:
    return -float(log_softmax(logits)[np.arange(len(labels)), labels].mean())


def temperature(logits: np.ndarray, labels: np.ndarray) -> float:
    """The divisor of the logits that gives held-out images the lowest loss.

    As in Platt's scaling, each label is doubted a little, or a few images that are all right
    would make the model certain of everything.
    """
    if not len(labels):
        return 1.0
    doubt = 1 / (len(labels) + 2)
    wanted = (1 - doubt) * logits[np.arange(len(labels)), labels] + doubt * logits.mean(axis=1)
    low, high = -4.0, 4.0
    for _ in range(16):  # The loss is convex in the sharpness, so bisect on its slope.
        middle = (low + high) / 2
        slope = (softmax(logits * np.exp(middle)) * logits).sum() - wanted.sum()
        low, high = (low, middle) if slope > 0 else (middle, high)
    return float(np.exp(-(low + high) / 2))
