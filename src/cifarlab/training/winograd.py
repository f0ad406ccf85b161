"""3x3 convolutions in a quarter of the multiplications (Lavin and Gray, arXiv 1509.09308).

Toom-Cook finds m outputs of a 3-tap filter from m + 2 products. Here each of its transforms is one
stock matrix product, on maps that are laid out as [height, width, batch, channels].
"""

import math

import numpy as np

from cifarlab.base.backend import tf

# For each size of tile. These keep every transform exact in bfloat16. Were they rounded,
# training would learn the rounding, and the stock copy would score worse.
POINTS = {2: (0, 1, -1), 3: (0, 1, -1, 2), 4: (0, 1, -1, 0.5, -2)}
DENOMINATOR = 15  # Of the kernel's transform, along one axis. It is divided out in float32.


def convolve(images: tf.Tensor, kernel: tf.Tensor, edge: int) -> tf.Tensor:
    """As `Conv2D`, after `edge` zeros on each side. Give it the kernel in float32."""
    _, height, width, channels = images.shape
    filters, dtype = kernel.shape[-1], images.dtype
    into, taps, back = map(np.kron, transforms(height, edge), transforms(width, edge), strict=True)
    points, tiles, pixels = into.shape

    kernels = tf.cast(tf.reshape(kernel, [9, -1]) * DENOMINATOR**-2, dtype)
    kernels = tf.reshape(tf.constant(taps[:, 0], dtype) @ kernels, [points, channels, filters])
    maps = tf.reshape(tf.transpose(images, [1, 2, 0, 3]), [pixels, -1])
    maps = tf.constant(into.reshape(points * tiles, -1), dtype) @ maps
    maps = tf.reshape(maps, [points, -1, channels]) @ kernels
    maps = tf.reshape(maps, [points * tiles, -1])
    maps = tf.constant(back.reshape(points * tiles, -1).T, dtype) @ maps
    maps = tf.reshape(maps, [height + 2 * edge - 2, width + 2 * edge - 2, -1, filters])
    return tf.transpose(maps, [2, 0, 1, 3])


def transforms(inputs: int, edge: int) -> tuple[np.ndarray, ...]:
    """Along one axis, what [point, tile] takes from each pixel and tap, and gives each output."""
    outputs = inputs + 2 * edge - 2
    tile = min(POINTS, key=lambda size: math.ceil(outputs / size) * (size + 2))
    points, starts = np.array(POINTS[tile], float), range(0, outputs, tile)

    def powers(count: int) -> np.ndarray:  # The last point is infinity.
        return np.vstack([np.vander(points, count, increasing=True), np.eye(count)[-1]])

    others = [np.delete(points, i) for i in range(len(points))]
    spread = np.array([*(np.append(np.poly(o)[::-1], 0) for o in others), np.poly(points)[::-1]])
    divisors = [*(np.prod(point - o) for point, o in zip(points, others, strict=True)), 1]
    into = np.stack([spread @ np.eye(tile + 2, inputs, s - edge) for s in starts], axis=1)
    back = np.stack([powers(tile) @ np.eye(tile, outputs, s) for s in starts], axis=1)
    return into, (powers(3) * DENOMINATOR / np.array(divisors)[:, None])[:, None], back
