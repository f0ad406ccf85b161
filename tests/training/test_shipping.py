import subprocess
import sys

import numpy as np
import pytest
from helpers import job_with

from cifarlab.evaluation.calibration import softmax
from cifarlab.runs.records import Provenance
from cifarlab.training import shipping
from cifarlab.training.attempt import attempt
from cifarlab.training.network import initial_network

pytestmark = pytest.mark.usefixtures("tensorflow")


def test_plain_keras_loads_the_model_with_its_views(digits, tmp_path):
    network, _ = initial_network(job_with(), digits, digits.indices("train"))
    model = shipping.shipped_model(network, digits, "flip_shift", 0.5)
    shipping.save(network, digits, "flip_shift", 0.5, tmp_path / "model.keras")
    pixels = digits.pixels(digits.indices("test")[:4])
    np.save(tmp_path / "in.npy", np.concatenate([pixels, pixels[:, :, ::-1]]))
    script = """
import sys; sys.modules["cifarlab"] = None
import keras, numpy
numpy.save("out.npy", keras.saving.load_model("model.keras")(numpy.load("in.npy")))
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)
    found = np.load(tmp_path / "out.npy")
    assert np.allclose(found[:4], model(pixels), atol=1e-6)
    graph = shipping.runnable(network, digits, "flip_shift", lasting=True)
    assert np.allclose(found[:4], softmax(graph(pixels)["logits"] / 0.5), atol=1e-4)
    assert np.allclose(found.sum(axis=1), 1, atol=1e-5)


def test_a_mirrored_image_gets_the_same_answer_only_with_flip(digits):
    network, _ = initial_network(job_with(model="basic"), digits, digits.indices("train"))
    pixels = digits.pixels(digits.indices("test")[:4])
    for views, same in (("none", False), ("flip", True)):
        model = shipping.shipped_model(network, digits, views)
        assert np.allclose(model(pixels), model(pixels[:, :, ::-1]), atol=1e-6) == same


def test_a_checkpoint_serves_only_its_own_job_and_keeps_its_threads(digits, tmp_path, monkeypatch):
    def interrupted(job, code="same"):
        source = Provenance(commit=None, uncommitted_code=False, experiment=None, code=code)
        with pytest.raises(KeyboardInterrupt), attempt(job, digits, tmp_path, source) as current:
            raise KeyboardInterrupt
        return current.start.key, current.start.threads

    monkeypatch.setenv("CIFARLAB_THREADS", "2")
    first = interrupted(job_with())
    assert interrupted(job_with({"train.epochs": 3})) != first
    assert interrupted(job_with(), "other") != first
    with monkeypatch.context() as patch:
        patch.setattr(digits, "info", digits.info.model_copy(update={"digest": "other"}))
        assert interrupted(job_with()) != first
    monkeypatch.setenv("CIFARLAB_THREADS", "7")
    assert interrupted(job_with()) == first
