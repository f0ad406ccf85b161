"""Each kind of file that we write is emptied, cut or deleted, and the user carries on."""

import random

import pytest
from helpers import job_with, stages_run

from cifarlab.base.errors import UserError
from cifarlab.base.files import sha256
from cifarlab.data.dataset import Dataset
from cifarlab.inference.classifier import Classifier
from cifarlab.runs.results import Result
from cifarlab.training.loop import train

OUTPUTS = ["data/raw", "data/processed", "models/fast-0", "evaluations/fast-0", "reports"]
WAYS = ["emptied", "cut", "missing"]


def damage(path, way):
    content = path.read_bytes()
    path.chmod(0o644)
    path.write_bytes(content[: len(content) // 2 if way == "cut" else 0])
    if way == "missing":
        path.unlink()


def files(project, *folders):
    return sorted(p for name in folders for p in (project.root / name).rglob("*") if p.is_file())


def test_the_next_run_restores_every_output_without_training(project):
    ways = random.Random(0)
    outputs = [*files(project, *OUTPUTS[:-1]), project.root / "data/files.csv"]
    whole = {path: sha256(path) for path in outputs}
    others = files(project, "reports", "metrics", "data/stamps", ".cifarlab")
    for path in [*outputs, *others, project.root / "data/reading.json"]:
        damage(path, ways.choice(WAYS))
    assert set(stages_run(project.run("dvc", "repro"))) == {"check", "report"}
    assert {path: sha256(path) for path in outputs} == whole
    assert (project.root / "reports/index.html").read_text().rstrip().endswith("</html>")


@pytest.mark.parametrize("way", WAYS)
def test_reading_a_damaged_output_names_it_and_the_cure(way, project, monkeypatch):
    monkeypatch.chdir(project.root)

    def use_everything():
        data, result = Dataset(project.root / "data/processed"), Result.read(project.root, "fast-0")
        data.pixels(data.rows.label.argsort())
        return (
            Classifier("fast"),
            result.predictions(),
            result.attention(),
            result.test_probabilities(),
        )

    unread = ("y_", "held_out", "predictions.csv")
    for path in files(project, *OUTPUTS[1:-1]):
        if not path.name.startswith(unread):
            content = path.read_bytes()
            damage(path, way)
            with pytest.raises(UserError, match="dvc repro"):
                use_everything()
            path.write_bytes(content)
    assert use_everything()


@pytest.mark.parametrize("way", WAYS[:2])
def test_a_damaged_checkpoint_starts_again(way, digits, tmp_path, tensorflow, capsys):
    job, path = job_with({"train.epochs": 0.2}, "basic"), tmp_path / "state.npz"
    first = train(job, digits, path)
    damage(path, way)
    assert train(job, digits, path).history[0].loss == first.history[0].loss
    assert "checkpoint is damaged" in capsys.readouterr().err
