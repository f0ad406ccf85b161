"""Which images each epoch sees, and the prefetched input that brings them."""

import math
from collections.abc import Iterator

import numpy as np

from cifarlab.base.backend import tf
from cifarlab.data.dataset import Dataset
from cifarlab.training.settings import TrainSettings

EASY_FLOOR = 0.05


def images_per_epoch(settings: TrainSettings, count: int, epoch: int) -> int:
    """Nothing is known to be easy in the first epoch. Only whole batches are used."""
    kept = count * (1 - settings.skip_easy) if epoch else count
    batch = int(settings.batch_size)
    return max(1, int(kept * min(1, settings.epochs - epoch) / batch)) * batch


def plan(settings: TrainSettings, count: int) -> list[int]:
    """The number of steps in each epoch."""
    epochs = range(math.ceil(settings.epochs))
    return [images_per_epoch(settings, count, e) // int(settings.batch_size) for e in epochs]


def epoch_order(settings: TrainSettings, losses: np.ndarray, seed: int, epoch: int) -> np.ndarray:
    """A shuffle that leaves out images whose last loss was low, when `skip_easy` asks for it."""
    rng = np.random.default_rng([seed, epoch, 0])
    count = len(losses)
    rows = np.arange(count)
    if settings.skip_easy and epoch:
        # A weighted draw without replacement, so that even the easiest images come round again.
        keys = rng.exponential(size=count) / (losses + EASY_FLOOR)
        kept = max(int(settings.batch_size), math.ceil(count * (1 - settings.skip_easy)))
        rows = np.argsort(keys)[:kept]
    return rng.permutation(rows)[: images_per_epoch(settings, count, epoch)]


def batches(
    data: Dataset, images: np.ndarray, order: np.ndarray, size: int, extra: dict[str, np.ndarray]
) -> tf.data.Dataset:
    """`order` holds positions in `images`, and `extra` has a value for each of those."""
    columns = {"labels": data.rows.label[images].astype(np.int32), **extra}

    def read() -> Iterator[dict[str, np.ndarray]]:
        for start in range(0, len(order), size):
            rows = order[start : start + size]
            # A short last batch is filled up with repeats, so that one graph serves all.
            filled = np.resize(rows, size)
            yield {name: column.take(filled, axis=0) for name, column in columns.items()} | {
                "images": data.normalized(images[filled]),
                "counts": (np.arange(size) < len(rows)).astype(np.float32),
            }

    signature = {name: tf.TensorSpec((size, *c.shape[1:]), c.dtype) for name, c in columns.items()}
    signature["images"] = tf.TensorSpec([size, data.size, data.size, 3])
    signature["counts"] = tf.TensorSpec([size])
    dataset = tf.data.Dataset.from_generator(read, output_signature=signature)
    steps = tf.data.experimental.assert_cardinality(math.ceil(len(order) / size))
    # The tuner sleeps ever longer between its rounds, and an epoch's end can wait for it to wake.
    options = tf.data.Options()
    options.autotune.enabled = False
    return dataset.apply(steps).prefetch(2).with_options(options)
