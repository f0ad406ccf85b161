import numpy as np
import pytest
from helpers import job_with
from hypothesis import given
from hypothesis import strategies as st
from keras.src.legacy.preprocessing import image as legacy
from scipy import ndimage

from cifarlab.base.backend import tf
from cifarlab.training import augment

pytestmark = pytest.mark.usefixtures("tensorflow")

NOISE = np.random.default_rng(0).random((8, 32, 32, 3), np.float32)
SMOOTH = ndimage.gaussian_filter(NOISE, (0, 2, 2, 0)) * 10


def settings(**values):
    return job_with({f"augment.{key}": value for key, value in values.items()}).augment


def applied(chosen, epoch=0, images=NOISE):
    draws = augment.draw(chosen, 8, 32, 0, epoch)
    return [t.numpy() for t in augment.apply(chosen, tf.constant(images), tf.eye(8), draws)]


@given(
    st.floats(-40, 40),
    st.tuples(st.floats(-4, 4), st.floats(-4, 4)),
    st.floats(-20, 20),
    st.tuples(st.floats(0.8, 1.2), st.floats(0.8, 1.2)),
)
def test_geometry_means_what_it_means_in_image_data_generator(rotation, shift, shear, zoom):
    generator = legacy.ImageDataGenerator(fill_mode="nearest")
    values = {"theta": rotation, "shear": shear, "tx": shift[0], "ty": shift[1]}
    expected = generator.apply_transform(SMOOTH[0], values | {"zx": zoom[0], "zy": zoom[1]})
    warp = augment.warp(32, *(np.array([value]) for value in (rotation, shift, shear, zoom)))
    chosen = settings(fill_mode="nearest", interpolation="bilinear")
    found, _ = augment.apply(chosen, tf.constant(SMOOTH[:1]), None, {"warp": warp.astype("f4")})
    assert np.abs(found[0] - expected).max() < 1e-3


@pytest.mark.parametrize("key", ["shift", "rotation", "shear", "zoom", "cutout", "mixup", "flip"])
def test_draws_differ_between_epochs_and_repeat_between_runs(key):
    chosen = settings(**{key: {"zoom": 0.3, "flip": True}.get(key, 10)})
    assert np.array_equal(applied(chosen)[0], applied(chosen)[0])
    assert not np.array_equal(applied(chosen)[0], applied(chosen, epoch=1)[0])


def test_a_shift_below_one_is_a_share_of_the_side():
    shifts = augment.draw(settings(shift=0.1, interpolation="bilinear"), 5000, 40, 0, 0)["warp"]
    assert np.abs(shifts[:, [2, 5]]).max() == pytest.approx(4, abs=0.01)


def test_mixup_blends_labels_as_it_blends_images():
    images, targets = applied(settings(mixup=1))
    assert np.allclose(images, np.tensordot(targets, NOISE, 1), atol=1e-6)


def test_cutout_blanks_a_square():
    blanked = (applied(settings(cutout=8))[0] == 0).all(axis=3).sum(axis=(1, 2))
    assert blanked.max() == 64
    assert blanked.min() >= 16


def test_a_crop_stays_inside_the_image_and_keeps_enough_of_it():
    warps = augment.draw(settings(crop=0.5), 500, 32, 0, 0)["warp"][:, :6].reshape(-1, 2, 3)
    corners = warps @ [[-0.5, 31.5], [-0.5, 31.5], [1, 1]]
    assert -0.501 < corners.min() < 0 and 31 < corners.max() < 31.501
    areas = np.diff(corners).prod(axis=1) / 32**2
    assert 0.499 < areas.min() < 0.52 and areas.max() > 0.95


def test_a_vertical_flip_turns_some_images_over():
    found, _ = applied(settings(flip_vertical=True))
    turned = (found == NOISE[:, ::-1]).all(axis=(1, 2, 3))
    assert 0 < turned.sum() < 8
    assert np.array_equal(found[~turned], NOISE[~turned])


def test_colour_jitter_changes_tones_and_leaves_grey_grey():
    grey = NOISE[..., :1].repeat(3, axis=3)
    found, _ = applied(settings(colour=0.3), images=grey)
    assert np.ptp(found, axis=3).max() < 1e-5
    assert 0.05 < np.abs(found.std(axis=(1, 2, 3)) / grey.std(axis=(1, 2, 3)) - 1).max() <= 0.3
