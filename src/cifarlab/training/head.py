"""Logistic regression on frozen features, for all the folds in one go."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from cifarlab.evaluation.calibration import cross_entropy, log_softmax, temperature

# The inverse of the penalty, times the number of features. Each fit starts from the one before.
FREEDOMS = (2, 8, 32, 128, 512, 2048)
USUAL_FREEDOM = 32
MOST_AXES, MOST_SAMPLED = 768, 2000


class Axes:
    """Standardized features along their principal axes, where a fit takes few and cheap steps."""

    def __init__(self, features: np.ndarray, columns: np.ndarray, known: np.ndarray) -> None:
        """Only the rows in `known` decide the axes."""
        self.columns, self.width = columns, features.shape[1]
        sample = features[known[:: -(-len(known) // MOST_SAMPLED)]][:, columns]
        self.mean, deviation = sample.mean(axis=0), sample.std(axis=0)
        deviation = np.maximum(deviation, 0.1 * np.median(deviation) + 1e-6)  # Dead features.
        sample = (sample - self.mean) / deviation
        wide = len(sample) < len(columns)
        energy, axes = np.linalg.eigh(sample @ sample.T if wide else sample.T @ sample)
        energy, axes = np.maximum(energy[-MOST_AXES:], 1e-2), axes[:, -MOST_AXES:]
        if wide:
            axes = sample.T @ (axes / np.sqrt(energy))
        self.variance = energy / len(sample)
        self.matrix = np.zeros((self.width, len(energy)), np.float32)
        self.matrix[columns] = axes / deviation[:, None]
        self.offset = self.mean @ self.matrix[columns]
        projected = features @ self.matrix - self.offset
        self.inputs = np.hstack([projected, np.ones((len(features), 1), np.float32)])

    def fit(
        self, targets: np.ndarray, counts: np.ndarray, freedom: float, start: np.ndarray | None
    ) -> np.ndarray:
        """Weights as [axis, fit, class]. `counts[image, fit]` weighs each image in each fit."""
        penalty = np.append(np.full(len(self.variance), len(self.columns) / freedom), 0.1)
        curvature = np.append(self.variance, 1) * counts.sum(axis=0).mean() / 50 + penalty
        scale, penalty = (v.astype(np.float32)[:, None, None] for v in (curvature**-0.5, penalty))
        shape = (len(scale), counts.shape[1], targets.shape[1])
        wanted = counts[:, :, None] * targets[:, None]

        def loss_and_slope(flat: np.ndarray) -> tuple[float, np.ndarray]:
            weights = flat.reshape(shape).astype(np.float32) * scale
            logs = log_softmax(self.logits(weights))
            errors = (np.exp(logs) * wanted.sum(axis=2, keepdims=True) - wanted).reshape(
                len(logs), -1
            )
            slope = (self.inputs.T @ errors).reshape(shape) + penalty * weights
            loss = (penalty * weights**2).sum(dtype=float) / 2 - (wanted * logs).sum(dtype=float)
            return loss, (slope * scale).ravel().astype(float)

        first = np.zeros(shape) if start is None else start / scale
        options = {"maxiter": 100, "ftol": 1e-4, "maxcor": 5}
        found = minimize(
            loss_and_slope, first.ravel(), method="L-BFGS-B", jac=True, options=options
        )
        return found.x.reshape(shape).astype(np.float32) * scale

    def logits(self, weights: np.ndarray) -> np.ndarray:
        """As [image, fit, class]."""
        return (self.inputs @ weights.reshape(len(weights), -1)).reshape(-1, *weights.shape[1:])

    def dense(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One fit as a kernel and a bias on the features themselves."""
        return self.matrix @ weights[:-1], weights[-1] - self.offset @ weights[:-1]


@dataclass(frozen=True)
class Heads:
    axes: Axes
    weights: np.ndarray
    freedom: float
    loss: float


def search(
    axes: Axes, labels: np.ndarray, classes: int, counts: np.ndarray, judge: np.ndarray
) -> Heads:
    """The penalty with the lowest calibrated loss on held-out images.

    `judge` is the fit that holds each image out, or -1. The loss is a steadier guide than accuracy.
    """
    targets, held = np.eye(classes, dtype=np.float32)[labels], np.flatnonzero(judge >= 0)
    if not len(held):
        return Heads(axes, axes.fit(targets, counts, USUAL_FREEDOM, None), USUAL_FREEDOM, 0)
    tried: list[Heads] = []
    for freedom in FREEDOMS:
        weights = axes.fit(targets, counts, freedom, tried[-1].weights if tried else None)
        logits = axes.logits(weights)[held, judge[held]]
        loss = cross_entropy(logits / temperature(logits, labels[held]), labels[held])
        if tried and loss >= tried[-1].loss:
            break
        tried.append(Heads(axes, weights, freedom, loss))
    return tried[-1]
