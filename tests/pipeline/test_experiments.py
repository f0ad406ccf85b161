import json
import shutil
import statistics
from pathlib import Path

import pytest
from helpers import Project, stages_run, wait_for

from cifarlab.models import basic


def test_a_new_seed_trains_alone_and_a_restored_experiment_reaches_mlflow(project):
    project.set({"models": ["basic"]})
    output = project.run("dvc", "exp", "run", "-n", "seeds", "-S", "seeds=[0,1]")
    assert stages_run(output) == ["check", "train@basic-1", "evaluate@basic-1", "report"]
    summary = project.json("metrics/summary.json")
    scores = [
        project.json(f"evaluations/basic-{s}/evaluation.json")["test_accuracy"] for s in (0, 1)
    ]
    assert list(summary) == ["basic"]
    assert summary["basic"]["test_accuracy"] == pytest.approx(statistics.mean(scores), abs=1e-5)
    assert summary["basic"]["test_accuracy_std"] == pytest.approx(
        statistics.stdev(scores), abs=1e-5
    )
    assert "±" in output
    assert "detached" not in output
    table = project.run("dvc", "exp", "show", "--csv", "--drop", ".*", "--keep", "models$|seeds")
    assert table.splitlines()[:2] == ["models,seeds", "['basic'],\"[0, 1]\""]

    runs = {run.data.tags["cifarlab.key"]: run for run in project.runs()}
    reference = project.run("git", "for-each-ref", "--format=%(refname)", "refs/exps/*/*/seeds")
    keys = json.loads(project.run("git", "show", f"{reference.strip()}:metrics/runs.json"))
    assert runs[keys["basic-1"]].data.tags["dvc.experiment"] == "seeds"
    assert runs[keys["basic-0"]].data.tags["dvc.reused_by"] == "seeds"
    assert "std_test_accuracy" in runs[keys["basic-0"]].data.metrics

    project.run("git", "checkout", "--", ".")
    project.run("dvc", "checkout")
    project.env["MLFLOW_TRACKING_URI"] = f"sqlite:///{project.root}/other.db"
    output = project.run("dvc", "exp", "run", "-S", "models=[basic]", "-S", "seeds=[1]")
    assert stages_run(output) == ["check", "report"]
    assert [run.data.tags["cifarlab.run"] for run in project.runs()] == ["basic-1"]


def test_queued_jobs_run_their_own_code_into_one_new_store(project, tmp_path):
    assert "dvc cache dir" in project.run("cifarlab", "run", "demo", "--queue", fails=True)
    project.run(
        "dvc", "cache", "dir", "--local", (project.root / ".dvc/cache").rename(tmp_path / "cache")
    )
    (project.root / "mlflow.db").unlink()
    path, original = project.root / "architectures/basic.py", Path(basic.__file__).read_text()
    path.write_text(original.replace("Dense(64", "Dense(16"))
    project.run("git", "add", path)
    project.run(
        "cifarlab",
        "run",
        "default",
        "-S",
        "models=[basic]",
        "-S",
        "train.epochs=0.5,1",
        "-S",
        "augment.flip=false",
        "--queue",
    )
    path.write_text(original)
    try:
        project.run("dvc", "queue", "start", "-j", "2")
        wait_for(
            lambda: not {"Queued", "Running"} & set(project.run("dvc", "queue", "status").split()),
            400,
        )
        assert project.run("dvc", "queue", "status").count("Success") == 2
    finally:
        project.run("dvc", "queue", "stop", "--kill")

    runs = project.runs()
    assert sorted(run.data.params["train.epochs"] for run in runs) == ["0.5", "1.0"]
    for run in runs:
        assert (run.info.status, run.data.metrics["parameters"]) == ("FINISHED", 72_890)
        assert run.data.tags["git.uncommitted_code"] == "true"
        assert run.data.tags["dvc.experiment"] in project.run("dvc", "exp", "list")
        assert project.client.list_artifacts(run.info.run_id, "figures")


def test_sync_refills_a_deleted_store_once_and_a_move_loses_nothing(project, tmp_path):
    (project.root / "mlflow.db").unlink()
    shutil.rmtree(project.root / "mlruns")
    assert "Logged basic-0, fast-0" in project.run("cifarlab", "sync")

    moved = Project(project.root.rename(tmp_path / "née #2"))
    assert "up to date" in moved.run("cifarlab", "sync")
    assert len(moved.runs()) == 2
    for run in moved.runs():
        assert len(moved.client.get_metric_history(run.info.run_id, "loss")) == 2
        assert moved.client.list_artifacts(run.info.run_id, "figures")
    picture = "reports/data/samples.png"
    by_alias = moved.run(
        "cifarlab", "predict", picture, "--json", "--model", "models:/digits@champion"
    )
    by_default = moved.run("cifarlab", "predict", picture, "--json")
    assert by_alias.splitlines()[1:] == by_default.splitlines()[1:]
    assert not project.root.exists()
