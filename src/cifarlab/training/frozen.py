"""A pretrained network's features, and the head that validation prefers on them."""

from dataclasses import dataclass

import numpy as np

from cifarlab.base.parallel import side_by_side
from cifarlab.data.dataset import Dataset
from cifarlab.data.folds import Part
from cifarlab.models.pretrained.backbone import Backbone, PretrainedOptions
from cifarlab.models.pretrained.onnx_ops import frozen_graph
from cifarlab.models.pretrained.weights import load_weights
from cifarlab.runtime.graph import Graph, in_pieces
from cifarlab.training.head import Axes, Heads, search


@dataclass(frozen=True)
class Frozen:
    heads: Heads  # One for each part.
    choice: str  # Of features.
    logits: np.ndarray  # [image, part, class]


def open_graph(backbone: Backbone, options: PretrainedOptions, size: int) -> Graph:
    return Graph(frozen_graph(backbone, load_weights(backbone, options.weights), size, options))


def extract(graph: Graph, data: Dataset, indices: np.ndarray) -> np.ndarray:
    def work(piece: np.ndarray) -> np.ndarray:
        return graph.features(data.pixels(piece), keep=True)

    return np.concatenate(list(in_pieces(work, indices, data.size, "Features")))


def axes_of(backbone: Backbone, features: np.ndarray, known: np.ndarray) -> list[Axes]:
    """For each of the network's sets of features."""
    choices = map(np.concatenate, backbone.choices.values())
    return side_by_side(lambda columns: Axes(features, columns, known), choices)


def memberships(parts: list[Part], images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of `images`: whether each part trains on it, and which part holds it out, or -1."""
    counts = np.stack([np.isin(images, part.train) for part in parts], axis=1).astype(np.float32)
    judge = np.full(len(images), -1)
    for number, part in enumerate(parts):
        judge[np.isin(images, part.held_out)] = number
    return counts, judge


def fit_heads(
    backbone: Backbone,
    features: np.ndarray,
    labels: np.ndarray,
    classes: int,
    counts: np.ndarray,
    judge: np.ndarray,
) -> Frozen:
    views = axes_of(backbone, features, np.flatnonzero(counts[:, -1]))
    found = side_by_side(lambda axes: search(axes, labels, classes, counts, judge), views)
    choice, heads = min(zip(backbone.choices, found, strict=True), key=lambda pair: pair[1].loss)
    return Frozen(heads, choice, heads.axes.logits(heads.weights))
