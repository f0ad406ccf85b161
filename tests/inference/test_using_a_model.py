import json
import shutil

import numpy as np
import pytest
from helpers import Project
from PIL import Image

from cifarlab.base.errors import UserError
from cifarlab.inference import output
from cifarlab.inference.classifier import Classifier, Prediction
from cifarlab.reporting.pictures import overlay
from cifarlab.runtime.model_file import Card
from cifarlab.runtime.predictor import Predictor


def test_a_table_a_csv_json_and_pictures(finished, photo, tmp_path):
    (photo.parent / "broken.jpg").write_text("?")
    Image.open(photo).save(photo.with_suffix(".bmp"))
    command = ["cifarlab", "predict", "--model", finished.root / "models/fast-0"]
    elsewhere = Project(photo.parent)
    shown = elsewhere.run(*command, ".", "--grid", "../grid.png", "--explain", "../why")
    assert "broken.jpg cannot be read" in shown
    assert "%  =first.png" in shown
    assert Image.open(tmp_path / "grid.png").width > 320
    names = {path.name for path in (tmp_path / "why").iterdir()}
    assert names == {"=first.explained.png", "=first-2.explained.png"}
    assert "path,label,confidence\n'=first.png," in elsewhere.run(*command, photo.name, "--csv")
    assert "cannot be read" in elsewhere.run(*command, "broken.jpg", fails=True)

    shown = elsewhere.run(*command, photo.name, "--json")
    (row,) = json.loads(shown[shown.index("[\n") :])
    expected = np.load(finished.root / "evaluations/fast-0/probabilities.npy")[0]
    assert np.allclose(list(row["probabilities"].values()), expected, atol=1e-4)
    assert row["label"] == str(expected.argmax())


def test_unsure_is_in_the_table_and_json(capsys):
    predictions = [Prediction("a", {"a": 0.5}, "x.png", unsure) for unsure in (True, False)]
    output.print_table(predictions)
    assert ["unsure" in line for line in capsys.readouterr().out.splitlines()] == [True, False]
    output.print_json(predictions)
    assert [row["unsure"] for row in json.loads(capsys.readouterr().out)] == [True, False]


def test_the_map_finds_a_planted_patch():
    def network(pixels):  # Its classes are a red patch and a green one.
        return {"logits": pixels[..., :2].max(axis=(1, 2)) / 20}

    rng = np.random.default_rng(0)
    images = rng.integers(100, 156, (20, 32, 32, 3), np.uint8)
    corners = rng.integers(27, size=(20, 2))
    for number, (y, x) in enumerate(corners):
        images[number, y : y + 5, x : x + 5, number % 2] = 255
    maps = Predictor(Card(classes=["red", "green"], image_size=32), network, {}).attention(images)
    for image, heat, corner in zip(images, maps, corners, strict=True):
        light = overlay(image, heat).sum(axis=2)
        spot = np.array(np.unravel_index(light.argmax(), light.shape)) * 32 / len(light)
        assert np.abs(spot - corner - 2.5).max() <= 5


def test_no_picture_replaces_an_input(finished, photo):
    shutil.copyfile(photo, photo.with_suffix(".explained.png"))
    classifier = Classifier(finished.root / "models/fast-0")
    predictions = classifier.predict(photo.parent)
    with pytest.raises(UserError, match="would overwrite"):
        output.explain(classifier, predictions, photo.parent)
    with pytest.raises(UserError, match="among the images"):
        output.draw_grid(predictions, photo)


def test_the_default_model_is_the_best_of_the_current_experiment(project, monkeypatch):
    monkeypatch.chdir(project.root)
    leader, other = project.json("metrics/summary.json")

    def chosen(name=None):
        return Classifier(name).path.parent.name

    assert (chosen(), chosen(other)) == (f"{leader}-0", f"{other}-0")
    project.set({"models": [other]})
    assert (chosen(), chosen(leader)) == (f"{other}-0", f"{leader}-0")
    with pytest.raises(UserError, match=r"no model or experiment 'vgg'.*basic-0, fast-0"):
        chosen("vgg")
    project.set({"models": [leader, other]})
    shutil.rmtree(project.root / "evaluations")
    with pytest.raises(UserError, match="Choose with --model"):
        chosen()
    with pytest.raises(UserError, match="not a cifarlab model"):
        Classifier("params.yaml")
