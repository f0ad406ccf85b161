"""`cifarlab sync`, and MLflow's web interface opened at the ranked runs."""

import json
import logging
import os
import sys
import warnings
import webbrowser
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from mlflow.environment_variables import MLFLOW_SERVER_ENABLE_JOB_EXECUTION
from mlflow.exceptions import MlflowException

from cifarlab.runs.results import Result
from cifarlab.tracking.history import sync_workspace
from cifarlab.tracking.location import redact, require_free_port
from cifarlab.tracking.store import Store, open_store

HOST = "127.0.0.1"
VIEW = "ranked"
# Unlike val_accuracy, the first is the saved model's in the runs of every release.
METRICS = ("saved_val_accuracy", "test_accuracy", "train_seconds")
SHOWN_PARAMS = 12
# On a first visit MLflow's chat panel would cover the parameters.
NO_ASSISTANT = "<script>localStorage['mlflow.assistant.fab.autoOpenedOnFirstLoad_v1']=true</script>"


def sync_project(root: Path) -> None:
    with open_store() as store:
        sync_workspace(store, root, everything=True)


def open_viewer(root: Path, port: int) -> None:
    with open_store() as store:
        remote = store.uri.startswith(("http://", "https://"))
        if not remote:
            require_free_port(HOST, port)
        results = sync_workspace(store, root, store.is_new or store.rebuild_note.exists())
        page = _ranked_page(store, _newest_experiment(store, results))
    if remote:
        _show(redact(store.uri).rstrip("/") + page)
    else:
        _serve(store, port, page)


def _newest_experiment(store: Store, results: list[Result]) -> str | None:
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
    differing.sort(key=lambda name: name.startswith("arch."))
    columns = [f"metrics.`{name}`" for name in METRICS]
    columns += [f"params.`{name}`" for name in differing[:SHOWN_PARAMS]]
    view = {"orderByKey": columns[0], "orderByAsc": False, "selectedColumns": columns}
    view["columnOrder"] = ["1", "attributes.`Run Name`", *columns]  # "1" has the tick boxes.
    view["columnWidths"] = {column: max(90, 7 * len(column) - 25) for column in columns}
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
    warnings.simplefilter("ignore")  # Of the server's libraries, which the user cannot cure.
    from mlflow.server import app
    from werkzeug.serving import make_server

    start_page = Path(str(app.static_folder), "index.html").read_text("utf-8")
    app.view_functions["serve"] = lambda: start_page.replace("<head>", f"<head>{NO_ASSISTANT}")
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with make_server(HOST, port, app, threaded=True) as server:
        _show(f"http://{HOST}:{port}{page}")
        server.serve_forever()


def _show(address: str) -> None:
    print(f"MLflow is at {address}", flush=True)
    if sys.stdout.isatty():
        webbrowser.open(address)
