"""`strided` with pooling in place of strides: 315,722 parameters on CIFAR-10."""

from cifarlab.models import Activation, Pooling, Tensor, pool
from cifarlab.params import Settings


class Options(Settings):
    activation: Activation = "relu"
    pooling: Pooling = "max"


def build(images: Tensor, classes: int, options: Options) -> Tensor:
    from keras import layers

    x = images
    for width in (32, 64):
        x = layers.Conv2D(width, 3, activation=options.activation)(x)
        x = pool(x, options.pooling)
    x = layers.Flatten()(x)
    x = layers.Dense(128, activation=options.activation)(x)
    return layers.Dense(classes)(x)
