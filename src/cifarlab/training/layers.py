"""Quicker stand-ins for stock layers. They hold the same weights, and are never saved.

Neither changes any state when called, which is what lets replicas run side by side.
"""

from typing import Any

from cifarlab.base.backend import keras, tf


class FusedBatchNorm(keras.layers.BatchNormalization):
    """One fused operation. It leaves the batch's statistics in `measured` for the trainer."""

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
        self.measured = tf.stack([mean, variance])
        return outputs


class ByteDropout(keras.layers.Layer):
    """Dropout from one random byte per value, so the rate is rounded to a 256th."""

    def __init__(self, rate: float, **options: Any) -> None:
        super().__init__(**options)
        self.threshold = min(255, round(rate * 256))
        self.seed = (0, 0)  # The trainer sets it for each call.

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        if not training or not self.threshold:
            return inputs
        count = tf.size(inputs)
        words = tf.random.stateless_uniform([count // 4 + 1], self.seed, None, None, tf.uint32)
        noise = tf.reshape(tf.reshape(tf.bitcast(words, tf.uint8), [-1])[:count], tf.shape(inputs))
        kept = tf.cast(noise >= self.threshold, inputs.dtype) * (256 / (256 - self.threshold))
        return inputs * kept


class SmallMapConv(keras.layers.Conv2D):
    """On small maps a CPU finds the kernel's gradient twice as fast as a forward convolution."""

    @staticmethod
    def suits(layer: keras.layers.Conv2D) -> bool:
        plain = (layer.kernel_size, layer.strides, layer.dilation_rate) == ((3, 3), (1, 1), (1, 1))
        small = layer.output.shape[1] <= 8 and layer.groups == 1
        return plain and small and not tf.config.list_physical_devices("GPU")

    def convolution_op(self, inputs: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
        padding, edge = self.padding.upper(), [int(self.padding == "same")] * 2

        @tf.custom_gradient
        def convolve(x: tf.Tensor, weights: tf.Tensor) -> tuple[tf.Tensor, Any]:
            def gradients(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
                # The batch becomes the channels to sum over, and the gradient is the filter.
                volume = tf.pad(tf.transpose(x, [1, 2, 3, 0]), [edge, edge, [0, 0], [0, 0]])
                window = tf.transpose(upstream, [1, 2, 0, 3])[:, :, None]
                return (
                    tf.compat.v1.nn.conv2d_backprop_input(
                        tf.shape(x), weights, upstream, [1] * 4, padding
                    ),
                    tf.nn.conv3d(volume[None], window, [1] * 5, "VALID")[0],
                )

            return tf.nn.conv2d(x, weights, 1, padding), gradients

        return convolve(inputs, tf.convert_to_tensor(kernel))


class WindowMaxPool(keras.layers.GlobalMaxPooling2D):
    """One window over the whole map. The gradient of the stock reduction is much slower."""

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        pooled = tf.nn.max_pool2d(inputs, inputs.shape[1:3].as_list(), 1, "VALID")
        return pooled if self.keepdims else tf.squeeze(pooled, [1, 2])


def quick_copy(network: keras.Model, precision: str) -> keras.Model:
    policy = "float32" if precision == "float32" else f"mixed_{precision}"

    def replace(layer: keras.Layer) -> keras.Layer:
        if not isinstance(layer, keras.Layer):  # A bare operation, such as `a + b`.
            return layer
        if isinstance(layer, keras.Model):
            return quick_copy(layer, precision)
        kind, config = type(layer), layer.get_config() | {"dtype": policy}
        if kind is keras.layers.Dropout and layer.noise_shape is None:
            return ByteDropout(layer.rate, name=layer.name, dtype=policy)
        if kind is keras.layers.BatchNormalization and len(layer.input.shape) == 4:
            kind = FusedBatchNorm if layer.trainable else kind
        if kind is keras.layers.Conv2D and precision == "bfloat16" and SmallMapConv.suits(layer):
            kind = SmallMapConv
        if kind is keras.layers.GlobalMaxPooling2D:
            kind = WindowMaxPool
        return kind.from_config(config)

    copy = keras.models.clone_model(network, clone_function=replace)
    copy.set_weights(network.get_weights())
    return copy


def find(network: keras.Model, kind: type) -> list[Any]:
    """The layers of one kind, those of nested models included."""
    found = []
    for layer in network.layers:
        if isinstance(layer, keras.Model):
            found += find(layer, kind)
        elif isinstance(layer, kind):
            found.append(layer)
    return found
