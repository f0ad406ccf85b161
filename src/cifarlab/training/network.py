"""An architecture as a Keras model with its first weights."""

from typing import Any

import numpy as np

from cifarlab.base.backend import keras
from cifarlab.data.dataset import Dataset
from cifarlab.models import architecture, backbone_of, build_network, options_of
from cifarlab.models.pretrained.keras_ops import KerasOps
from cifarlab.models.pretrained.weights import load_weights
from cifarlab.training.layers import find
from cifarlab.training.settings import Job

SAMPLE_PIXELS = 300_000


def initial_network(job: Job, data: Dataset, images: np.ndarray) -> tuple[keras.Model, float]:
    """The network, and the share of its trainable kernels that the architecture itself loaded."""
    keras.backend.clear_session(free_memory=False)  # Restarts the layers' automatic names.
    keras.utils.set_random_seed(job.seed)
    network = build_network(job.model, job.arch, data.size, len(data.classes))
    rng = np.random.default_rng([job.seed, 0, 3])
    for layer in find(network, keras.layers.BatchNormalization):
        layer.momentum = job.train.batchnorm_momentum
    if start := getattr(architecture(job.model), "start", None):
        start(network, data.normalized(rng.permutation(images)[: SAMPLE_PIXELS // data.size**2]))

    layers = [*find(network, keras.layers.Conv2D), *find(network, keras.layers.Dense)]
    loaded = {layer: _is_loaded(layer) for layer in layers if layer.trainable}
    for layer in find(network, keras.layers.Conv2D):
        shape, default = tuple(layer.kernel.shape), keras.initializers.GlorotUniform
        if loaded.get(layer) is False and isinstance(layer.kernel_initializer, default):
            if job.train.initializer == "identity":
                layer.kernel.assign(identity_kernel(shape, rng))
            elif job.train.initializer == "he_normal":
                layer.kernel.assign(keras.initializers.HeNormal()(shape))
    return network, sum(loaded.values()) / max(1, len(loaded))


def _is_loaded(layer: Any) -> bool:
    """A random initializer repeats its draw, so a kernel that differs was set afterwards."""
    initializer = layer.kernel_initializer
    if getattr(initializer, "seed", None) is None:
        return not isinstance(initializer, keras.initializers.Zeros) or layer.kernel.numpy().any()
    return not np.array_equal(initializer(layer.kernel.shape), layer.kernel)


def identity_kernel(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Filters that pass their input through, as far as there are inputs; random ones after."""
    height, width, inputs, filters = shape
    kernel = rng.uniform(-1, 1, shape) / np.sqrt(height * width * inputs)
    passed = min(inputs, filters)
    kernel[..., :passed] = 0
    kernel[height // 2, width // 2, range(passed), range(passed)] = 1
    return kernel


def pretrained_network(
    job: Job, data: Dataset, kernel: np.ndarray, bias: np.ndarray
) -> keras.Model:
    """The published weights under a fitted head. Only the blocks to fine-tune are trainable."""
    backbone, options = backbone_of(job.model), options_of(job.model, job.arch)
    assert backbone
    keras.backend.clear_session(free_memory=False)
    images = keras.Input((data.size, data.size, 3), name="normalized")
    # From the data's normalization to the one that the network learned with.
    scale, offset = data.std / backbone.std, (data.mean - backbone.mean) / backbone.std
    own = keras.layers.Rescaling(scale.tolist(), offset.tolist())(images)
    weights = load_weights(backbone, options.weights)
    features, _ = backbone.features(KerasOps(), own, weights, data.size, options)
    logits = KerasOps().dense(features, "head", kernel.T, bias)
    network = keras.Model(images, logits, name=job.model)
    if options.fine_tune != "all":
        last = range(backbone.blocks - options.fine_tune, backbone.blocks)
        for layer in network.layers:
            layer.trainable = layer.name.startswith(("head", *(f"block{n}_" for n in last)))
    return network
