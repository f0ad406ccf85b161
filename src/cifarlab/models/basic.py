"""Three convolutions and a small dense head: 122,570 parameters on CIFAR-10."""

from cifarlab.models import Activation, Pooling, Tensor, pool
from cifarlab.params import Settings, key


class Options(Settings):
    activation: Activation = "relu"
    pooling: Pooling = key("max", "here and below: max or average")


def build(images: Tensor, classes: int, options: Options) -> Tensor:
    from keras import layers

    x = layers.Conv2D(32, 3, activation=options.activation)(images)
    for _ in range(2):
        x = pool(x, options.pooling)
        x = layers.Conv2D(64, 3, activation=options.activation)(x)
    x = layers.Flatten()(x)
    x = layers.Dense(64, activation=options.activation)(x)
    return layers.Dense(classes)(x)
