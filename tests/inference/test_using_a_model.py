import base64
import json
import shutil

import numpy as np
import pytest
import requests
from helpers import free_port, listens, wait_for
from PIL import Image

from cifarlab.base.errors import UserError
from cifarlab.data.dataset import Dataset
from cifarlab.data.images import decode
from cifarlab.inference.classifier import Classifier
from cifarlab.inference.model_file import locate


@pytest.fixture
def photo(finished, tmp_path):
    data = Dataset(finished.root / "data/processed")
    path = tmp_path / "photos/=first.png"
    path.parent.mkdir()
    Image.fromarray(data.pixels(data.split("test").images[0])).save(path)
    return path


def test_every_way_of_asking_gives_the_evaluations_probabilities(project, photo):
    import onnxruntime

    from cifarlab.inference.export import run_litert

    expected, found = np.load(project.root / "evaluations/fast-0/probabilities.npy")[0], {}
    large = photo.with_name("large.jpg")
    Image.open(photo).resize((900, 700)).save(large)
    pixels = np.array([decode(path, 32) for path in (photo, large)], np.float32)

    rows = json.loads(project.run("cifarlab", "predict", photo.parent, "--model", "fast", "--json"))
    assert [row["path"] for row in rows] == [str(photo), str(large)]
    assert rows[0]["label"] == str(expected.argmax())
    found["predict"] = [list(row["probabilities"].values()) for row in rows]

    project.run("cifarlab", "export", "--model", "fast-0")
    assert project.json("exports/classes.json") == list("0123456789")
    session = onnxruntime.InferenceSession(project.root / "exports/model.onnx")
    found["onnx"] = session.run(None, {"pixels": pixels})[0]
    found["litert"] = run_litert(project.root / "exports/model.tflite", pixels)

    port = free_port()
    with project.start("cifarlab", "serve", "--model", "fast", "--port", port):
        wait_for(lambda: listens(port))
        url = f"http://127.0.0.1:{port}/invocations"
        texts = [base64.b64encode(path.read_bytes()).decode() for path in (photo, large)]
        for bad in (["AAAA"], ["é"], [], [1], None, [texts[0][:200]]):
            answer = requests.post(url, json={"inputs": bad})
            assert (answer.status_code, len(answer.text) < 500) == (400, True), answer.text
        assert requests.post(url, json={"inputs": ["A" * 65_000_000]}).status_code == 413
        assert requests.post(url, data=photo.read_bytes()).status_code == 415
        rows = requests.post(url, json={"inputs": texts}).json()["predictions"]
    found["serve"] = [list(row["probabilities"].values()) for row in rows]

    for way, rows in found.items():
        assert np.allclose(rows[0], expected, atol=1e-4), way
        assert np.allclose(rows, found["predict"], atol=1e-4), way


def test_a_table_a_csv_and_a_grid(finished, photo, tmp_path):
    from helpers import Project

    (photo.parent / "broken.jpg").write_text("?")
    command = ["cifarlab", "predict", "--model", finished.root / "models/fast-0"]
    elsewhere = Project(photo.parent)
    output = elsewhere.run(*command, ".", "--grid", tmp_path / "grid.png")
    assert "broken.jpg cannot be read" in output
    assert "%  =first.png" in output
    assert Image.open(tmp_path / "grid.png").width > 500
    assert elsewhere.run(*command, photo.name, "--csv").startswith(
        "path,label,confidence\n'=first.png,"
    )
    assert "cannot be read" in elsewhere.run(*command, "broken.jpg", fails=True)


def test_the_default_model_is_the_best_of_the_current_experiment(project, monkeypatch):
    monkeypatch.chdir(project.root)
    leader, other = project.json("metrics/summary.json")

    def chosen(name=None):
        with locate(name) as path:
            return path.parent.name

    assert (chosen(), chosen(other)) == (f"{leader}-0", f"{other}-0")
    project.set({"models": [other]})
    assert (chosen(), chosen(leader)) == (f"{other}-0", f"{leader}-0")
    with pytest.raises(UserError, match=r"no model 'vgg'.*basic-0, fast-0"):
        chosen("vgg")
    project.set({"models": [leader, other]})
    shutil.rmtree(project.root / "evaluations")
    with pytest.raises(UserError, match="Choose with --model"):
        chosen()
    with pytest.raises(UserError, match="not a cifarlab model"):
        Classifier("params.yaml")
