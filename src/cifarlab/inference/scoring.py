"""Runs a Keras model over a split."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from cifarlab.base.backend import keras, tf
from cifarlab.data.dataset import Dataset

PIXELS_PER_BATCH = 64 * 32 * 32


def probabilities(model: keras.Model, data: Dataset, split: str) -> np.ndarray:
    """From 0-255 pixels, as users will call the model."""
    images = data.split(split).images
    step = max(1, PIXELS_PER_BATCH // data.size**2)
    signature = tf.TensorSpec(model.input_shape)
    forward = tf.function(model, autograph=False).get_concrete_function(signature)

    def run(start: int) -> np.ndarray:
        return forward(data.pixels(images[start : start + step]).astype(np.float32)).numpy()

    with ThreadPoolExecutor(2) as pool:  # As in training, two batches side by side are quickest.
        parts = pool.map(run, range(0, len(images), step))
        return np.concatenate([np.empty((0, len(data.classes)), np.float32), *parts])
