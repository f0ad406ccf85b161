"""An architecture as a Keras model with its first weights."""

import numpy as np

from cifarlab.base.backend import keras, tf
from cifarlab.data.dataset import Dataset
from cifarlab.models import architecture
from cifarlab.params import validate
from cifarlab.training.layers import find
from cifarlab.training.settings import Job

WHITENING_PIXELS = 300_000


def build_network(model: str, options: object, size: int, classes: int) -> keras.Model:
    module = architecture(model)
    images = keras.Input((size, size, 3), name="normalized")
    logits = module.build(images, classes, validate(module.Options, options, f"arch.{model}"))
    return keras.Model(images, logits, name=model)


def initial_network(job: Job, data: Dataset) -> keras.Model:
    keras.backend.clear_session(free_memory=False)  # Restarts the layers' automatic names.
    keras.utils.set_random_seed(job.seed)
    network = build_network(job.model, job.arch, data.size, len(data.classes))
    rng = np.random.default_rng([job.seed, 0, 3])
    for layer in find(network, keras.layers.BatchNormalization):
        layer.momentum = job.train.batchnorm_momentum
    for layer in find(network, keras.layers.Conv2D):
        shape = tuple(layer.kernel.shape)
        if layer.name == "whiten":
            images = data.split("train").images
            sample = rng.permutation(len(images))[: WHITENING_PIXELS // data.size**2]
            layer.kernel.assign(whitening_kernel(images[sample], shape))
        elif layer.trainable and job.train.initializer == "identity":
            layer.kernel.assign(identity_kernel(shape, rng))
        elif layer.trainable and job.train.initializer == "he_normal":
            layer.kernel.assign(keras.initializers.HeNormal()(shape))
    return network


def identity_kernel(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Filters that pass their input through, as far as there are inputs; random ones after."""
    height, width, inputs, filters = shape
    kernel = rng.uniform(-1, 1, shape) / np.sqrt(height * width * inputs)
    passed = min(inputs, filters)
    kernel[..., :passed] = 0
    kernel[height // 2, width // 2, range(passed), range(passed)] = 1
    return kernel


def whitening_kernel(images: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Filters whose outputs are uncorrelated and of one scale, then their negatives."""
    windows = np.lib.stride_tricks.sliding_window_view(images, shape[:3], axis=(1, 2, 3))
    patches = windows.reshape(-1, np.prod(shape[:3])).astype(np.float64)
    variances, directions = np.linalg.eigh(patches.T @ patches / len(patches))
    # Grey images have directions with nothing in them but rounding errors. Those get no filter,
    # and the rest are exact in any precision, or training would learn errors that float32 lacks.
    filters = directions / np.sqrt(variances + 5e-4) * (variances > 1e-7)
    filters = filters.astype(tf.bfloat16.as_numpy_dtype).astype(np.float32)
    return np.hstack([filters, -filters]).reshape(shape)
