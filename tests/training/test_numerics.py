"""The optimizer, the stand-ins and a whole step, against plain references."""

import numpy as np
import pytest
from helpers import job_with

from cifarlab.base.backend import keras, tf
from cifarlab.training.layers import ByteDropout, quick_copy
from cifarlab.training.optimizers import build_optimizer, orthogonalize
from cifarlab.training.trainer import Trainer

pytestmark = pytest.mark.usefixtures("tensorflow")

RATE = 0.05
PLAIN = {"train.learning_rate": RATE, "train.schedule": "constant", "train.precision": "float32"}
PLAIN["train.optimizer"] = "muon"


def plain_orthogonalize(matrix):
    """Newton-Schulz is a polynomial in the singular values."""
    left, values, right = np.linalg.svd(matrix / np.linalg.norm(matrix), full_matrices=False)
    for _ in range(3):
        values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
    return left * values @ right


@pytest.mark.parametrize("shape", [(216, 32), (27, 64), (16, 16)])
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-4), ("bfloat16", 0.05)])
def test_orthogonalize_moves_only_the_singular_values(shape, dtype, tolerance):
    matrix = np.random.default_rng(0).normal(size=shape) * np.geomspace(1e-4, 1e-3, shape[1])
    expected = plain_orthogonalize(matrix)
    found = orthogonalize(tf.constant(matrix, tf.float32), dtype)
    assert np.linalg.norm(found - expected) < tolerance * np.linalg.norm(expected)


def after_steps(start, gradients, loaded=False):
    variable = keras.Variable(start, dtype="float32")
    optimizer = build_optimizer(job_with(PLAIN).train, len(gradients), loaded=loaded)
    for gradient in gradients:
        optimizer.apply([tf.constant(gradient, tf.float32)], [variable])
    return variable.numpy()


@pytest.mark.parametrize("loaded", [False, True])
@pytest.mark.parametrize("shape", [(3, 3, 4, 8), (1, 1, 4, 16)])
def test_muon_steps_on_a_kernel(shape, loaded):
    start, *gradients = 5 * np.random.default_rng(0).normal(size=(4, *shape))
    kernel, velocity = start, 0
    for gradient in gradients:
        velocity = 0.6 * velocity + gradient
        step = RATE * plain_orthogonalize((gradient + 0.6 * velocity).reshape(-1, shape[-1]))
        norm = np.linalg.norm(kernel) / np.sqrt(shape[-1])
        kernel = (kernel / norm - step.reshape(shape)) * (norm if loaded else 1)
    np.testing.assert_allclose(after_steps(start, gradients, loaded), kernel, atol=1e-4)


def test_a_kernel_of_zeros_can_learn():
    gradient = np.random.default_rng(0).normal(size=(3, 3, 2, 4))
    assert np.sum(after_steps(0 * gradient, [gradient]) * gradient) < 0


@pytest.mark.parametrize(("shape", "share"), [((6,), 0.15), ((100, 3), 0.05), ((1, 25, 2), 0.1)])
def test_muon_leaves_other_weights_to_adam(shape, share):
    start, *gradients = np.random.default_rng(0).normal(size=(4, *shape))
    weight, mean, square = start, 0, 0
    for step, gradient in enumerate(gradients, 1):
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        unbiased = mean / (1 - 0.9**step) / np.sqrt(square / (1 - 0.99**step))
        weight = weight - RATE * share * unbiased
    np.testing.assert_allclose(after_steps(start, gradients), weight, atol=1e-5)


def test_byte_dropout_drops_its_share_and_keeps_the_mean():
    ones, layer = tf.ones((199, 501)), ByteDropout(0.25, seed=0)
    with tf.GradientTape() as tape:
        tape.watch(ones)
        outputs = layer(ones, training=True)
    np.testing.assert_allclose(np.unique(outputs), [0, 4 / 3])
    assert np.mean(outputs) == pytest.approx(1, abs=0.01)
    assert np.array_equal(tape.gradient(outputs, ones), outputs)
    assert np.array_equal(layer(ones), ones)


@pytest.mark.parametrize("replicas", [1, 2])
def test_a_step_is_that_of_stock_layers(replicas):
    keras.utils.set_random_seed(0)
    stock, rng = keras.layers, np.random.default_rng(0)
    layers = [stock.Conv2D(64, 3, kernel_regularizer="l2"), stock.BatchNormalization(epsilon=0.1)]
    layers += [stock.Conv2D(64, 3, padding="same"), stock.GlobalMaxPooling2D(), stock.Dense(3)]
    network = keras.Sequential([keras.Input((8, 8, 3)), *layers])
    images, labels = rng.normal(1, 2, (8, 8, 8, 3)).astype("float32"), rng.integers(3, size=8)
    job = job_with(PLAIN | {"train.batch_size": 8, "train.replicas": replicas})
    trainer = Trainer(quick_copy(network, "float32"), job, labels)
    trainer.compile(keras.optimizers.SGD(1.0), jit_compile=False)
    batch = {"images": images, "labels": labels, "counts": np.ones(8, "float32")}
    trainer.train_step(tf.nest.map_structure(tf.constant, batch | {"seeds": np.int32(labels)}))

    smoothed = keras.losses.CategoricalCrossentropy(True, job.train.label_smoothing)
    with tf.GradientTape() as tape:
        logits = [network(part, training=True) for part in np.split(images, replicas)]
        loss = smoothed(np.eye(3)[labels], tf.concat(logits, 0)) + sum(network.losses)
    gradients = tape.gradient(loss, network.trainable_weights)
    pairs = zip(trainer.network.trainable_weights, network.trainable_weights, strict=True)
    for (after, before), gradient in zip(pairs, gradients, strict=True):
        np.testing.assert_allclose(before - after, gradient, atol=1e-4)

    maps, normalization = layers[0](images).numpy(), trainer.network.layers[1]
    variances = [part.var((0, 1, 2), ddof=1) for part in np.split(maps, replicas)]
    np.testing.assert_allclose(normalization.moving_mean, maps.mean((0, 1, 2)), atol=1e-5)
    np.testing.assert_allclose(normalization.moving_variance, np.mean(variances, 0), rtol=1e-4)
