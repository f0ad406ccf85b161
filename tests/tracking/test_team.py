"""A real PostgreSQL, and real MLflow servers that proxy artifacts."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests
from helpers import Project, background, free_port, listens, read_until, system_program, wait_for

from cifarlab.tracking import embedded
from cifarlab.tracking.live import Logbook
from cifarlab.tracking.models import fetch_model
from cifarlab.tracking.runs import run_of, sync
from cifarlab.tracking.store import Store

SECRET = "long-s3cret-word"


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
def mlflow_server(database, folder, port, *options, **settings):
    command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", database]
    command += ["--artifacts-destination", folder / "artifacts", "--port", port, "--workers", 1]
    settings["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    with background(*command, *options, cwd=folder, env=settings) as server:
        wait_for(lambda: listens(port))
        yield server


def test_a_server_that_dies_costs_no_training_and_a_clone_gets_everything(
    project, database, tmp_path, monkeypatch
):
    port = free_port()
    project.env["MLFLOW_TRACKING_URI"] = f"http://ann:{SECRET}@127.0.0.1:{port}"
    project.set({"models": ["basic"], "train.epochs": 6})
    output = project.run("cifarlab", "sync", fails=True)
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
        (run,) = [run for run in project.runs() if run.data.params["train.epochs"] == "6.0"]
        assert run.info.status == "FINISHED"
        assert "test_accuracy" in run.data.metrics
        assert len(project.client.get_metric_history(run.info.run_id, "loss")) == 6
    assert list((tmp_path / "artifacts").rglob("model.keras"))
    assert list((tmp_path / "artifacts").rglob("*.png"))
    page = (project.root / "reports/index.html").read_text()
    assert SECRET not in output + page + str(run.data.tags) + str(run.data.params)


def test_postgresql_keeps_the_artifacts_of_a_temporary_copy(database, home, trained, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", database)
    (copy := home / ".dvc/tmp/exps/standalone/tmp1").mkdir(parents=True)
    monkeypatch.chdir(copy)
    Store().client.create_experiment("old")  # Its artifacts go where the first release put them.
    results = [trained(), trained(name="vgg-0")]
    sync(Store(), results[:1])
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "old")
    sync(Store(), results[1:])
    monkeypatch.chdir(home)
    shutil.rmtree(copy)
    store = Store()
    runs = store.client.search_runs([e.experiment_id for e in store.client.search_experiments()])
    assert len({run.info.experiment_id for run in runs}) == 2
    for uri in ("models:/digits@champion", *(f"runs:/{run.info.run_id}/model" for run in runs)):
        assert fetch_model(store, uri, Path(tempfile.mkdtemp(dir=home))).exists()


def test_a_refusal_is_one_line_and_loses_nothing(home, trained, monkeypatch, capsys):
    port, mine, better = free_port(), trained(), trained(right=range(90))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", address := f"http://127.0.0.1:{port}")

    def warning(user, password, result):
        monkeypatch.setenv("MLFLOW_TRACKING_USERNAME", user)
        monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", password)
        Logbook().sync([result], None)
        said = capsys.readouterr().err
        assert (len(said.splitlines()) <= 1, password in said) == (True, False)
        return said

    embedded.create(home.parent / "server.db")
    secrets = {"MLFLOW_AUTH_ADMIN_PASSWORD": SECRET, "MLFLOW_FLASK_SERVER_SECRET_KEY": "key"}
    options = "--app-name", "basic-auth"
    with mlflow_server("sqlite:///server.db", home.parent, port, *options, **secrets):
        bob = {"username": "bob", "password": SECRET}
        requests.post(f"{address}/api/2.0/mlflow/users/create", json=bob, auth=("admin", SECRET))
        assert "refused the login" in warning("admin", "mistyped", mine)
        assert not warning("admin", SECRET, mine)
        assert "denied permission" in warning("bob", SECRET, better)
        monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "bob")
        assert "models:/digits" in warning("bob", SECRET, better)
        assert "test_accuracy" in run_of(Store(), better.training).data.metrics
        assert not warning("admin", SECRET, better)
        champion = Store().client.get_model_version_by_alias("digits", "champion")
        assert champion.tags["val_accuracy"] == "0.9"
