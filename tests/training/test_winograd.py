"""Each way to a convolution, against `Conv2D`."""

import numpy as np
import pytest
from helpers import job_with

from cifarlab.base.backend import keras, tf
from cifarlab.training import convolution, device, winograd
from cifarlab.training.loop import train

pytestmark = pytest.mark.usefixtures("tensorflow")

SIDES = [(side, side) for side in range(1, 9)] + [(3, 8), (7, 4), (5, 6), (1, 7)]
SHAPES = [(*s, edge) for s in SIDES for edge in (0, 1) if min(s) + 2 * edge > 2]


def output_and_gradients(function, images, kernel):
    with tf.GradientTape() as tape:
        tape.watch([images, kernel])
        outputs = function(images, kernel)
    upstream = tf.cast(tf.random.stateless_normal(outputs.shape, (1, 2)), outputs.dtype)
    found = [outputs, *tape.gradient(outputs, [images, kernel], upstream)]
    return [tf.cast(values, tf.float32).numpy() for values in found]


@pytest.mark.parametrize("method", [winograd.convolve, convolution.convolve_small])
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("bfloat16", 0.03)])
def test_outputs_and_both_gradients_are_those_of_conv2d(method, dtype, tolerance):
    rng = np.random.default_rng(0)
    for height, width, edge in SHAPES:
        batch, channels, filters = rng.integers(1, 6), rng.integers(5, 40), rng.integers(5, 40)
        images = tf.constant(rng.normal(size=(batch, height, width, channels)), tf.float32)
        kernel = tf.constant(rng.normal(size=(3, 3, channels, filters)), tf.float32)
        stock = keras.layers.Conv2D(int(filters), 3, padding="same" if edge else "valid")
        expected = output_and_gradients(stock.convolution_op, images, kernel)
        found = output_and_gradients(
            lambda x, k, edge=edge: method(x, k, edge), tf.cast(images, dtype), kernel
        )
        for ours, theirs in zip(found, expected, strict=True):
            assert ours.shape == theirs.shape
            error = np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)
            assert error < tolerance, (height, width, edge)


def test_every_transform_is_exact_in_bfloat16():
    for height, width, edge in SHAPES:
        axes = winograd.transforms(height, edge), winograd.transforms(width, edge)
        for matrix in map(np.kron, *axes, strict=True):
            assert np.array_equal(matrix.astype("bfloat16").astype(float), matrix)


@pytest.mark.parametrize(
    ("side", "width", "dtype", "amx", "expected"),
    [
        (7, 64, "float32", True, winograd.convolve),
        (7, 32, "float32", False, None),
        (7, 64, "bfloat16", False, winograd.convolve),
        (7, 64, "bfloat16", True, convolution.convolve_small),
        (3, 256, "bfloat16", True, winograd.convolve),
        (15, 256, "bfloat16", False, None),
        (7, 256, "float16", False, None),
    ],
)
def test_winograd_is_kept_for_small_wide_maps(side, width, dtype, amx, expected, monkeypatch):
    monkeypatch.setattr(device, "has_amx", lambda: amx)
    assert convolution.method_for(tf.zeros((2, side, side, width), dtype), width) is expected


def test_the_stock_copy_scores_as_the_trained_one_did(digits, monkeypatch):
    monkeypatch.setattr(device, "has_amx", lambda: False)
    calls, original = [], winograd.convolve
    monkeypatch.setattr(winograd, "convolve", lambda *a: calls.append(1) or original(*a))
    wide = {"arch.fast.widths": [16, 64, 64], "arch.fast.depths": [1, 2, 2]}
    # In the machine's own precision: emulated bfloat16 cuts each product short, which adds up.
    trained = train(job_with(wide), digits)
    during, held_out = trained.history[trained.best_epoch - 1], digits.indices("val")
    assert calls
    assert during.val_accuracy > 0.9

    logits = trained.network(digits.normalized(held_out)).numpy()
    labels = digits.rows.label[held_out].astype(int)
    loss = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)
    assert np.mean(loss) == pytest.approx(during.val_loss, rel=0.02)
    hits = logits.argmax(1) == labels
    assert hits.mean() == pytest.approx(during.val_accuracy, abs=1.5 / len(hits))
