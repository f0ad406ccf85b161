"""`cifarlab sync`, and MLflow's web interface opened at the ranked runs."""

import json
import logging
import os
import sys
import webbrowser
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from mlflow.environment_variables import MLFLOW_SERVER_ENABLE_JOB_EXECUTION
from mlflow.exceptions import MlflowException

from cifarlab.runs.experiments import current_names
from cifarlab.runs.results import Result, stored_names
from cifarlab.tracking.history import sync_history
from cifarlab.tracking.location import redact, require_free_port
from cifarlab.tracking.runs import log_result, sync
from cifarlab.tracking.store import Store, open_store

HOST = "127.0.0.1"
VIEW = "ranked"
# Unlike val_accuracy, the first is the saved model's in the runs of every release.
METRICS = ("saved_val_accuracy", "test_accuracy", "train_seconds")
SHOWN_PARAMS = 12


def sync_project(root: Path) -> None:
    with open_store() as store:
        _sync(store, root, everything=True)


def open_viewer(root: Path, port: int) -> None:
    with open_store() as store:
        remote = store.uri.startswith(("http://", "https://"))
        if not remote:
            require_free_port(HOST, port)
        page = _ranked_page(store, _sync(store, root, store.is_new or store.rebuild_note.exists()))
    if remote:
        _show(redact(store.uri).rstrip("/") + page)
    else:
        _serve(store, port, page)


def _sync(store: Store, root: Path, everything: bool) -> str | None:
    """Return the MLflow experiment of the newest run in the workspace."""
    results, current = [Result.read(root, n) for n in stored_names(root)], current_names(root)
    added = sync_history(store) if everything else []
    # What earlier experiments left behind is logged, but is not ranked with today's models.
    added += [r.name for r in results if r.name not in current and log_result(store, r)[1]]
    added += sync(store, [result for result in results if result.name in current])
    print(f"Logged {', '.join(sorted(set(added)))}." if added else "MLflow is up to date.")
    if newest := max(results, key=lambda result: result.training.started, default=None):
        return store.experiment(newest.training)
    # --temp and queued experiments leave nothing in the workspace.
    ids = [experiment.experiment_id for experiment in store.client.search_experiments()]
    latest = store.client.search_runs(ids, max_results=1) if ids and store.artifacts else []
    return latest[0].info.experiment_id if latest else None


def _ranked_page(store: Store, experiment: str | None) -> str:
    if not experiment:
        return "/#/experiments?workflowType=machine_learning"
    values = defaultdict(set)
    for run in store.client.search_runs([experiment], max_results=200):
        for name, value in run.data.params.items():
            values[name].add(value)
    differing = [n for n in sorted(values) if len(values[n]) > 1 and not n.startswith("space.")]
    differing.sort(key=lambda name: name in ("model", "seed"))  # A run's name has these.
    columns = [f"metrics.`{name}`" for name in METRICS]
    columns += [f"params.`{name}`" for name in differing[:SHOWN_PARAMS]]
    view = {"orderByKey": columns[0], "orderByAsc": False, "selectedColumns": columns}
    page = f"/#/experiments/{experiment}/runs?workflowType=machine_learning"
    with suppress(MlflowException):  # This user may only be allowed to read.
        store.client.set_experiment_tag(
            experiment, f"mlflow.sharedViewState.{VIEW}", json.dumps(view)
        )
        page += f"&viewStateShareKey={VIEW}"
    return page


def _serve(store: Store, port: int, page: str) -> None:
    """In this process, since `mlflow ui` would import MLflow twice more."""
    os.environ["_MLFLOW_SERVER_FILE_STORE"] = store.uri  # It also turns on the checks of hosts.
    os.environ["_MLFLOW_SERVER_ARTIFACT_ROOT"] = str(store.artifacts)
    MLFLOW_SERVER_ENABLE_JOB_EXECUTION.set(False)
    from mlflow.server import app
    from werkzeug.serving import make_server

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with make_server(HOST, port, app, threaded=True) as server:
        _show(f"http://{HOST}:{port}{page}")
        server.serve_forever()


def _show(address: str) -> None:
    print(f"MLflow is at {address}", flush=True)
    if sys.stdout.isatty():
        webbrowser.open(address)
