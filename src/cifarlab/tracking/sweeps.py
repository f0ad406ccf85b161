"""A sweep is a parent run, with a child for each trial."""

import time
from pathlib import Path

from cifarlab.base.files import Json
from cifarlab.runs.records import Epoch, Start
from cifarlab.tracking.runs import end_curve_at, log_epochs, run_of
from cifarlab.tracking.store import Store, metrics_at


def log_trial(store: Store, parent: Start, outcome: Json, params: Json) -> None:
    started = outcome.get("started") or parent.started
    tags: Json = {
        name: str(outcome[name])
        for name in ("state", "worker", "threads", "device", "error")
        if name in outcome
    }
    tags["mlflow.parentRunId"] = run_of(store, parent).info.run_id
    key, name = f"{parent.key}-{outcome['number']}", f"trial-{outcome['number']}"
    run = store.run(store.experiment(parent), key, name, started, tags)
    if run.info.status in ("FINISHED", "FAILED") or run.info.lifecycle_stage != "active":
        return
    with store.running(run):
        ended = started + outcome.get("seconds", 0)
        totals = {
            "saved_val_accuracy": outcome.get("val_accuracy"),
            "train_seconds": outcome.get("train_seconds"),
        }
        store.log(run, metrics_at(totals, ended), params)
        history = [Epoch(**row) for row in outcome.get("history", [])]
        log_epochs(store, run, started, history)
        end_curve_at(store, run, history, "val_accuracy", outcome.get("val_accuracy"))
        status = "FAILED" if "error" in outcome else "FINISHED"
        store.client.set_terminated(run.info.run_id, status, int(ended * 1000))


def log_sweep_end(store: Store, parent: Start, best: float | None, files: list[Path]) -> None:
    run = run_of(store, parent)
    store.log(run, metrics_at({"best_val_accuracy": best}, time.time()))
    for path in files:
        store.client.log_artifact(run.info.run_id, str(path))
    store.client.set_terminated(run.info.run_id, "FINISHED")
