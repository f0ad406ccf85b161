"""A network shaped for few epochs, after Keller Jordan's airbench (arXiv 2404.00498)."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cifarlab.models import Activation, Tensor
from cifarlab.models.whitening import start as start
from cifarlab.params import Settings, key


class Options(Settings):
    widths: list[Annotated[int, Field(ge=1, le=2048)]] = key(
        [32, 64, 128], "filters in each group", min_length=1, max_length=4
    )
    depths: list[Literal[1, 2, 3]] = key([2, 2, 2], "convolutions in each group; 3 adds a shortcut")
    activation: Activation = key("relu", "here and below: relu, gelu, silu, tanh or sigmoid")

    @model_validator(mode="after")
    def _one_depth_per_width(self) -> Self:
        if len(self.widths) != len(self.depths):
            raise ValueError("widths and depths need the same length, one entry per group")
        return self


def build(images: Tensor, classes: int, options: Options) -> Tensor:
    from keras import initializers, layers

    # Most units then start in the linear part of their ReLU, and the network learns sooner.
    bias = initializers.Constant(0.8 if options.activation == "relu" else 0)

    def convolve(x: Tensor, width: int, shrink: bool = False) -> Tensor:
        padding = "same"
        if x is whitened:
            padding = "valid"
        elif shrink and x.shape[1] % 2:  # Pooling would drop the last row and column, so skip them.
            x, padding = layers.ZeroPadding2D(((1, 0), (1, 0)))(x), "valid"
        x = layers.Conv2D(width, 3, padding=padding, use_bias=False)(x)
        if shrink:  # Before the normalization, which then has a quarter of the work.
            x = layers.MaxPooling2D(2)(x)
        x = layers.BatchNormalization(scale=False, epsilon=1e-5, beta_initializer=bias)(x)
        return layers.Activation(options.activation)(x)

    # Its bias stays zero, but TensorFlow merges a ReLU only into a convolution that has one.
    x = whitened = layers.Conv2D(
        24, 2, padding="same", activation=options.activation, trainable=False, name="whiten"
    )(images)

    # One more group for each doubling of the image, so that the last still sees all of it.
    for _ in range(int(math.log2(images.shape[1] / 32))):
        x = convolve(x, options.widths[0], shrink=True)
    for width, depth in zip(options.widths, options.depths, strict=True):
        x = shortcut = convolve(x, width, shrink=True)
        for _ in range(depth - 1):
            x = convolve(x, width)
        if depth == 3:
            x = layers.Add()([x, shortcut])

    x = layers.GlobalMaxPooling2D()(x)
    quiet_start = initializers.RandomNormal(stddev=1 / x.shape[-1])
    return layers.Dense(classes, use_bias=False, kernel_initializer=quiet_start)(x)
