"""Opens a saved model in Keras, with the layers that its architecture defines."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from cifarlab.base.backend import keras, tf
from cifarlab.base.errors import reading
from cifarlab.models import Tensor, build_network
from cifarlab.runtime.graph import PIXELS_PER_BATCH, Outputs
from cifarlab.runtime.model_file import read_card, read_entry


def load_keras(path: Path) -> keras.Model:
    card, config = read_card(path), read_entry(path, "config.json") or b""
    own, trusted = {}, False
    if card.model and (b'"cifarlab.models.' in config or b'"__lambda__"' in config):
        # Building it again brings its classes to life, even those defined inside `build`.
        network = build_network(card.model, card.arch, card.image_size, len(card.classes))
        own = {type(layer).__name__: type(layer) for layer in network._flatten_layers()}
        # A Lambda is stored as code, which may run only if this project's model has one too.
        trusted = "Lambda" in own
    with reading(path):
        return keras.saving.load_model(path, own, compile=False, safe_mode=not trusted)


def logits_of(model: keras.Model) -> Tensor:
    return model.get_layer("probabilities").input


def in_tensorflow(
    model: keras.Model, outputs: dict[str, Tensor]
) -> Callable[[np.ndarray], Outputs]:
    """In place of a graph, for a model that has no ONNX form or is scored only once."""
    traced = tf.function(keras.Model(model.input, outputs), autograph=False)
    forward = traced.get_concrete_function(tf.TensorSpec(model.input_shape))
    step = max(4, 2 * PIXELS_PER_BATCH // model.input_shape[1] ** 2)

    def run(pixels: np.ndarray) -> Outputs:
        starts = range(0, len(pixels), step)
        parts = [forward(pixels[at : at + step].astype(np.float32)) for at in starts]
        return {name: np.concatenate([part[name] for part in parts]) for name in outputs}

    return run
