"""What a released version stored must open in every later one. Never regenerate tests/stored."""

from pathlib import Path

import mlflow
import numpy as np
import pytest

from cifarlab.evaluation.summary import summarize
from cifarlab.inference.classifier import Classifier
from cifarlab.runs.results import Result
from cifarlab.tracking.runs import sync
from cifarlab.tracking.store import Store

pytestmark = pytest.mark.usefixtures("tensorflow")


@pytest.mark.parametrize(
    "root", sorted(Path(__file__).with_name("stored").iterdir()), ids=lambda p: p.name
)
def test_a_stored_run_predicts_summarizes_and_syncs(root, digits, tmp_path, monkeypatch):
    result, test = Result.read(root, "fast-0"), digits.split("test")
    found = Classifier(result.model_file).probabilities(digits.pixels(test.images))
    assert np.allclose(found, result.test_probabilities(), atol=1e-3)
    right = np.mean(found.argmax(axis=1) == test.labels)
    assert summarize([result], test.labels)["fast"]["test_accuracy"] == pytest.approx(
        right, abs=0.01
    )

    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    try:
        assert sync(Store(), [result]) == ["fast-0"]
    finally:
        mlflow.set_tracking_uri(None)
