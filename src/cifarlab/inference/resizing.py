"""The decoder's resizing as graph operations, for exported models that take any size."""

from cifarlab.base.backend import tf


def to_square(image: tf.Tensor, size: int, fit: str) -> tf.Tensor:
    """From bytes of shape (height, width, 3) to a batch of one, within rounding of Pillow's."""
    shape = tf.cast(tf.shape(image), tf.float32)
    sides = shape[0], shape[1]
    planes = tf.transpose(tf.cast(image, tf.float32), (2, 0, 1))
    for side, other in (sides[::-1], sides):  # Across, then down, with rounding after each.
        taken = tf.minimum(side, other) if fit == "crop" else side
        filled = tf.round(size * side / tf.maximum(side, other)) if fit == "pad" else float(size)
        weights = _weights(side, taken, tf.maximum(filled, 1.0), size)
        flat = tf.matmul(tf.reshape(planes, (-1, tf.shape(planes)[2])), weights)
        resized = tf.reshape(tf.clip_by_value(tf.floor(flat + 0.5), 0.0, 255.0), (3, -1, size))
        planes = tf.transpose(resized, (0, 2, 1))
    return tf.reshape(tf.transpose(planes, (1, 2, 0)), (1, size, size, 3))


def _weights(side: tf.Tensor, taken: tf.Tensor, filled: tf.Tensor, size: int) -> tf.Tensor:
    """A (side, size) matrix that maps the middle `taken` pixels onto the middle `filled` ones.

    As with Pillow's `reducing_gap=3`, blocks of pixels are averaged before the bicubic filter.
    """
    scale, margin = taken / filled, (side - taken) / 2
    block = tf.maximum(tf.floor(scale / 3), 1.0)
    first = tf.where(block > 1, tf.maximum(tf.floor(margin - 1.5 * scale), 0.0), 0.0)
    source = tf.range(side)[:, None]
    start = first + tf.floor((source - first + 0.5) / block) * block
    members = tf.clip_by_value(side - first - start, 1.0, block)
    used = tf.cast((source >= first) & (source < side - first), tf.float32)

    target = tf.range(size, dtype=tf.float32) - tf.floor((size - filled) / 2)
    x = tf.abs(start + block / 2 - margin - (target + 0.5) * scale) / tf.maximum(scale, 1.0)
    near, far = (1.5 * x - 2.5) * x * x + 1, ((-0.5 * x + 2.5) * x - 4) * x + 2
    weights = tf.where(x < 1, near, far) * tf.cast(x < 2, tf.float32) * used / members
    inside = tf.cast((target >= 0) & (target < filled), tf.float32)
    return weights * inside / tf.maximum(tf.reduce_sum(weights, axis=0), 1e-6)
