import numpy as np
import pytest
from PIL import Image, ImageFilter

from cifarlab.audit.labels import true_class_odds
from cifarlab.audit.pictures import oddness, poorness, spread_and_sharpness
from cifarlab.training.head import Axes

COUNT, CLASSES = 600, 6
TRUTH = np.arange(COUNT) % CLASSES
FOLD = np.arange(COUNT) // 100 - 1  # The first hundred are test images.


def features(seed=0):
    rng = np.random.default_rng(seed)
    return (rng.normal(size=(COUNT, 40)) + rng.normal(size=(CLASSES, 40))[TRUTH]).astype("f")


def odds(labels):
    counts = np.column_stack([(FOLD >= 0) & (fold != FOLD) for fold in range(6)]).astype("f")
    axes = Axes(features(), np.arange(40), np.flatnonzero(FOLD >= 0))
    return true_class_odds([axes], labels, CLASSES, counts, FOLD)


@pytest.mark.parametrize("share", [0, 0.1])
def test_wrong_labels_are_found_and_right_ones_are_left_alone(share):
    wrong = np.random.default_rng(1).random(COUNT) < share
    assert (odds((TRUTH + wrong) % CLASSES).argmax(axis=1) != TRUTH).sum() <= 3


def test_test_labels_change_nothing_about_other_images():
    spoiled = np.where(FOLD < 0, 0, TRUTH)
    assert np.array_equal(odds(spoiled)[FOLD >= 0], odds(TRUTH)[FOLD >= 0])


def test_a_few_strays_of_one_kind_are_odd():
    found = features()
    found[:3] = np.random.default_rng(2).normal(size=40) + found[:3] / 9
    found[3:] += 2
    everything = np.arange(COUNT)
    assert np.flatnonzero(oddness(found, everything, everything) > 1).tolist() == [0, 1, 2]


def test_blank_and_blurred_pictures_are_poor_and_dim_ones_are_not():
    blocks = np.random.default_rng(0).integers(256, size=(9, 24, 24, 3), dtype=np.uint8)
    pixels = blocks.repeat(4, axis=1).repeat(4, axis=2)
    pixels[0], pixels[2] = (200, 10, 10), pixels[2] // 8
    pixels[1] = Image.fromarray(pixels[1]).filter(ImageFilter.GaussianBlur(4))
    assert np.flatnonzero(poorness(*spread_and_sharpness(pixels).T) > 1).tolist() == [0, 1]
