"""The model as users get it: pixels in, probabilities out, in stock float32 layers."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from cifarlab.base.backend import keras
from cifarlab.base.errors import UserError, warn
from cifarlab.base.files import Json
from cifarlab.data.dataset import Dataset
from cifarlab.models import Tensor
from cifarlab.runtime.convert import to_onnx
from cifarlab.runtime.graph import Graph, Outputs
from cifarlab.runtime.loading import in_tensorflow
from cifarlab.training.settings import Views


def shipped_model(
    network: keras.Model, data: Dataset, views: Views, temperature: float = 1
) -> keras.Model:
    pixels, images = _inputs(data)
    logits = _over_views(network(images), network, images, views)
    calibrated = keras.layers.Rescaling(1 / temperature, name="calibration")(logits)
    probabilities = keras.layers.Softmax(name="probabilities")(calibrated)
    return keras.Model(pixels, probabilities, name=f"{network.name}_classifier")


def save(network: keras.Model, data: Dataset, views: Views, temperature: float, path: Path) -> Json:
    """Return what the training record says of the network's size."""
    shipped_model(network, data, views, temperature).save(path)
    layers = [
        (x.name, type(x).__name__, keras.tree.flatten(x.output)[0].shape[1:], x.count_params())
        for x in network.layers
    ]
    return {"parameters": network.count_params(), "layers": layers}


def runnable(
    network: keras.Model, data: Dataset, views: Views, lasting: bool
) -> Callable[[np.ndarray], Outputs]:
    """The same before calibration, with its features. One that lasts is an ONNX graph."""
    dense = [layer for layer in network.layers if isinstance(layer, keras.layers.Dense)]
    flat = [layer.input for layer in dense if len(layer.input.shape) == 2]
    both = keras.Model(network.input, [network.output, flat[-1] if flat else network.output])
    pixels, images = _inputs(data)
    plain, features = both(images)
    outputs = {"logits": _over_views(plain, network, images, views), "features": features}
    model = keras.Model(pixels, outputs)
    if lasting:
        try:
            return Graph(to_onnx(model, outputs))
        except UserError as error:
            warn(f"{error}\nIt will predict through Keras, which is slower.")
    return in_tensorflow(model, outputs)


def _inputs(data: Dataset) -> tuple[Tensor, Tensor]:
    pixels = keras.Input((data.size, data.size, 3), name="pixels")
    # For a whole row of pixels, since runtimes are slow to broadcast over an axis of three.
    scale, offset = ([v.tolist()] * data.size for v in (1 / data.std, -data.mean / data.std))
    return pixels, keras.layers.Rescaling(scale, offset)(pixels)


def _over_views(plain: Tensor, network: keras.Model, images: Tensor, views: Views) -> Tensor:
    def mirrored(logits: Tensor, x: Tensor) -> Tensor:
        return keras.layers.Average()([logits, network(keras.ops.flip(x, axis=2))])

    logits = plain if views == "none" else mirrored(plain, images)
    if views == "flip_shift":  # Half the weight goes to two views moved by a pixel.
        padded = keras.ops.pad(images, [(0, 0), (1, 1), (1, 1), (0, 0)], mode="reflect")
        moved = [keras.layers.Cropping2D((crop, crop))(padded) for crop in ((0, 2), (2, 0))]
        shifted = keras.layers.Average()([mirrored(network(x), x) for x in moved])
        logits = keras.layers.Average()([logits, shifted])
    return logits
