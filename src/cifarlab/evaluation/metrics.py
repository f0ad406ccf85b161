"""Scores of one model's probabilities."""

import numpy as np

from cifarlab.runs.records import Bin, Scores

CALIBRATION_BINS = 10


def accuracy(probabilities: np.ndarray, labels: np.ndarray) -> float | None:
    return float(np.mean(probabilities.argmax(axis=1) == labels)) if len(labels) else None


def confusion_matrix(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Rows are true classes and columns are predicted ones."""
    matrix = np.zeros((probabilities.shape[1],) * 2, int)
    np.add.at(matrix, (labels, probabilities.argmax(axis=1)), 1)
    return matrix


def score(probabilities: np.ndarray, labels: np.ndarray, unsure: np.ndarray) -> Scores:
    # Read off the matrix, since importing scikit-learn takes longer than scoring most models.
    matrix = confusion_matrix(probabilities, labels)
    hits, actual, predicted = matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)
    recall = hits / np.maximum(actual, 1)
    given = probabilities[np.arange(len(labels)), labels].astype(np.float64)
    bins = reliability(probabilities, labels)
    gaps = sum(row.count * abs(row.accuracy - row.confidence) for row in bins)
    values = {
        "test_accuracy": accuracy(probabilities, labels),
        "test_loss": float(-np.log(np.maximum(given, 1e-12)).mean()),
        "balanced_accuracy": float(recall[actual > 0].mean()),
        "calibration_error": gaps / len(labels),
        "precision": (hits / np.maximum(predicted, 1)).tolist(),
        "recall": recall.tolist(),
        "f1": (2 * hits / np.maximum(actual + predicted, 1)).tolist(),
        "support": actual.tolist(),
        "confusion": [[*map(int, cell), int(matrix[*cell])] for cell in np.argwhere(matrix)],
        "reliability": bins,
        "unsure_share": float(unsure.mean()),
        "sure_accuracy": accuracy(probabilities[~unsure], labels[~unsure]),
    }
    return Scores.model_validate(values)


def reliability(probabilities: np.ndarray, labels: np.ndarray) -> list[Bin]:
    """How often the model is right, in equal bins of its confidence. Empty bins are left out."""
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == labels
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return [
        Bin(
            confidence=float(confidence[inside].mean()),
            accuracy=float(right[inside].mean()),
            count=int(inside.sum()),
        )
        for inside in (bins == number for number in np.unique(bins))
    ]
