import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from cifarlab.evaluation.metrics import score


@pytest.mark.filterwarnings("ignore:y_pred contains", "ignore:A single label")
@given(st.integers(0, 1000), st.integers(2, 12), st.integers(1, 60))
def test_scores_agree_with_scikit_learn(seed, classes, images):
    rng = np.random.default_rng(seed)
    given, labels = rng.dirichlet(np.ones(classes), images), rng.integers(classes, size=images)
    found, predicted, every = (
        score(given, labels, labels < 0).model_dump(mode="json"),
        given.argmax(axis=1),
        range(classes),
    )
    table = metrics.precision_recall_fscore_support(
        labels, predicted, labels=every, average=None, zero_division=0
    )
    assert np.allclose([found[name] for name in ("precision", "recall", "f1", "support")], table)
    assert found["test_loss"] == pytest.approx(metrics.log_loss(labels, given, labels=every))
    assert found["balanced_accuracy"] == pytest.approx(
        metrics.balanced_accuracy_score(labels, predicted)
    )
    matrix = metrics.confusion_matrix(labels, predicted, labels=every)
    assert found["confusion"] == [[*cell, matrix[*cell]] for cell in np.argwhere(matrix)]


def test_calibration_and_the_accuracy_of_sure_images():
    given = np.array([[0.95, 0.05]] * 4 + [[0.25, 0.75]] * 4)
    found = score(given, np.array([0, 0, 1, 1, 1, 1, 1, 0]), unsure=np.arange(8) >= 6)
    assert found.calibration_error == pytest.approx(0.45 / 2)
    assert (found.unsure_share, found.sure_accuracy) == (2 / 8, 4 / 6)
