"""Experiments that are not in the workspace: reading, comparing and logging them."""

import dataclasses
import json
import shutil

import pytest

from cifarlab.base.errors import UserError
from cifarlab.reporting.compare import compare
from cifarlab.runs.experiments import open_experiment
from cifarlab.runs.results import Result


@pytest.fixture(scope="module")
def lab(finished, tmp_path_factory):
    """With a cache elsewhere, a barely trained --temp experiment, and a queued one."""
    folder = tmp_path_factory.mktemp("lab")
    lab = finished.copy(folder / "lab")
    lab.run("dvc", "cache", "dir", "--local", (lab.root / ".dvc/cache").rename(folder / "cache"))
    changes = "-S", "models=[basic]", "-S", "train.epochs=0.1"
    lab.run("dvc", "exp", "run", "--temp", "-n", "brief", *changes)
    lab.run("dvc", "exp", "run", "--queue", "-n", "waiting", "-S", "seeds=[1]")
    return lab


@pytest.fixture
def said(lab, capsys):
    def run(first=None, second=None, on_test=False, as_json=False):
        compare(lab.root, first, second, on_test, as_json)
        return json.loads(capsys.readouterr().out) if as_json else capsys.readouterr().out

    return run


def test_an_experiment_is_read_where_it_lies(lab):
    with open_experiment(lab.root, "brief") as (result,):
        assert (result.name, result.training.job["train"]["epochs"]) == ("basic-0", 0.1)
        assert result.model_file.resolve(strict=True).is_relative_to(lab.root.with_name("cache"))
    with open_experiment(lab.root, "HEAD") as results:
        assert [r.training for r in results] == [
            Result.read(lab.root, name).training for name in ("fast-0", "basic-0")
        ]
    for unknown in ("fast", "--all", "HEAD:params.yaml"):
        with open_experiment(lab.root, unknown) as results:
            assert results is None


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("waiting", "still queued"),
        ("HEAD~", "no trained models"),
        ("nothing", "no experiment or git revision"),
        ("HEAD:vgg", "Choose from"),
    ],
)
def test_what_cannot_be_compared_says_why(said, name, words):
    with pytest.raises(UserError, match=words):
        said(name, "HEAD")


def test_a_cache_that_lacks_an_experiment_says_how_to_get_it(lab, tmp_path):
    copy = lab.copy(tmp_path / "copy")
    (copy.root / ".dvc/config.local").unlink()
    with pytest.raises(UserError, match="dvc exp pull"), open_experiment(copy.root, "brief"):
        pass


def test_two_experiments_are_compared_on_validation_unless_told(lab, said):
    ours, counts = (
        Result.read(lab.root, "basic-0"),
        lab.json("data/processed/dataset.json")["counts"],
    )
    with open_experiment(lab.root, "brief") as (brief,):
        gap = brief.val_accuracy - ours.val_accuracy
    found = json.loads(lab.run("cifarlab", "compare", "brief", "HEAD:basic", "--json"))
    assert (found["images"], found["difference"]) == (counts["val"], pytest.approx(gap))
    assert found["ci_low"] < gap < found["ci_high"] < 0 < found["p"] < 0.05
    assert said("brief", "HEAD", on_test=True, as_json=True)["images"] == counts["test"]

    text = said("HEAD:basic", "brief")
    for words in ("scores better", "luck of training", "train.epochs: 2.0 | 0.1", "Gained most"):
        assert words in text
    assert "very same" in said("HEAD")


def test_other_labels_groups_and_classes_qualify_the_verdict(lab, tmp_path, capsys):
    root = lab.copy(tmp_path / "copy").root
    result, path = Result.read(root, "basic-0"), root / "evaluations/basic-0/predictions.npz"
    found, data = result.predictions(), result.training.data
    path.unlink()
    dataclasses.replace(found, group=found.group % 20).save(path)
    renamed = data.model_copy(update={"classes": ["\x1b[2Jzero", *data.classes[1:]]})
    result.training.model_copy(update={"data": renamed}).write(
        root / "models/basic-0/training.json"
    )
    compare(root, "workspace:basic", "brief", on_test=False, as_json=False)
    text, zeros = capsys.readouterr().out, sum(found.validation.label == 0)
    for words in (f"labels differ: {zeros} ", "20 groups", "groups differ", "classes differ"):
        assert words in text
    assert ("zero | 0" in text, "\x1b" in text) == (True, False)


def test_all_experiments_are_ranked_within_a_terminal(said):
    assert [row["experiment"] for row in said(as_json=True)] == ["workspace", "brief"]
    assert "epochs=0.1" in (text := said())
    assert max(map(len, text.splitlines())) <= 80


def test_a_damaged_store_is_rebuilt_for_every_experiment(lab, tmp_path):
    copy = lab.copy(tmp_path / "copy")
    (copy.root / "mlflow.db").write_text("damaged")
    shutil.rmtree(copy.root / "mlruns")
    assert "was damaged" in copy.run("cifarlab", "sync")
    assert "up to date" in copy.run("cifarlab", "sync")
    runs = copy.runs()
    assert sorted(run.info.run_name for run in runs) == ["basic-0", "basic-0 (brief)", "fast-0"]
    assert all(copy.client.list_artifacts(run.info.run_id, "figures") for run in runs)
    champion = copy.client.get_model_version_by_alias("digits", "champion")
    assert champion.tags["run"] == f"{next(iter(copy.json('metrics/summary.json')))}-0"
