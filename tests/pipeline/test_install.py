import json
import subprocess
import sys
import zipfile

from helpers import REPOSITORY, Project, stages_run

from cifarlab.version import VERSION

# Its own layer, defined where Keras cannot find it again, and with an operation that ONNX lacks.
ARCHITECTURE = """
from cifarlab.params import Settings


class Options(Settings):
    odd: bool = False


def build(images, classes, options):
    import keras
    import tensorflow as tf

    class Gain(keras.layers.Layer):
        def build(self, shape):
            self.gain = self.add_weight(shape=shape[-1:], initializer="ones")

        def call(self, x):
            return self.gain * (tf.math.bessel_i1e(x) if options.odd else x)

    return keras.layers.Dense(classes)(Gain()(keras.layers.Flatten()(images)))
"""


def test_the_wheel_makes_a_small_project_that_takes_a_model_with_its_own_layer(tmp_path):
    Project(REPOSITORY).run(
        sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "installed")
    outside, project = Project(tmp_path), Project(tmp_path / "new")
    outside.env = project.env = {"PYTHONPATH": str(tmp_path / "installed")}
    outside.run("cifarlab", "init", "new")
    assert "not empty" in outside.run("cifarlab", "init", "new", fails=True)
    assert not project.run("git", "status", "--porcelain")
    assert not list(project.root.rglob("*.py"))

    (project.root / "architectures/linear.py").write_text(ARCHITECTURE)
    changes = ["models=[linear]", "preprocess.validation_fraction=0", "train.epochs=1"]
    output = project.run("cifarlab", "run", "demo", *(f"-S{change}" for change in changes))
    assert "warning" not in output.lower()
    row = project.json("metrics/summary.json")["linear"]
    assert (row["parameters"], row["val_accuracy"], row["p_vs_leader"]) == (33_802, None, None)
    assert row["test_accuracy"] > 0.5
    assert project.json("models/linear-0/training.json")["provenance"]["version"] == VERSION
    assert not project.client.search_model_versions()
    project.run("cifarlab", "export")

    picture = project.root / "reports/data/samples.png"
    command = [
        "cifarlab",
        "predict",
        "--json",
        "--model",
        project.root / "models/linear-0",
        picture,
    ]
    assert json.loads(subprocess.check_output(command, cwd=tmp_path))[0]["label"].isdigit()

    project.set({"arch.linear.odd": True})
    assert "no ONNX form" in project.run(*project.stage("train", "linear", "0"))
    assert "samples.png" in project.run("cifarlab", "predict", picture)


def test_a_pin_that_differs_stops_everything_until_the_upgrade(project):
    (project.root / ".cifarlab-version").write_text("0.1.9\n")
    for command in (["dvc", "repro"], ["cifarlab", "run", "demo"]):
        output = project.run(*command, fails=True)
        assert "pinned to cifarlab 0.1.9" in output
        assert "cifarlab upgrade" in output
    assert "edited" not in project.run("cifarlab", "upgrade")
    assert stages_run(project.run("dvc", "repro")) == ["check"]
