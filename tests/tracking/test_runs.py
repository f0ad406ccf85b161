import re
import subprocess
import sys

import mlflow
import numpy as np
import pytest
from mlflow.exceptions import MlflowException

from cifarlab.tracking.live import Logbook
from cifarlab.tracking.models import fetch_model
from cifarlab.tracking.runs import run_of, sync
from cifarlab.tracking.sweeps import log_sweep_end, log_trial


def test_the_table_shows_the_saved_model_under_a_name_and_colour_of_its_own(store, trained):
    results = [trained(right=range(n), experiment=e) for n, e in enumerate([None, None, "longer"])]
    for result in results:
        sync(store, [result])
    runs = [run_of(store, result.training) for result in results]
    assert [run.info.run_name for run in runs] == ["fast-0", "fast-0 (key1)", "fast-0 (longer)"]
    models = store.client.search_logged_models([runs[0].info.experiment_id])
    assert {model.name for model in models} == {run.info.run_name for run in runs}
    assert len({run.data.tags["mlflow.runColor"] for run in runs}) == 3
    assert [run.data.metrics["val_accuracy"] for run in runs] == [0, 0.01, 0.02]
    assert {"accuracy", "train_accuracy"} & set(runs[0].data.metrics) == {"train_accuracy"}


@pytest.mark.parametrize("finisher", ["second", None])
def test_a_run_is_named_after_the_experiment_that_finished_it(store, trained, finisher):
    result, logbook = trained(experiment=finisher, version="v7"), Logbook()
    killed = result.training.provenance.model_copy(update={"experiment": "killed"})
    start = result.training.model_copy(update={"provenance": killed})
    with pytest.raises(KeyboardInterrupt), logbook.training(start) as on_epoch:
        on_epoch(start.history[:1])
        raise KeyboardInterrupt
    assert run_of(store, start).info.status == "KILLED"
    logbook.finished(result)
    run = run_of(store, start)
    assert (run.info.status, run.data.tags.get("dvc.experiment")) == ("FINISHED", finisher)
    assert "killed" not in run.info.run_name
    assert [used.dataset.digest for used in run.inputs.dataset_inputs] == ["v7"]
    assert len(store.client.get_metric_history(run.info.run_id, "loss")) == len(start.history)


def test_a_short_run_does_not_import_mlflow_unless_it_fails(store, trained):
    result = trained()
    script = f"""
import sys, pathlib
from cifarlab.runs.results import Result
from cifarlab.tracking.live import Logbook
result, logbook = Result.read(pathlib.Path({str(result.root)!r}), "fast-0"), Logbook()
with logbook.training(result.training):
    pass
logbook.finished(result)
assert "mlflow" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    with pytest.raises(ZeroDivisionError), Logbook().training(result.training):
        raise ZeroDivisionError
    assert run_of(store, result.training).info.status == "FAILED"


def test_a_sweeps_first_trial_opens_its_parent(store, trained):
    parent, logbook = trained().training.model_copy(update={"job": {"space": {"a": 1}}}), Logbook()
    row = parent.history[0].model_dump()
    with logbook.training(parent):
        outcome = {"number": 0, "val_accuracy": 0.5, "history": [row]}
        logbook.write(lambda store: log_trial(store, parent, outcome, {"a": 1}))
        assert run_of(store, parent).data.params["space.a"] == "1"
        logbook.write(lambda store: log_sweep_end(store, parent, 0.5, []))
    runs = store.client.search_runs([store.experiment(parent)])
    assert [run.info.status for run in runs] == ["FINISHED"] * 2
    assert {run.data.metrics.get("val_accuracy") for run in runs} == {0.5, None}


def test_a_run_that_the_user_deleted_stays_deleted(store, trained):
    result = trained()
    assert sync(store, [result]) == ["fast-0"]
    store.client.delete_run(run_of(store, result.training).info.run_id)
    assert sync(store, [result]) == []
    assert not store.client.search_runs([store.experiment(result.training)])


def test_a_model_is_linked_only_if_it_cannot_change(store, home, trained):
    writable, protected = trained(), trained(right=range(90))
    protected.model_file.chmod(0o444)
    sync(store, [writable, trained("vgg-0")])
    sync(store, [protected])
    assert [r.model_file.stat().st_nlink for r in (writable, protected)] == [1, 3]
    original = writable.model_file.read_bytes()
    writable.model_file.write_text("")
    uri = f"runs:/{run_of(store, writable.training).info.run_id}/model"
    assert fetch_model(store, uri, home / "fetched").read_bytes() == original


def test_the_lines_to_paste_work_and_scaled_pixels_are_refused(store, trained, tensorflow, capsys):
    sync(store, [result := trained()])
    run = run_of(store, result.training)
    notes = [
        run.data.tags["mlflow.note.content"],
        store.client.get_registered_model("digits").description,
    ]
    for note in notes:
        exec(re.search(r"(?s)```python(.*)```", note)[1], names := {})
        assert capsys.readouterr().out.strip() in result.training.data.classes
    pixels = np.random.default_rng(0).uniform(0, 255, (2, 32, 32, 3)).astype("float32")
    plain = mlflow.keras.load_model("models:/digits@champion")
    assert np.allclose(names["model"].predict(pixels), plain(pixels), atol=1e-5)
    for wrong in (pixels / 255, (pixels - 120) / 60, pixels * 257):
        with pytest.raises(MlflowException, match="from 0 to 255"):
            names["model"].predict(wrong)
