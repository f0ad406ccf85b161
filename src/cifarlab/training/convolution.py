"""The quickest way to each convolution on a CPU.

The rules come from timings made beforehand, since a timing made now could change the weights.
"""

from collections.abc import Callable
from typing import Any

from cifarlab.base.backend import keras, tf
from cifarlab.training import device, winograd

Method = Callable[[tf.Tensor, tf.Tensor, int], tf.Tensor]

SMALL_SIDE = 8  # Beyond this, Winograd's transforms cost more than they save.
# The least channels times filters at which Winograd pays. AMX leaves it less to save.
WIDE, WIDE_WITH_AMX = 64 * 64, 256 * 256


class QuickConv(keras.layers.Conv2D):
    def add_weight(self, **options: Any) -> keras.Variable:
        """The kernel stays in float32 until a method wants it otherwise."""
        return super().add_weight(**options, autocast=options["name"] != "kernel")

    def convolution_op(self, inputs: tf.Tensor, kernel: keras.Variable) -> tf.Tensor:
        plain = (self.kernel_size, self.strides, self.dilation_rate) == ((3, 3), (1, 1), (1, 1))
        if plain and self.groups == 1 and (method := method_for(inputs, self.filters)):
            return method(inputs, tf.convert_to_tensor(kernel), int(self.padding == "same"))
        return super().convolution_op(inputs, tf.cast(kernel, inputs.dtype))


def method_for(images: tf.Tensor, filters: int) -> Method | None:
    """For a 3x3 kernel. None where nothing beats the stock convolution."""
    _, height, width, channels = images.shape
    if None in (height, width) or max(height, width) > SMALL_SIDE or images.dtype == tf.float16:
        return None
    bfloat16 = images.dtype == tf.bfloat16
    if channels * filters >= (WIDE_WITH_AMX if bfloat16 and device.has_amx() else WIDE):
        return winograd.convolve
    return convolve_small if bfloat16 else None


def convolve_small(images: tf.Tensor, kernel: tf.Tensor, edge: int) -> tf.Tensor:
    """On small maps the kernel's gradient is found sooner as a forward convolution."""
    padding = "SAME" if edge else "VALID"

    @tf.custom_gradient
    def convolve(x: tf.Tensor, weights: tf.Tensor) -> tuple[tf.Tensor, Any]:
        def gradients(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            # The batch becomes the channels to sum over, and the gradient is the filter.
            volume = tf.pad(tf.transpose(x, [1, 2, 3, 0]), [[edge, edge]] * 2 + [[0, 0]] * 2)
            window = tf.transpose(upstream, [1, 2, 0, 3])[:, :, None]
            return (
                tf.compat.v1.nn.conv2d_backprop_input(
                    tf.shape(x), weights, upstream, [1] * 4, padding
                ),
                tf.nn.conv3d(volume[None], window, [1] * 5, "VALID")[0],
            )

        return tf.nn.conv2d(x, weights, 1, padding), gradients

    return convolve(images, tf.cast(kernel, images.dtype))
