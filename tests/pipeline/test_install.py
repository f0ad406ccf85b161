import sys
import zipfile

from helpers import REPOSITORY, Project

ARCHITECTURE = """
from cifarlab.params import Settings


class Options(Settings):
    pass


def build(images, classes, options):
    from keras import layers

    return layers.Dense(classes)(layers.Flatten()(images))
"""


def test_the_wheel_makes_a_project_that_takes_a_new_architecture(tmp_path):
    Project(REPOSITORY).run(
        sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "installed")
    outside, project = Project(tmp_path), Project(tmp_path / "new")
    outside.env = project.env = {"PYTHONPATH": str(tmp_path / "installed")}
    outside.run("cifarlab", "init", "new")
    assert "not empty" in outside.run("cifarlab", "init", "new", fails=True)
    assert not project.run("git", "status", "--porcelain")

    (project.root / "src/cifarlab/models/linear.py").write_text(ARCHITECTURE)
    project.set({"arch.linear": {}})
    project.run(
        "cifarlab", "run", "demo", "-S", "models=[linear]", "-S", "preprocess.validation_fraction=0"
    )
    row = project.json("metrics/summary.json")["linear"]
    assert (row["parameters"], row["val_accuracy"], row["p_vs_leader"]) == (30_730, None, None)
    assert row["test_accuracy"] > 0.5
    assert not project.client.search_model_versions()
