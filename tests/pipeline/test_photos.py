"""The newcomer's way: init with photos, repro, correct, and try again."""

import csv
import json
import shutil
import subprocess

import numpy as np
import pytest
from helpers import Project, require_weights, stages_run
from PIL import Image, ImageDraw

SHAPES = ["ellipse", "rectangle", "line"]


def drawing(path, shape, seed):
    rng = np.random.default_rng(seed)
    image = Image.fromarray(rng.integers(150, 256, (8, 8, 3), np.uint8)).resize((120, 120))
    box = [*rng.integers(8, 40, 2).tolist(), *rng.integers(80, 112, 2).tolist()]
    getattr(ImageDraw.Draw(image), shape)(box, fill=tuple(rng.integers(0, 90, 3).tolist()), width=5)
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)
    return path


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    require_weights("dinov2_small")
    folder = tmp_path_factory.mktemp("photos")
    for number in range(60):
        drawing(folder / f"shapes/{SHAPES[number % 3]}/{number}.png", SHAPES[number % 3], number)
    drawing(folder / "shapes/line/=wrong.png", "ellipse", 100)
    Image.new("RGB", (120, 120), "grey").save(folder / "shapes/line/blank.png")
    Image.open(folder / "shapes/line/2.png").resize((100, 100)).save(
        folder / "shapes/line/sent.jpg"
    )
    shutil.copy(folder / "shapes/line/5.png", folder / "shapes/line/twice.png")
    Project(folder).run("cifarlab", "init", "project", "--data", "shapes")
    project = Project(folder / "project")
    project.set({"preprocess.image_size": 112, "arch.dinov2_small.size": 112})
    project.output = project.run("dvc", "repro")
    return project


def test_every_image_gets_one_prediction_from_a_model_that_never_saw_it(photos):
    used = {r["file"]: r for r in table(photos.root / "data/files.csv") if r["status"] == "used"}
    rows = table(photos.root / "evaluations/dinov2_small-0/predictions.csv")
    assert sorted(row["file"] for row in rows) == sorted(used)
    assert all(row["split"] == used[row["file"]]["split"] for row in rows)
    assert [row["predicted"] for row in rows if "=wrong" in row["file"]] == ["ellipse"]
    right = [row["label"] == row["predicted"] for row in rows if row["split"] != "test"]
    summary = photos.json("metrics/summary.json")["dinov2_small"]
    assert summary["val_accuracy"] == pytest.approx(np.mean(right), abs=1e-5)
    assert summary["val_accuracy"] > 0.9
    assert f"trained on {len(right)} non-test images" in photos.output


def test_predict_runs_what_was_scored_and_plain_keras_agrees(photos, tensorflow):
    from cifarlab.base.backend import keras
    from cifarlab.inference.classifier import Classifier

    rows = table(photos.root / "evaluations/dinov2_small-0/predictions.csv")
    test = [row for row in rows if row["split"] == "test"]
    files = [photos.root.parent / "shapes" / row["file"] for row in test]
    classifier = Classifier(photos.root / "models/dinov2_small-0")
    found = classifier.predict(*files)
    assert np.allclose(
        [p.confidence for p in found], [float(r["confidence"]) for r in test], atol=1e-4
    )

    model = keras.saving.load_model(classifier.path)
    in_keras = model(np.array([classifier.prepare(file) for file in files], np.float32)).numpy()
    assert np.abs(in_keras - [list(p.probabilities.values()) for p in found]).mean() < 0.02
    noise = np.random.default_rng(0).integers(256, size=(4, 112, 112, 3), dtype=np.uint8)
    assert all(prediction.unsure for prediction in classifier.classify(noise))


def test_evaluate_leaves_out_what_the_model_trained_on(photos, tmp_path):
    files = table(photos.root / "data/files.csv")
    first, second = [r["file"] for r in files if r["split"] == "train" and "rect" in r["file"]][:2]
    for number in range(6):
        drawing(
            tmp_path / f"{SHAPES[number % 2].title()}/{number}.png",
            SHAPES[number % 2],
            200 + number,
        )
    drawing(tmp_path / "Ellipse/odd.png", "rectangle", 300)
    drawing(tmp_path / "star/1.png", "line", 301)
    shutil.copy(photos.root.parent / "shapes" / first, tmp_path / "Rectangle/same.png")
    Image.open(photos.root.parent / "shapes" / second).save(tmp_path / "Rectangle/again.jpg")
    command = ["cifarlab", "evaluate", tmp_path, "--json"]
    found = json.loads(subprocess.check_output(command, cwd=photos.root))
    assert (found["images"], found["trained_on"], found["unknown_classes"]) == (7, 2, {"star": 1})
    assert found["ci_low"] < found["accuracy"] == pytest.approx(6 / 7)
    assert "Ellipse/odd.png is ellipse, not rectangle" in photos.run(*command[:-1])


def test_the_audit_names_the_files_and_a_correction_cures_them(photos, tmp_path):
    found = table(photos.root / "reports/audit.csv")
    named = {
        (row["issue"], *sorted(filter(None, (row["file"], row["other_file"])))) for row in found
    }
    assert named == {
        ("label", "line/=wrong.png"),
        ("quality", "line/blank.png"),
        ("duplicate", "line/2.png", "line/sent.jpg"),
        ("duplicate", "line/5.png", "line/twice.png"),
    }
    assert [row["suggestion"] for row in found if row["issue"] == "label"] == ["ellipse"]

    project = photos.copy(tmp_path / "copy")
    (project.root / "corrections.csv").write_text(
        "file,label\nline/=wrong.png,ellipse\nline/blank.png,exclude\n"
    )
    assert "train@dinov2_small-0" in stages_run(project.run("dvc", "repro"))
    assert {row["issue"] for row in table(project.root / "reports/audit.csv")} == {"duplicate"}
