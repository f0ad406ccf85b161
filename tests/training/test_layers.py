"""Whatever layers a user's architecture holds, it trains, and always to the same weights."""

import numpy as np
import pytest
from helpers import job_with

from cifarlab.base.backend import keras, tf
from cifarlab.training.layers import quick_copy
from cifarlab.training.optimizers import build_optimizer
from cifarlab.training.replica import ReplicaScope
from cifarlab.training.trainer import Trainer

pytestmark = pytest.mark.usefixtures("tensorflow")

layers, ops = keras.layers, keras.ops
IMAGES = np.random.default_rng(0).normal(size=(8, 8, 8, 3)).astype("float32")
LABELS = np.arange(8) % 2


def network_of(body):
    keras.utils.set_random_seed(0)
    images = keras.Input(IMAGES.shape[1:])
    return keras.Model(images, layers.Dense(2)(layers.Flatten()(body(images))))


def trainer_for(network, precision="float32"):
    job = job_with({"train.batch_size": 8, "train.precision": precision, "train.replicas": 2})
    settings = job.train.resolve(8, precision)
    trainer = Trainer(quick_copy(network, precision), job, LABELS)
    trainer.compile(build_optimizer(settings, 10), jit_compile=False)
    trainer.optimizer.build(trainer.network.trainable_weights)
    return trainer


def take_steps(trainer, steps):
    trainer.make_train_function()
    for step in steps:
        batch = {"images": IMAGES, "labels": LABELS, "counts": np.ones(8, "float32")}
        trainer.train_function([batch | {"seeds": np.arange(8, dtype="int32") + 8 * step}])


class Jitter(layers.Layer):
    def __init__(self, own_generator):
        super().__init__()
        self.generator = keras.random.SeedGenerator() if own_generator else None

    def call(self, x, training=False):
        return x + keras.random.normal(ops.shape(x), seed=self.generator) if training else x


RANDOM = [
    lambda: layers.RandomFlip(),
    lambda: layers.GaussianNoise(0.5),
    lambda: layers.SpatialDropout2D(0.5),
    lambda: layers.Dropout(0.5),
    lambda: Jitter(own_generator=True),
    lambda: Jitter(own_generator=False),
]


@pytest.mark.parametrize("make", RANDOM)
def test_a_random_layer_draws_from_the_seed_alone(make):
    network = quick_copy(network_of(make()), "float32")

    def two_calls(seed):
        with ReplicaScope(seed):
            return np.array([network(IMAGES, training=True) for _ in range(2)])

    first = two_calls(1)
    assert not np.array_equal(*first)
    assert not np.array_equal(first, two_calls(2))
    network(IMAGES, training=True)  # Moves the generator on.
    assert np.array_equal(first, two_calls(1))


def test_two_replicas_resume_exactly_with_random_and_stateful_layers():
    def body(x):
        for make in RANDOM:
            x = make()(x)
        return layers.BatchNormalization()(layers.Dense(4)(layers.Flatten()(x)))

    whole = trainer_for(network_of(body))
    take_steps(whole, range(2))
    halfway = [variable.numpy() for variable in (*whole.weights, *whole.optimizer.variables)]
    take_steps(whole, range(2, 6))
    resumed = trainer_for(network_of(body))
    for variable, value in zip(resumed.weights + resumed.optimizer.variables, halfway, strict=True):
        variable.assign(value)
    take_steps(resumed, range(2, 6))
    assert all(map(np.array_equal, whole.get_weights(), resumed.get_weights(), strict=True))
    assert whole.network.non_trainable_weights[0].numpy().all()


def own_layers(x):
    class Scale(layers.Layer):
        def __init__(self, start, /, *, unsaved):
            super().__init__()
            self.factor = self.add_weight(shape=(), initializer=keras.initializers.Constant(start))

        def call(self, x):
            return x * self.factor

    class Block(keras.Model):
        def __init__(self, width):
            super().__init__()
            self.parts = [layers.Conv2D(width, 3), layers.BatchNormalization(), layers.Dropout(0.1)]

        def call(self, x):
            for part in self.parts:
                x = part(x)
            return x

    x = layers.Conv2D(4, 3, activation=lambda v: v * 2, use_bias=False)(x)
    x = keras.Sequential([layers.Conv2D(4, 1), Scale(0.5, unsaved=object())])(x)
    shared = layers.Conv2D(4, 3, padding="same")
    x = keras.Sequential([shared])(shared(x)) + layers.Lambda(lambda v: tf.sin(v))(x)
    return Block(4)(x)


def transformer(x):
    x = layers.Reshape((16, 8))(layers.Conv2D(8, 2, strides=2)(x))
    x += layers.Embedding(16, 8)(ops.cast(x[:, :, 0] * 0, "int32") + np.arange(16, dtype="int32"))
    query, key, value = ops.split(layers.Dense(24)(layers.LayerNormalization()(x)), 3, axis=-1)
    x += ops.softmax(query @ ops.transpose(key, (0, 2, 1)) / 8**0.5) @ value
    return x + layers.MultiHeadAttention(2, 4, dropout=0.1)(x, x)


def partly_frozen(x):
    inner = keras.Sequential([layers.Conv2D(4, 3), layers.BatchNormalization()])
    x = inner(layers.Conv2D(4, 1)(x))
    inner.trainable = False
    last = layers.Conv2D(4, 3)
    x = layers.BatchNormalization()(last(x), training=False)
    last.bias.trainable = False
    return x


@pytest.mark.parametrize("body", [own_layers, transformer, partly_frozen])
def test_the_copy_computes_the_same_and_trains_what_is_not_frozen(body):
    network = network_of(body)
    before, expected = network.get_weights(), network(IMAGES)
    trainer = trainer_for(network, "bfloat16")
    np.testing.assert_allclose(tf.cast(trainer.network(IMAGES), "float32"), expected, atol=0.1)
    assert np.array_equal(network(IMAGES), expected)

    take_steps(trainer, range(2))
    network.set_weights(trainer.network.get_weights())
    for weight, start in zip(network.weights, before, strict=True):
        learns = weight.trainable or body is own_layers  # Whose statistics move as well.
        assert np.array_equal(weight, start) != learns, weight.path
