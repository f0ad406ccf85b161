import subprocess
import sys

import numpy as np
import pytest
from helpers import job_with

from cifarlab.training import shipping
from cifarlab.training.attempt import attempt
from cifarlab.training.network import initial_network

pytestmark = pytest.mark.usefixtures("tensorflow")


def test_plain_keras_loads_the_model_with_its_views(digits, tmp_path):
    model = shipping.shipped_model(initial_network(job_with(), digits), digits, "flip_shift")
    shipping.save(model, digits, tmp_path / "model.keras")
    pixels = digits.pixels(digits.split("test").images[:4])
    np.save(tmp_path / "in.npy", np.concatenate([pixels, pixels[:, :, ::-1]]))
    script = """
import sys; sys.modules["cifarlab"] = None
import keras, numpy
numpy.save("out.npy", keras.saving.load_model("model.keras")(numpy.load("in.npy")))
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)
    found = np.load(tmp_path / "out.npy")
    assert np.allclose(found[:4], model(pixels), atol=1e-6)
    assert np.allclose(found.sum(axis=1), 1, atol=1e-5)


def test_a_mirrored_image_gets_the_same_answer_only_with_flip(digits):
    network = initial_network(job_with(model="basic"), digits)
    pixels = digits.pixels(digits.split("test").images[:4])
    for views, same in (("none", False), ("flip", True)):
        model = shipping.shipped_model(network, digits, views)
        assert np.allclose(model(pixels), model(pixels[:, :, ::-1]), atol=1e-6) == same


def test_a_checkpoint_serves_only_its_own_job_and_keeps_its_threads(digits, tmp_path, monkeypatch):
    def interrupted(job):
        with pytest.raises(KeyboardInterrupt), attempt(job, digits, tmp_path) as current:
            raise KeyboardInterrupt
        return current.record["key"], current.record["threads"]

    monkeypatch.setenv("CIFARLAB_THREADS", "2")
    first = interrupted(job_with())
    assert interrupted(job_with({"train.epochs": 3})) != first
    with monkeypatch.context() as patch:
        patch.setitem(digits.info, "digest", "other")
        assert interrupted(job_with()) != first
    monkeypatch.setenv("CIFARLAB_THREADS", "7")
    assert interrupted(job_with()) == first
