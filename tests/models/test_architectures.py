import numpy as np
import pytest
from helpers import DEFAULTS

from cifarlab.base.backend import keras, tf
from cifarlab.models import available, backbone_of, build_network
from cifarlab.training.layers import quick_copy

pytestmark = pytest.mark.usefixtures("tensorflow")

PARAMETERS = {
    "basic": 122_570,
    "strided": 181_162,
    "deeper": 315_722,
    "two_block": 591_274,
    "vgg": 1_341_226,
    "batchnorm": 421_802,
    "resnet20": 274_042,
}


def build(name, size=32, classes=10):
    keras.utils.set_random_seed(0)
    return build_network(name, DEFAULTS["arch"][name], size, classes)


@pytest.mark.parametrize("name", PARAMETERS)
def test_parameter_counts_match_the_references(name):
    assert build(name).count_params() == PARAMETERS[name]


@pytest.mark.parametrize("name", [name for name in available() if not backbone_of(name)])
@pytest.mark.parametrize(("size", "classes"), [(32, 2), (75, 100)])
def test_every_weight_learns_and_the_quick_copy_agrees(name, size, classes):
    network = build(name, size, classes)
    quick = quick_copy(network, "float32")
    images = np.random.default_rng(0).normal(size=(4, size, size, 3)).astype(np.float32)
    assert network(images).shape == (4, classes)
    assert np.allclose(quick(images), network(images), rtol=1e-3, atol=1e-4)
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(quick(images, training=True) ** 2)
    for gradient in tape.gradient(loss, quick.trainable_weights):
        assert 0 < np.abs(gradient).max() < np.inf


def test_fast_grows_deeper_with_the_image():
    small, large = build("fast"), build("fast", 224)
    assert len(large.layers) > len(small.layers)
    assert large.layers[-2].input.shape[1] < 8
