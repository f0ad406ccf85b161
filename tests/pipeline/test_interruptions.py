import os
import signal
import zipfile

import pytest
from helpers import read_until


def weights(project):
    with zipfile.ZipFile(project.root / "models/basic-0/model.keras") as archive:
        return archive.read("model.weights.h5")


def test_every_kind_of_stop_goes_on_in_one_run_to_the_same_weights(project):
    project.set({"train.epochs": 14, "augment.shift": 2})
    command = project.stage("train", "basic", "0")
    project.run(*command)
    expected, known = weights(project), len(project.runs())

    for stop in (signal.SIGINT, signal.SIGKILL, signal.SIGTERM):
        with project.start(*command) as process:
            read_until(process, " epoch 1/" if stop == signal.SIGINT else "/14")
            process.send_signal(stop)
            assert "Traceback" not in process.communicate()[0]
        if stop == signal.SIGKILL:
            assert project.runs()[-1].info.status == "RUNNING"
            project.run("cifarlab", "sync")
        assert project.runs()[-1].info.status == "KILLED"

    project.env["CIFARLAB_THREADS"] = "5"
    output = project.run(*command)
    assert "goes on" in output
    assert "epoch 3/" not in output
    assert weights(project) == expected
    (run,) = project.runs()[known:]
    assert run.info.status == "FINISHED"
    assert [p.step for p in project.client.get_metric_history(run.info.run_id, "loss")] == [
        *range(1, 15)
    ]
    assert not list((project.root / ".cifarlab/checkpoints").glob("*/"))


def test_a_killed_experiment_is_followed_by_the_cure_for_its_detached_head(project):
    branch = project.run("git", "branch", "--show-current").strip()
    with project.start("dvc", "exp", "run", "-S", "train.epochs=3") as process:
        read_until(process, "Running stage 'train@")
        os.killpg(process.pid, signal.SIGKILL)
    assert not project.run("git", "branch", "--show-current").strip()
    assert f"git switch {branch}" in project.run(
        "dvc", "exp", "run", "-S", "train.epochs=2", "-S", "models=[basic]"
    )


@pytest.mark.skipif(os.name != "posix", reason="it limits the size of files")
def test_a_failed_write_leaves_no_model(project):
    before = project.json("models/basic-0/training.json")
    project.env["MLFLOW_TRACKING_URI"] = "sqlite:///small.db"
    limited = ["bash", "-c", 'ulimit -f 300; exec "$@"', "-", *project.stage("train", "basic", "0")]
    assert "free space" in project.run(*limited, fails=True)
    assert project.json("models/basic-0/training.json") == before
    assert not list(project.root.rglob("state*.npz"))
