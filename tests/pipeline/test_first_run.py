"""What one `dvc repro` leaves behind."""

import json

import numpy as np
import pytest
from helpers import stages_run


def test_the_terminal_ends_with_a_leaderboard_and_has_no_start_up_noise(finished):
    assert stages_run(finished.output)[0] == "check"
    for words in ("epoch 2/2", "leader", "trains on CPU, in", "cifarlab ui"):
        assert words in finished.output
    for noise in ("oneDNN", "absl", "cuda", "INFO", "Warning", "WARNING"):
        assert noise not in finished.output


def test_the_summary_scores_the_saved_model_and_dvc_shows_it(finished, tensorflow):
    from cifarlab.base.backend import keras
    from cifarlab.data.dataset import Dataset

    data, summary = Dataset(finished.root / "data/processed"), finished.json("metrics/summary.json")
    test = data.indices("test")
    model = keras.saving.load_model(finished.root / "models/basic-0/model.keras")
    right = np.argmax(model(data.pixels(test)), axis=1) == data.rows.label[test]
    assert summary["basic"]["test_accuracy"] == pytest.approx(right.mean(), abs=1e-5)
    assert right.mean() > 0.9
    assert summary["basic"]["parameters"] == 122_570
    scores = [row["val_accuracy"] for row in summary.values()]
    assert scores == sorted(scores, reverse=True)
    assert "basic.test_accuracy" in finished.run("dvc", "metrics", "show")


def test_mlflow_has_one_whole_run_for_each_model(finished, monkeypatch, tensorflow):
    import mlflow

    client, runs = finished.client, {run.info.run_name: run for run in finished.runs()}
    assert (len(finished.runs()), set(runs)) == (2, {"fast-0", "basic-0"})
    run, row = runs["basic-0"], finished.json("metrics/summary.json")["basic"]
    history = client.get_metric_history(run.info.run_id, "val_accuracy")
    assert run.info.status == "FINISHED"
    assert [point.step for point in history][:2] == [1, 2]
    assert run.data.metrics["best_val_accuracy"] == max(point.value for point in history[:2])
    assert run.data.metrics["test_accuracy"] == pytest.approx(row["test_accuracy"], abs=1e-5)
    assert run.data.params["train.batch_size"] == "64"
    assert run.data.params["data.digest"] == finished.json("data/processed/dataset.json")["digest"]
    assert (
        run.data.tags["mlflow.source.git.commit"]
        == finished.run("git", "rev-parse", "HEAD~").strip()
    )
    assert run.data.tags["git.uncommitted_code"] == "false"
    stored = {file.path for file in client.list_artifacts(run.info.run_id, "figures")}
    assert {"figures/curves.png", "figures/confusion.png", "figures/data"} <= stored

    monkeypatch.setenv("MLFLOW_TRACKING_URI", client.tracking_uri)
    model = mlflow.pyfunc.load_model(f"runs:/{run.info.run_id}/model")
    assert model.predict(np.zeros((1, 32, 32, 3), np.float32)).shape == (1, 10)
    leader = next(iter(finished.json("metrics/summary.json")))
    assert client.get_model_version_by_alias("digits", "champion").tags["run"] == f"{leader}-0"


def test_plots_overlay_two_versions(project):
    path = project.root / "metrics/curves.csv"
    path.write_text(path.read_text() + "basic,basic-0,training,3,0.5,0.5\n")
    plots = json.loads(project.run("dvc", "plots", "diff", "--json"))["data"]
    assert set(plots) == {"Accuracy", "Loss", "Confusion"}
    for (plot,) in plots.values():
        assert {point["rev"] for point in plot["content"]["data"]["values"]} == {
            "HEAD",
            "workspace",
        }
