"""Augmentation: NumPy draws each image's random values, TensorFlow applies them to a batch."""

import numpy as np

from cifarlab.base.backend import tf
from cifarlab.training.settings import AugmentSettings

Draws = dict[str, np.ndarray]


def draw(settings: AugmentSettings, count: int, size: int, seed: int, epoch: int) -> Draws:
    """One row per training image. It depends on nothing else, so a resumed run repeats it."""
    rng = np.random.default_rng([seed, epoch, 1])

    def within(limit: float, *shape: int) -> np.ndarray:
        return rng.uniform(-limit, limit, (count, *shape))

    draws = {}
    if settings.shift or settings.rotation or settings.shear or settings.zoom or settings.crop:
        pixels = settings.shift * size if settings.shift < 1 else settings.shift
        if settings.interpolation == "nearest":  # Rounding would halve the odds of the extremes.
            shift = rng.integers(-round(pixels), round(pixels), (count, 2), endpoint=True)
        else:
            shift = within(pixels, 2)
        rotation, shear = within(settings.rotation), within(settings.shear)
        zoom = 1 + within(settings.zoom, 2)
        if settings.crop:  # A window inside the image, with sides from 3:4 to 4:3.
            area = 1 - rng.uniform(0, settings.crop, (count, 1))
            sides = np.minimum(1, np.sqrt(area * (4 / 3) ** (within(1, 1) * [1, -1])))
            zoom, shift = zoom * sides, shift + within(size / 2, 2) * (1 - sides)
        draws["warp"] = warp(size, rotation, shift, shear, zoom)
    if settings.flip:
        # Flipping each image on alternate epochs wastes none on a view that it has just had.
        draws["flip"] = (np.random.default_rng([seed, 0, 2]).integers(2, size=count) + epoch) % 2
    if settings.cutout:
        draws["cutout"] = rng.integers(size, size=(count, 2)) - settings.cutout // 2
    if settings.mixup:
        share = rng.beta(settings.mixup, settings.mixup, count)
        draws["mixup"] = np.maximum(share, 1 - share)
    if settings.flip_vertical:
        draws["flip_vertical"] = rng.integers(2, size=count)
    if settings.colour:
        draws["colour"] = within(settings.colour, 3)
    return {name: values.astype(np.float32) for name, values in draws.items()}


def warp(
    size: int, rotation: np.ndarray, shift: np.ndarray, shear: np.ndarray, zoom: np.ndarray
) -> np.ndarray:
    """Maps from output to input (x, y), composed as Keras's ImageDataGenerator composes them."""
    turn, lean = np.deg2rad(rotation), np.deg2rad(shear)
    rotate = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    slant = np.array([[np.ones_like(lean), -np.sin(lean)], [np.zeros_like(lean), np.cos(lean)]])
    linear = np.einsum("ijn,jkn,nk->nik", rotate, slant, zoom)
    centre = (size - 1) / 2
    offset = np.einsum("ijn,nj->ni", rotate, shift) + centre * (1 - linear.sum(axis=2))
    affine = np.concatenate([linear, offset[:, :, None]], axis=2).reshape(-1, 6)
    return np.pad(affine, [(0, 0), (0, 2)])


def apply(
    settings: AugmentSettings, images: tf.Tensor, targets: tf.Tensor, draws: Draws
) -> tuple[tf.Tensor, tf.Tensor]:
    size = images.shape[1]
    if "warp" in draws:
        images = tf.raw_ops.ImageProjectiveTransformV3(
            images=images,
            transforms=draws["warp"],
            output_shape=[size, size],
            fill_value=0.0,
            interpolation=settings.interpolation.upper(),
            fill_mode=settings.fill_mode.upper(),
        )
    for name, axis in (("flip", 2), ("flip_vertical", 1)):
        if name in draws:
            turned = tf.reverse(images, [axis])
            images = tf.raw_ops.Select(condition=draws[name] > 0, x=turned, y=images)
    if "colour" in draws:
        images = _jitter(images, *tf.unstack(draws["colour"][:, None, None, None], axis=4))
    if "cutout" in draws:
        distance = tf.range(size, dtype=tf.float32) - draws["cutout"][:, :, None]
        inside = tf.cast((distance >= 0) & (distance < settings.cutout), tf.float32)
        images *= 1 - inside[:, 0, :, None, None] * inside[:, 1, None, :, None]
    if "mixup" in draws:
        images += (1 - draws["mixup"][:, None, None, None]) * (tf.roll(images, 1, 0) - images)
        targets += (1 - draws["mixup"][:, None]) * (tf.roll(targets, 1, 0) - targets)
    return images, targets


def _jitter(
    images: tf.Tensor, brightness: tf.Tensor, contrast: tf.Tensor, saturation: tf.Tensor
) -> tf.Tensor:
    """In units of each image's own spread, so that the normalization plays no part."""
    mean, variance = tf.nn.moments(images, [1, 2, 3], keepdims=True)
    images += saturation * (images - tf.reduce_mean(images, axis=3, keepdims=True))
    return images + contrast * (images - mean) + 2 * brightness * tf.sqrt(variance)


def preview(settings: AugmentSettings, images: np.ndarray, epochs: int = 7) -> np.ndarray:
    """A row per image: the image itself, then as successive epochs see it."""
    count, size = images.shape[:2]
    views = [
        apply(
            settings, tf.constant(images), tf.zeros((count, 1)), draw(settings, count, size, 0, e)
        )
        for e in range(epochs)
    ]
    return np.stack([images, *(view for view, _ in views)], axis=1)
