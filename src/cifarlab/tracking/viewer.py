"""Opens MLflow's web interface at the training view."""

import os
import socket
import subprocess
import sys
import time
import webbrowser
from pathlib import Path

from cifarlab.base.errors import UserError
from cifarlab.tracking.location import redact, require_free_port

HOST = "127.0.0.1"


def sync_project(root: Path) -> None:
    _sync(root)


def _sync(root: Path) -> tuple[str, str | None]:
    from cifarlab.runs.results import Result, stored_names
    from cifarlab.tracking import runs, store

    results = [Result.read(root, name) for name in stored_names(root)]
    with store.open_store() as opened:
        added = runs.sync(opened, results)
        print(f"Logged {', '.join(added)}." if added else "MLflow is up to date.")
        latest = max((result.training for result in results), key=lambda t: t.started, default=None)
        return opened.uri, opened.experiment(latest.data.name) if latest else None


def open_viewer(root: Path, port: int) -> None:
    uri, experiment = _sync(root)
    page = (
        f"/#/experiments{f'/{experiment}/runs' if experiment else ''}?workflowType=machine_learning"
    )
    if uri.startswith(("http://", "https://")):
        _show(redact(uri).rstrip("/") + page)
        return
    require_free_port(HOST, port)
    command = [sys.executable, "-m", "mlflow", "ui", "--host", HOST, "--port", str(port)]
    # In the environment, a database's password stays out of the list of processes.
    settings = {"MLFLOW_BACKEND_STORE_URI": uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    command += ["--workers", "1", "--uvicorn-opts", "--log-level warning"]
    with subprocess.Popen(command, env=os.environ | settings) as server:
        try:
            while server.poll() is None and not _listens(port):
                time.sleep(0.2)
            if server.returncode is None:
                _show(f"http://{HOST}:{port}{page}")
            if server.wait():
                raise UserError("MLflow's server stopped. Its messages are above.")
        finally:
            server.terminate()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _show(address: str) -> None:
    print(f"MLflow is at {address}", flush=True)
    if sys.stdout.isatty():
        webbrowser.open(address)
