import json
import subprocess
import sys
import zipfile
from typing import get_args

import numpy as np
import pytest
import requests
from helpers import Project, free_port, listens, wait_for
from PIL import Image, ImageCms

from cifarlab.base.errors import UserError
from cifarlab.data.dataset import Preparation
from cifarlab.data.images import decode, resize
from cifarlab.inference import example
from cifarlab.inference.classifier import Classifier
from cifarlab.models import Activation, Pooling, pool
from cifarlab.runtime.model_file import CARD, GRAPH, Card

FITS = ("squeeze", "crop", "pad")
WITHOUT_US = (
    "import runpy, sys; sys.modules.update(cifarlab=None, keras=None, tensorflow=None); "
    "del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
)


def scene(width, height):
    blotches = np.random.default_rng(0).integers(256, size=(30, 40, 3), dtype=np.uint8)
    return Image.fromarray(blotches).resize((width, height))


@pytest.fixture(scope="module")
def model(tmp_path_factory, tensorflow):
    """Every offered activation and pooling, side by side so that each affects the answer."""
    from cifarlab.base.backend import keras
    from cifarlab.runtime.convert import to_onnx

    keras.utils.set_random_seed(0)
    pixels = keras.Input((32, 32, 3), name="pixels")
    x = keras.layers.Conv2D(2, 3)(keras.layers.Rescaling(1 / 64, -2)(pixels))
    branches = [
        pool(keras.layers.Activation(activation)(x), pooling)
        for activation in get_args(Activation)
        for pooling in get_args(Pooling)
    ]
    logits = keras.layers.Dense(3)(keras.layers.Flatten()(keras.layers.Concatenate()(branches)))
    network = keras.Model(pixels, keras.layers.Softmax(name="probabilities")(logits))
    network.save(path := tmp_path_factory.mktemp("model") / "model.keras")
    card = Card(classes=["a", "b", "猫"], image_size=32, preparation=Preparation(fit="crop"))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(CARD, card.model_dump_json())
        archive.writestr(GRAPH, to_onnx(network, {"logits": logits}))
    return path


def test_every_way_of_asking_gives_the_keras_models_answer(model, tmp_path):
    import onnxruntime

    from cifarlab.inference.export import export, run_litert
    from cifarlab.runtime.loading import load_keras

    def rows(answers):
        return [list(answer["probabilities"].values()) for answer in answers]

    scene(900, 700).save(photo := tmp_path / "photo.png")
    classifier, folder, port = Classifier(model), tmp_path / "exports", free_port()
    pixels = classifier.prepare(photo)[None].astype(np.float32)
    with Project(tmp_path).start("cifarlab", "serve", "--model", model, "--port", port):
        export(classifier, folder)
        wait_for(lambda: listens(port))
        served = requests.post(
            f"http://127.0.0.1:{port}/predict", files={"file": photo.read_bytes()}
        )
    printed = subprocess.check_output(
        [sys.executable, "-c", WITHOUT_US, folder / "example.py", photo]
    )
    found = {
        "predict": rows(map(vars, classifier.predict(photo))),
        "serve": rows(served.json()),
        "example": rows([json.loads(printed)]),
        "litert": run_litert(folder / "model.tflite", pixels),
    }
    expected = load_keras(model)(pixels).numpy()
    assert expected.min() > 0.02, "saturated probabilities would hide a difference"
    for way, values in found.items():
        assert np.allclose(values, expected, atol=1e-4), way
    assert json.loads((folder / "classes.json").read_bytes()) == ["a", "b", "猫"]

    image = np.asarray(Image.open(photo))
    any_size = onnxruntime.InferenceSession(folder / "any_size.onnx")
    assert np.allclose(any_size.run(None, {"image": image})[0], expected, atol=0.01)
    assert np.abs(run_litert(folder / "prepare.tflite", image) - pixels).max() <= 2

    (folder / "notes.txt").touch()
    with pytest.raises(UserError, match="holds other files"):
        export(classifier, folder)


def test_a_file_that_disagrees_is_not_written(model, tmp_path, monkeypatch):
    from cifarlab.inference import export

    run = export.run_litert
    monkeypatch.setattr(export, "run_litert", lambda *arguments: 0.9 * run(*arguments))
    with pytest.raises(UserError, match=r"model\.tflite differs"):
        export.export(Classifier(model), tmp_path / "exports")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("fit", FITS)
def test_the_graph_resizes_as_the_decoder_does(fit, tensorflow):
    from cifarlab.inference.resizing import to_square

    for shape in ((32, 32), (20, 11), (150, 90), (333, 500), (1001, 650), (700, 9)):
        image = scene(*shape)
        found = to_square(np.asarray(image), 32, fit).numpy()[0]
        gaps = np.abs(found - resize(image, 32, Preparation(fit=fit)))
        assert (gaps.mean() < 0.3, gaps.max() <= 4) == (True, True), shape


@pytest.mark.parametrize("fit", FITS)
def test_the_example_prepares_each_kind_of_file_as_the_decoder_does(fit, tmp_path):
    image, turned = scene(1300, 950), Image.Exif()
    turned[0x0112] = 6
    clear = image.copy()
    clear.putalpha(image.getchannel(0))
    # A profile whose red and green are swapped.
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"gXYZ", b"rXYZ").replace(b"?XYZ", b"gXYZ")
    for name, (picture, options) in {
        "turned.jpg": (image, {"exif": turned}),
        "profile.jpg": (image, {"icc_profile": swapped}),
        "print.jpg": (image.convert("CMYK"), {}),
        "clear.png": (clear.reduce(4), {}),
        "palette.gif": (scene(50, 70), {}),
        "deep.png": (Image.fromarray(np.asarray(image.getchannel(0), np.uint16) * 16), {}),
    }.items():
        picture.save(tmp_path / name, **options)
        expected = decode(tmp_path / name, 32, Preparation(fit=fit, levels=(0, 4095)))
        assert np.array_equal(example.prepare(tmp_path / name, 32, fit, [0, 4095]), expected), name
