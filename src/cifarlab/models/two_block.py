"""Two blocks of two convolutions: 591,274 parameters on CIFAR-10."""

from cifarlab.models import Activation, DropoutRate, Pooling, Tensor, pool
from cifarlab.params import Settings


class Options(Settings):
    activation: Activation = "relu"
    pooling: Pooling = "max"
    dropout: DropoutRate = 0.5


def build(images: Tensor, classes: int, options: Options) -> Tensor:
    from keras import layers

    x = images
    for width in (32, 64):
        for _ in range(2):
            x = layers.Conv2D(width, 3, padding="same", activation=options.activation)(x)
        x = pool(x, options.pooling)
    x = layers.Flatten()(x)
    x = layers.Dropout(options.dropout)(x)
    x = layers.Dense(128, activation=options.activation)(x)
    return layers.Dense(classes)(x)
