"""A pretrained network's operations as stock Keras layers that hold the given weights."""

import numpy as np

from cifarlab.base.backend import keras
from cifarlab.models import Tensor
from cifarlab.models.pretrained.bicubic import bicubic

layers, ops = keras.layers, keras.ops


def _holding(layer: keras.Layer, x: Tensor, *weights: np.ndarray) -> Tensor:
    output = layer(x)
    layer.set_weights(weights)
    return output


class KerasOps:
    def resize(self, x: Tensor, old: int, new: int) -> Tensor:
        for last in ((3, 1, 2), (1, 3, 2)):  # The width comes last, and then the height.
            stretch = layers.Dense(new, use_bias=False, trainable=False)
            x = _holding(stretch, layers.Permute(last)(x), bicubic(old, new).T)
        return layers.Permute((3, 2, 1))(x)

    def convolve(self, x: Tensor, name: str, kernel: np.ndarray, stride: int, pad: int) -> Tensor:
        filters, _, side, _ = kernel.shape
        layer = layers.Conv2D(
            filters, side, stride, use_bias=False, kernel_initializer="zeros", name=name
        )
        padded = layers.ZeroPadding2D(pad)(x) if pad else x
        return _holding(layer, padded, kernel.transpose(2, 3, 1, 0))

    def batch_norm(self, x: Tensor, *weights: np.ndarray) -> Tensor:
        """It stays frozen: small batches of a small data set would spoil its statistics."""
        return _holding(layers.BatchNormalization(epsilon=1e-5, trainable=False), x, *weights)

    def relu(self, x: Tensor) -> Tensor:
        return layers.ReLU()(x)

    def max_pool(self, x: Tensor) -> Tensor:
        """After a ReLU, where zeros are as good a border as any."""
        return layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(x))

    def add(self, x: Tensor, y: Tensor) -> Tensor:
        return layers.Add()([x, y])

    def tokens(self, x: Tensor) -> Tensor:
        return layers.Reshape((x.shape[1] * x.shape[2], x.shape[3]))(x)

    def embed(self, x: Tensor, offsets: np.ndarray) -> Tensor:
        """No stock layer only adds a stored array, but a frozen BatchNorm can."""
        flat = layers.Reshape((offsets.size,))(layers.ZeroPadding1D((1, 0))(x))
        shift = layers.BatchNormalization(scale=False, epsilon=1e-12, trainable=False)
        values = offsets.ravel()
        moved = _holding(shift, flat, values, np.zeros_like(values), np.ones_like(values))
        return layers.Reshape(offsets.shape)(moved)

    def dense(self, x: Tensor, name: str, kernel: np.ndarray, bias: np.ndarray) -> Tensor:
        layer = layers.Dense(len(bias), kernel_initializer="zeros", name=name)
        return _holding(layer, x, kernel.T, bias)

    def layer_norm(self, x: Tensor, name: str, scale: np.ndarray, shift: np.ndarray) -> Tensor:
        return _holding(layers.LayerNormalization(epsilon=1e-6, name=name), x, scale, shift)

    def gelu(self, x: Tensor) -> Tensor:
        return layers.Activation("gelu")(x)

    def attend(self, x: Tensor, heads: int) -> Tensor:
        """`x` holds the queries, keys and values side by side."""
        count, width = x.shape[1], x.shape[2] // 3
        split = ops.transpose(ops.reshape(x, (-1, count, 3 * heads, width // heads)), (0, 2, 1, 3))
        queries, keys, values = ops.split(split, 3, axis=1)
        scores = ops.matmul(queries * (width // heads) ** -0.5, ops.transpose(keys, (0, 1, 3, 2)))
        mixed = ops.matmul(ops.softmax(scores), values)
        return ops.reshape(ops.transpose(mixed, (0, 2, 1, 3)), (-1, count, width))

    def class_and_patches(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return x[:, 0], x[:, 1:]

    def mean(self, x: Tensor) -> Tensor:
        return layers.GlobalAveragePooling1D()(x)

    def join(self, parts: list[Tensor]) -> Tensor:
        return layers.Concatenate()(parts)
