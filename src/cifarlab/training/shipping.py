"""The model as users get it: pixels in, probabilities out, in stock float32 layers."""

import json
import zipfile
from pathlib import Path

from cifarlab.base.backend import keras
from cifarlab.base.files import FORMAT_VERSION
from cifarlab.data.dataset import Dataset
from cifarlab.models import Tensor
from cifarlab.training.settings import Views


def shipped_model(network: keras.Model, data: Dataset, views: Views) -> keras.Model:
    pixels = keras.Input((data.size, data.size, 3), name="pixels")
    # For a whole row of pixels, since runtimes are slow to broadcast over an axis of three.
    scale, offset = ([v.tolist()] * data.size for v in (1 / data.std, -data.mean / data.std))
    images = keras.layers.Rescaling(scale, offset)(pixels)

    def mirrored(x: Tensor) -> Tensor:
        return keras.layers.Average()([network(x), network(keras.ops.flip(x, axis=2))])

    logits = network(images) if views == "none" else mirrored(images)
    if views == "flip_shift":  # Half the weight goes to two views moved by a pixel.
        padded = keras.ops.pad(images, [(0, 0), (1, 1), (1, 1), (0, 0)], mode="reflect")
        moved = [
            mirrored(keras.layers.Cropping2D((crop, crop))(padded)) for crop in ((0, 2), (2, 0))
        ]
        logits = keras.layers.Average()([logits, keras.layers.Average()(moved)])
    probabilities = keras.layers.Softmax(name="probabilities")(logits)
    return keras.Model(pixels, probabilities, name=f"{network.name}_classifier")


def save(model: keras.Model, data: Dataset, path: Path) -> None:
    """A .keras file is a zip. One more entry, which Keras ignores, names the classes."""
    model.save(path)
    card = {"format_version": FORMAT_VERSION, "classes": data.classes, "image_size": data.size}
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("cifarlab.json", json.dumps(card))


def layer_table(network: keras.Model) -> list[list[object]]:
    return [
        [layer.name, type(layer).__name__, list(layer.output.shape[1:]), layer.count_params()]
        for layer in network.layers
    ]
