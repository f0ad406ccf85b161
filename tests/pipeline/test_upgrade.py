"""A project that the released code really made, with results in it."""

import io
import shutil
import subprocess
import sys
import tarfile

import pytest
from helpers import REPOSITORY, TINY_FAST, Project

RELEASE = "197089d"


@pytest.fixture
def released(tmp_path):
    packed = subprocess.run(["git", "-C", REPOSITORY, "archive", RELEASE], capture_output=True)
    if packed.returncode:
        pytest.skip("this copy lacks the git history")
    with tarfile.open(fileobj=io.BytesIO(packed.stdout)) as archive:
        archive.extractall(tmp_path / "release", filter="data")
    maker = Project(tmp_path)
    maker.env["PYTHONPATH"] = str(tmp_path / "release/src")
    maker.run(sys.executable, "-m", "cifarlab.cli", "init", "old")
    return Project(tmp_path / "old")


def test_an_upgrade_keeps_the_results_the_parameters_and_own_models(released):
    project, source = released, released.root / "src/cifarlab"
    (source / "models/mine.py").write_text((source / "models/fast.py").read_text())
    with (source / "training/loop.py").open("a") as file:
        file.write("EDITED = 1\n")
    options = {key.replace("fast", "mine"): value for key, value in TINY_FAST.items()}
    changes = {"models": ["mine"], "train.epochs": 2, "data.source": "datasets/digits.yaml"}
    project.set(options | changes | {"arch.mine.activation": "relu", "augment.flip": False})
    project.run("git", "add", "src")
    project.run("dvc", "exp", "run", "-n", "before")
    (old,) = project.runs()
    # A copy, since the next run draws this figure anew.
    picture = shutil.copy(project.root / "reports/data/samples.png", project.root.parent)
    answer = project.run("cifarlab", "predict", picture)

    said = project.run("cifarlab", "upgrade")
    assert [line for line in said.splitlines() if "edited" in line] == [
        "You had edited src/cifarlab/training/loop.py. That edit no longer applies."
    ]
    assert "EDITED" in next((project.root / ".cifarlab").rglob("loop.py")).read_text()
    assert [path.name for path in project.root.glob("[!.]*/**/*.py")] == ["mine.py"]
    assert "already" in project.run("cifarlab", "upgrade")
    assert project.run("cifarlab", "predict", picture) == answer

    project.run("git", "commit", "--message", "Upgrade")
    project.run("dvc", "exp", "run", "-n", "after", "-S", "preprocess.folds=0")
    listed = project.run("dvc", "exp", "list", "--all-commits", "--name-only")
    assert {"before", "after"} <= set(listed.split())
    earlier = project.run("cifarlab", "predict", picture, "--model", "before")
    assert earlier.splitlines()[1:] == answer.splitlines()[1:]
    first, second = project.runs()
    assert first.info.run_id == old.info.run_id
    assert second.data.params["arch.widths"] == "[16, 16, 32]"
    # As good as before, so its first layer still whitens.
    assert second.data.metrics["test_accuracy"] == pytest.approx(
        old.data.metrics["test_accuracy"], abs=0.1
    )
