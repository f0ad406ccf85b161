import os
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from helpers import background, free_port, listens, read_until, wait_for

from cifarlab.models import basic

SPACE = """
trials: 6
space:
  models: [basic]
  train.optimizer: [sgd]
  train.epochs: [4]
  train.learning_rate: [0.02, 0.0001]
  train.label_smoothing: {low: 0.0, high: 0.2}
"""


def sweep_runs(project):
    (parent,) = [run for run in project.runs() if run.info.run_name == "sweep-space"]
    children = [
        r for r in project.runs() if r.data.tags.get("mlflow.parentRunId") == parent.info.run_id
    ]
    assert sorted(run.info.run_name for run in children) == [f"trial-{n}" for n in range(6)]
    assert parent.info.status == "FINISHED"
    return parent, children


def test_an_interrupted_sweep_goes_on_and_its_winner_repeats_under_dvc(project):
    (project.root / "space.yaml").write_text(SPACE)
    with project.start("cifarlab", "sweep", "space.yaml") as process:
        read_until(process, "Trial 1")
        os.killpg(process.pid, signal.SIGINT)
        assert "Traceback" not in process.communicate()[0]
    assert "cifarlab run space-best" in project.run("cifarlab", "sweep", "space.yaml")

    parent, children = sweep_runs(project)
    assert {run.data.tags["state"] for run in children} == {"complete", "pruned"}
    assert not any("test_accuracy" in run.data.metrics for run in children)
    stored = {file.path for file in project.client.list_artifacts(parent.info.run_id)}
    assert stored == {"progress.png", "importance.png", "space-best.yaml"}
    project.run("cifarlab", "run", "space-best")
    repeated = project.json("metrics/summary.json")["basic"]["val_accuracy"]
    assert repeated == pytest.approx(parent.data.metrics["best_val_accuracy"], abs=1e-5)


def test_a_cluster_gets_code_and_data_and_survives_a_killed_worker(project, tmp_path):
    models = project.root / "architectures"
    (models / "mine.py").write_text("from .blocks import Options, build\n")
    (models / "blocks.py").write_text(Path(basic.__file__).read_text())
    project.set({"arch.mine": {"activation": "relu", "pooling": "max"}})
    (project.root / "space.yaml").write_text(
        SPACE.replace("basic", "mine").replace("0.0001", "1.0e+20")
    )
    port, dask = free_port(), [sys.executable, "-m", "dask"]
    address = f"tcp://127.0.0.1:{port}"
    private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    with ExitStack() as stack:
        stack.enter_context(background(*dask, "scheduler", "--port", port, *private, cwd=tmp_path))
        wait_for(lambda: listens(port))
        workers = {}
        for folder in (tmp_path / "a", tmp_path / "b"):
            folder.mkdir()
            command = [
                *dask,
                "worker",
                address,
                "--no-nanny",
                "--local-directory",
                folder,
                *private,
            ]
            workers[folder.name] = stack.enter_context(background(*command, cwd=folder))
        sweep = stack.enter_context(
            project.start("cifarlab", "sweep", "space.yaml", "--scheduler", address)
        )
        read_until(sweep, "Trial ")
        (arrays,) = wait_for(lambda: list((tmp_path / "a").rglob("x_train.npy")))
        arrived = arrays.stat().st_mtime_ns
        workers["b"].kill()
        output = sweep.communicate(timeout=300)[0]
        assert sweep.returncode == 0, output
        assert arrays.stat().st_mtime_ns == arrived
        assert not list((tmp_path / "a").rglob("x_test.npy"))

    _, children = sweep_runs(project)
    for run in children:
        diverged = run.data.params["train.learning_rate"] == "1e+20"
        assert run.info.status == ("FAILED" if diverged else "FINISHED")
    assert "diverged" in output
