"""Three blocks with batch normalization and dropout: 421,802 parameters on CIFAR-10."""

from cifarlab.models import Activation, DropoutRate, Pooling, Tensor, pool
from cifarlab.params import Settings


class Options(Settings):
    activation: Activation = "relu"
    pooling: Pooling = "max"
    dropout: DropoutRate = 0.5


def build(images: Tensor, classes: int, options: Options) -> Tensor:
    from keras import layers

    x = images
    for width in (32, 64, 128):
        x = layers.Conv2D(width, 3, padding="same", activation=options.activation)(x)
        x = layers.BatchNormalization()(x)
        x = layers.Conv2D(width, 3, activation=options.activation)(x)
        x = pool(x, options.pooling)
        x = layers.Dropout(options.dropout / 2)(x)
    x = layers.Flatten()(x)
    x = layers.Dense(256, activation=options.activation)(x)
    x = layers.Dropout(options.dropout)(x)
    return layers.Dense(classes)(x)
