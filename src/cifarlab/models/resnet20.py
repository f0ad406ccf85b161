"""The CIFAR ResNet of He et al. (2016): about 0.27 million parameters at depth 20."""

from typing import Literal

from cifarlab.models import Tensor
from cifarlab.params import Settings, key


class Options(Settings):
    depth: Literal[20, 32, 56] = key(20, "20, 32 or 56")


def build(images: Tensor, classes: int, options: Options) -> Tensor:
    from keras import layers

    def convolve(x: Tensor, width: int, size: int = 3, strides: int = 1) -> Tensor:
        x = layers.Conv2D(width, size, strides, padding="same", use_bias=False)(x)
        return layers.BatchNormalization()(x)

    x = layers.ReLU()(convolve(images, 16))
    for width in (16, 32, 64):
        for _ in range((options.depth - 2) // 6):
            strides = 1 if width == x.shape[-1] else 2
            shortcut = x if strides == 1 else convolve(x, width, size=1, strides=2)
            x = layers.ReLU()(convolve(x, width, strides=strides))
            x = layers.ReLU()(layers.Add()([convolve(x, width), shortcut]))
    x = layers.GlobalAveragePooling2D()(x)
    return layers.Dense(classes)(x)
