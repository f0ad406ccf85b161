"""What a released version stored must open in every later one. Never regenerate tests/stored."""

from pathlib import Path

import mlflow
import numpy as np
import pytest

from cifarlab.base.files import read_json
from cifarlab.evaluation.summary import summarize
from cifarlab.inference.classifier import Classifier
from cifarlab.params import flatten
from cifarlab.runs.results import Result
from cifarlab.runtime.loading import load_keras
from cifarlab.tracking.runs import sync
from cifarlab.tracking.store import Store

pytestmark = [
    pytest.mark.usefixtures("tensorflow"),
    pytest.mark.parametrize(
        "root", sorted(Path(__file__).with_name("stored").iterdir()), ids=lambda p: p.name
    ),
]


def test_no_stored_field_is_lost(root):
    result = Result.read(root, "fast-0")
    for record, path in [
        (result.training, "models/fast-0/training.json"),
        (result.scores, "evaluations/fast-0/evaluation.json"),
    ]:
        stored, opened = flatten(read_json(root / path)), flatten(record.model_dump(mode="json"))
        assert {key: opened[key] for key in stored} == stored


def test_a_stored_run_predicts_summarizes_and_syncs(root, digits, tmp_path, monkeypatch):
    result, test = Result.read(root, "fast-0"), digits.indices("test")
    pixels, labels = digits.pixels(test), digits.rows.label[test]
    found = Classifier(result.model_file).probabilities(pixels)
    assert np.allclose(found, result.test_probabilities(), atol=1e-3)
    assert np.allclose(load_keras(result.model_file)(pixels), found, atol=1e-3)
    right = np.mean(found.argmax(axis=1) == labels)
    assert summarize([result], labels)["fast"].test_accuracy == pytest.approx(right, abs=0.01)

    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    try:
        assert sync(Store(), [result]) == ["fast-0"]
    finally:
        mlflow.set_tracking_uri(None)
