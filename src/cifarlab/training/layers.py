"""Quicker stand-ins for stock layers. They hold the same weights, and are never saved."""

import functools
from typing import Any

from cifarlab.base.backend import keras, tf
from cifarlab.training.convolution import QuickConv


class FusedBatchNorm(keras.layers.BatchNormalization):
    """One fused operation. It assigns the batch's own statistics, for the trainer to blend."""

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        channels = inputs.shape[-1]
        outputs, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            inputs,
            scale=self.gamma.value if self.scale else tf.ones(channels),
            offset=self.beta.value if self.center else tf.zeros(channels),
            mean=None if training else self.moving_mean.value,
            variance=None if training else self.moving_variance.value,
            epsilon=self.epsilon,
            is_training=bool(training),
        )
        if training:
            self.moving_mean.assign(mean)
            self.moving_variance.assign(variance)
        return outputs


class ByteDropout(keras.layers.Dropout):
    """Dropout from one random byte per value, so the rate is rounded to a 256th."""

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        threshold = min(255, round(self.rate * 256))
        if not training or not threshold:
            return inputs
        count, seed = tf.size(inputs), self.seed_generator.next()
        words = tf.random.stateless_uniform([count // 4 + 1], seed, None, None, tf.uint32)
        noise = tf.reshape(tf.reshape(tf.bitcast(words, tf.uint8), [-1])[:count], tf.shape(inputs))
        return inputs * (tf.cast(noise >= threshold, inputs.dtype) * (256 / (256 - threshold)))


class WindowMaxPool(keras.layers.GlobalMaxPooling2D):
    """One window over the whole map. The gradient of the stock reduction is much slower."""

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        pooled = tf.nn.max_pool2d(inputs, inputs.shape[1:3].as_list(), 1, "VALID")
        return pooled if self.keepdims else tf.squeeze(pooled, [1, 2])


def quick_copy(network: keras.Model, precision: str) -> keras.Model:
    """Stock layers are built again in `precision`. Any other is shared, as it is, with the copy."""
    policy = "float32" if precision == "float32" else f"mixed_{precision}"

    @functools.cache  # A layer may be used in several nested models.
    def replace(layer: keras.Operation) -> keras.Operation:
        if not _is_stock(layer):
            if tf.distribute.has_strategy():  # Keras has no public way to mirror a built layer.
                for variable in getattr(layer, "variables", []):
                    variable._initialize(variable.numpy())
            return layer
        if isinstance(layer, keras.Model):
            return keras.models.clone_model(layer, clone_function=replace)
        return _stand_in(layer).from_config(layer.get_config() | {"dtype": policy})

    copy = keras.models.clone_model(network, clone_function=replace)
    for ours, theirs in zip(copy.weights, network.weights, strict=True):
        ours.assign(theirs)
        ours.trainable = theirs.trainable
    return copy


def _is_stock(layer: keras.Operation) -> bool:
    """Whether its configuration is sure to rebuild it: it holds no class or function of a user."""
    if not isinstance(layer, keras.Layer) or isinstance(layer, keras.layers.Lambda):
        return False
    held = [] if isinstance(layer, keras.Model) else keras.tree.flatten(list(vars(layer).values()))
    parts = [part for part in (layer, *held) if callable(part)]
    return all(str(getattr(part, "__module__", "")).startswith("keras.") for part in parts)


def _stand_in(layer: keras.Layer) -> Any:
    kind, stock = type(layer), keras.layers
    if getattr(layer, "data_format", "channels_last") != "channels_last":
        return kind
    if kind is stock.Dropout and layer.noise_shape is None:
        return ByteDropout
    if kind is stock.BatchNormalization and layer.trainable and not layer.renorm:
        return FusedBatchNorm if layer.input_spec.ndim == 4 and layer.axis in (-1, 3) else kind
    if kind is stock.Conv2D and not tf.config.list_physical_devices("GPU"):
        return QuickConv
    return WindowMaxPool if kind is stock.GlobalMaxPooling2D else kind


def find(network: keras.Model, kind: type) -> list[Any]:
    """The layers of one kind, those of nested models included."""
    found = []
    for layer in network.layers:
        if isinstance(layer, keras.Model):
            found += find(layer, kind)
        elif isinstance(layer, kind):
            found.append(layer)
    return found
