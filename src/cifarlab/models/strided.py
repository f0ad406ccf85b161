"""Two 5x5 convolutions that shrink the image by striding: 181,162 parameters on CIFAR-10."""

from cifarlab.models import Activation, DropoutRate, Pooling, Tensor, pool
from cifarlab.params import Settings, key


class Options(Settings):
    activation: Activation = "relu"
    pooling: Pooling = "max"
    dropout: DropoutRate = key(0.5, "convolutions get half of it")


def build(images: Tensor, classes: int, options: Options) -> Tensor:
    from keras import layers

    x = layers.Conv2D(32, 5, strides=2, padding="same", activation=options.activation)(images)
    x = layers.Conv2D(32, 5, strides=2, activation=options.activation)(x)
    x = pool(x, options.pooling)
    x = layers.Dropout(options.dropout / 2)(x)
    x = layers.Flatten()(x)
    x = layers.Dense(512, activation=options.activation)(x)
    x = layers.Dropout(options.dropout)(x)
    return layers.Dense(classes)(x)
