import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from helpers import require_weights
from safetensors.numpy import save_file

from cifarlab.base import cache
from cifarlab.base.backend import keras
from cifarlab.base.errors import UserError
from cifarlab.models import available, backbone_of, options_of
from cifarlab.models.pretrained.keras_ops import KerasOps
from cifarlab.models.pretrained.weights import load_weights
from cifarlab.runtime.graph import Graph
from cifarlab.training.frozen import open_graph

pytestmark = pytest.mark.usefixtures("tensorflow")

# `sketch` of IMAGE's features, from Hugging Face's Dinov2Model and ResNetModel in float32 PyTorch.
REFERENCE = {
    "dinov2_small": [-5.462, -4.089, -17.57, 6.425, -9.593, 6.158],
    "resnet18": [-0.404, 4.64, -3.618, 0.095, 1.008, -7.208],
    "resnet50": [-0.899, 0.267, 1.22, -1.009, -1.079, -1.006],
}
y, x, c = np.ogrid[:112, :112, :3]
IMAGE = np.rint(127 + 120 * np.sin(x * (c + 1) / 9 + y * y / 400)).astype(np.uint8)[None]


def sketch(features):
    return [
        100 * part.mean() for part in np.array_split(features * np.cos(range(len(features))), 6)
    ]


def in_keras(name, image, size):
    backbone, options = backbone_of(name), options_of(name, {"size": size})
    images = keras.Input(image.shape[1:])
    found, _ = backbone.features(KerasOps(), images, require_weights(name), len(image[0]), options)
    return keras.Model(images, found)((image - backbone.mean) / backbone.std).numpy()[0]


@pytest.mark.parametrize("name", [name for name in available() if backbone_of(name)])
def test_keras_matches_the_reference_and_the_graph_matches_keras(name):
    assert np.allclose(sketch(in_keras(name, IMAGE, 112)), REFERENCE[name], atol=0.003)
    small = IMAGE[:, ::3, ::3]
    expected = in_keras(name, small, 70)
    graph = open_graph(backbone_of(name), options_of(name, {"size": 70}), len(small[0]))
    error = np.linalg.norm(graph.features(small.copy())[0] - expected) / np.linalg.norm(expected)
    assert error < (0.15 if name == "dinov2_small" else 0.001)  # The first is in int8.


def test_weights_come_from_a_folder_if_they_are_the_published_ones(tmp_path):
    require_weights("resnet18")
    from huggingface_hub import hf_hub_download

    backbone, path = backbone_of("resnet18"), tmp_path / "model.safetensors"
    path.symlink_to(hf_hub_download(backbone.repository, path.name, revision=backbone.revision))
    assert "conv1.weight" in load_weights(backbone, str(tmp_path))
    path.unlink()
    save_file({"conv1.weight": np.zeros(1)}, path)
    with pytest.raises(UserError, match="damaged or another network's"):
        load_weights(backbone, str(tmp_path))


def test_no_network_and_no_copy_gives_one_message(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    script = """
from cifarlab.base.errors import short_errors
from cifarlab.models import backbone_of
from cifarlab.models.pretrained.weights import load_weights
with short_errors(): load_weights(backbone_of("resnet18"), "hub")
"""
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert said.startswith("Error: Could not download timm/resnet18")
    assert said.count("\n") == 1


class Counting(Graph):
    images = 0

    def __call__(self, pixels):
        self.images += 1
        return {"features": pixels.reshape(1, -1)}


def test_features_are_computed_once_and_a_damaged_cache_only_costs_time(tmp_path, monkeypatch):
    monkeypatch.setenv("CIFARLAB_CACHE", str(tmp_path))
    pixels = np.random.default_rng(0).integers(256, size=(12, 4, 4, 3), dtype=np.uint8)

    def computed(images, network=b"one"):
        graph = Counting(network)
        assert np.array_equal(graph.features(images, keep=True), images.reshape(len(images), -1))
        return graph.images

    assert [computed(pixels[:9]), computed(pixels), computed(pixels, b"other")] == [9, 3, 12]
    with closing(sqlite3.connect(tmp_path / "computed/cache.db")) as database, database:
        database.execute("UPDATE Cache SET value = zeroblob(100)")
    assert [computed(pixels), computed(pixels)] == [12, 0]
    (tmp_path / "computed/cache.db").write_bytes(b"not a database" * 100)
    assert [computed(pixels), computed(pixels)] == [12, 0]


def test_the_cache_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setenv("CIFARLAB_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "MOST_BYTES", 2_000_000)
    for number in range(60):
        cache.remember({str(number): bytes(100_000)})
    assert sum(path.stat().st_size for path in tmp_path.rglob("*.*")) < 2_500_000
    assert cache.recall(["0", "59"]) == [None, bytes(100_000)]
