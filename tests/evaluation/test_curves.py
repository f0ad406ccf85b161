import numpy as np
import pytest

from cifarlab.evaluation.curves import diagnose
from cifarlab.runs.records import Epoch


def history(accuracy, loss, val_accuracy=None, val_loss=None, first=1):
    missing = [None] * len(loss)
    rows = zip(accuracy, loss, val_accuracy or missing, val_loss or missing, strict=True)
    return [
        Epoch(epoch=n, accuracy=a, loss=b, val_accuracy=c, val_loss=d, seconds=1)
        for n, (a, b, c, d) in enumerate(rows, first)
    ]


LEARNS = [0.6, 0.8, 0.9, 0.92], [1.2, 0.6, 0.3, 0.25]
BY_HEART = [0.6, 0.9, 0.99, 1.0], [1.2, 0.3, 0.05, 0.01]
FLAT = [0.1, 0.1, 0.1, 0.11], [2.31, 2.3, 2.3, 2.3]


@pytest.mark.parametrize(
    ("kind", "rows"),
    [
        ("improving", history(*LEARNS, [0.6, 0.7, 0.8, 0.88], [1.2, 0.9, 0.6, 0.4])),
        ("level", history(*LEARNS, [0.6, 0.88, 0.89, 0.89], [1.2, 0.41, 0.4, 0.399])),
        ("level", history(*LEARNS, [0.6, 0.89, 0.8, 0.89], [1.2, 0.4, 0.7, 0.4])),
        ("level", history(*BY_HEART, [0.9, 1, 1, 1], [0.4, 0.2, 0.1, 0.05])),
        ("overfitted", history(*LEARNS, [0.6, 0.88, 0.87, 0.86], [1.2, 0.4, 0.5, 0.6])),
        # A decaying rate often makes the last validation loss the lowest, however wide the gap.
        ("overfitted", history(*BY_HEART, [0.5, 0.6, 0.6, 0.62], [1.5, 1.3, 1.3, 1.2])),
        ("overfitted", history(*BY_HEART, [0.1, 0.1, 0.1, 0.1], [2.3, 3, 4, 5])),
        ("stuck", history(*FLAT, [0.1, 0.09, 0.11, 0.1], [2.6, 2.5, 2.4, 2.3])),
        ("stuck", history(*FLAT)),
        ("unstable", history([0.5, 0.7, 0.1], [1.4, 0.8, 2.3], [0.5, 0.7, 0.1], [1.4, 0.9, 2.3])),
        ("unknown", history(*LEARNS)),
        ("unknown", history(*LEARNS, [None] * 3 + [0.9], [None] * 3 + [0.3])),
        ("frozen", history([1.0], [0.01], [0.85], [0.4], first=0)),
        ("frozen", history(*LEARNS, [0.9, 0.8, 0.85, 0.9], [0.3, 0.6, 0.5, 0.3], first=0)),
        ("improving", history(*LEARNS, [0.8, 0.8, 0.85, 0.9], [0.3, 0.6, 0.5, 0.4], first=0)),
    ],
)
def test_each_kind_of_history(kind, rows):
    assert diagnose(rows, 0.1, 1000).kind == kind


def test_chance_is_the_largest_class_and_few_images_prove_no_gap():
    guesses = history([0.9] * 3, [0.5, 0.4, 0.33], [0.9] * 3, [0.5, 0.4, 0.33])
    assert [diagnose(guesses, chance, 500).kind for chance in (0.9, 0.5)] == ["stuck", "improving"]
    gap = history(*BY_HEART, [0.7, 0.8, 0.8, 0.85], [0.6, 0.5, 0.5, 0.5])
    assert [diagnose(gap, 0.5, images).kind for images in (2000, 13)] == ["overfitted", "level"]


def test_noise_around_chance_is_never_progress():
    rng = np.random.default_rng(0)
    for _ in range(100):
        accuracy, loss = 0.1 + rng.normal(0, 0.005, (2, 8)), 2.3 + rng.normal(0, 0.05, (2, 8))
        rows = history(accuracy[0], loss[0], list(accuracy[1]), list(loss[1]))
        assert diagnose(rows, 0.1, 3600).kind == "stuck"
