"""A real MLflow server on PostgreSQL, which proxies artifacts."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from helpers import Project, background, free_port, listens, read_until, system_program, wait_for

SECRET = "s3cret-word"


@pytest.fixture
def database():
    programs = (
        Path(system_program("initdb", *Path("/usr/lib/postgresql").glob("*/bin"))).resolve().parent
    )
    port, user = free_port(), "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        create = [programs / "initdb", "-D", folder, "-U", "mlflow", "-A", "trust", "--no-sync"]
        subprocess.run(create, user=user, cwd="/", check=True, capture_output=True)
        start = [programs / "postgres", "-D", folder, "-p", port, "-h", "127.0.0.1", "-k", "", "-F"]
        with background(*start, cwd="/", user=user) as server:
            ready = [programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]
            wait_for(lambda: subprocess.run(ready).returncode == 0)
            yield f"postgresql+psycopg2://mlflow@127.0.0.1:{port}/postgres"
            server.send_signal(signal.SIGINT)
            server.wait()


@contextmanager
def mlflow_server(database, folder, port):
    command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", database]
    command += ["--artifacts-destination", folder / "artifacts", "--port", port, "--workers", 1]
    with background(
        *command, cwd=folder, env={"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    ) as server:
        wait_for(lambda: listens(port))
        yield server


def test_a_server_that_dies_costs_no_training_and_a_clone_gets_everything(
    project, database, tmp_path, monkeypatch
):
    port = free_port()
    project.env["MLFLOW_TRACKING_URI"] = f"http://ann:{SECRET}@127.0.0.1:{port}"
    project.set({"models": ["basic"], "train.epochs": 6})
    output = project.run("dvc", "repro", fails=True)
    assert f"http://127.0.0.1:{port} does not answer" in output

    with mlflow_server(database, tmp_path, port) as server, project.start("dvc", "repro") as run:
        output += read_until(run, "epoch 1/6")
        os.killpg(server.pid, signal.SIGKILL)
        output += run.communicate()[0]
    assert run.returncode == 0, output
    assert "cifarlab sync" in output

    project.run("dvc", "remote", "add", "--default", "team", tmp_path / "remote")
    project.commit()
    project.run("dvc", "push")
    project.run("git", "clone", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    clone.run("dvc", "pull")
    assert "Logged basic-0" in clone.run("cifarlab", "sync")

    monkeypatch.setenv("MLFLOW_TRACKING_URI", project.env["MLFLOW_TRACKING_URI"])
    with mlflow_server(database, tmp_path, port):
        output += project.run("cifarlab", "sync")
        clone.env = project.env
        assert "up to date" in clone.run("cifarlab", "sync")
        (run,) = [run for run in project.runs() if run.info.run_name == "basic-0"]
        assert run.info.status == "FINISHED"
        assert "test_accuracy" in run.data.metrics
        assert len(project.client.get_metric_history(run.info.run_id, "loss")) == 6
    assert list((tmp_path / "artifacts").rglob("model.keras"))
    assert list((tmp_path / "artifacts").rglob("curves.png"))
    page = (project.root / "reports/index.html").read_text()
    assert SECRET not in output + page + str(run.data.tags) + str(run.data.params)
