"""The reference augmentation against Keras's ImageDataGenerator, and its cost in training."""

import numpy as np
from keras.src.legacy.preprocessing.image import ImageDataGenerator

from benchmarks.common import dataset, quickest, recipe
from benchmarks.throughput import our_rate
from cifarlab.base.backend import tf
from cifarlab.params import flatten
from cifarlab.training import augment
from cifarlab.training.settings import AugmentSettings

BATCH, BATCHES = 128, 30


def main() -> None:
    values = recipe("reference-strided-augmented")["augment"]
    settings = AugmentSettings(**values)
    images = dataset(recipe("default")).normalized(np.arange(BATCH))
    flow = ImageDataGenerator(
        rotation_range=settings.rotation,
        width_shift_range=settings.shift,
        height_shift_range=settings.shift,
        shear_range=settings.shear,
        zoom_range=settings.zoom,
    ).flow(images, batch_size=BATCH)

    def ours(epoch: int) -> object:
        draws = augment.draw(settings, BATCH, 32, 0, epoch)
        return augment.apply(settings, tf.constant(images), None, draws)

    theirs = quickest(lambda: [next(flow) for _ in range(BATCHES)])
    print(f"{theirs / quickest(lambda: [ours(e) for e in range(BATCHES)]):.1f}x ImageDataGenerator")
    plain = our_rate("batchnorm", **{"augment.flip": False, "augment.shift": 0})
    cost = plain / our_rate("batchnorm", **flatten({"augment": values})) - 1
    print(f"{cost:+.1%} on a batchnorm epoch")


if __name__ == "__main__":
    main()
