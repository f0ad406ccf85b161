"""What runs inside a Dask worker: it takes in files, and looks after the trials' process."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

from distributed import get_worker

from cifarlab.base.files import Json
from cifarlab.base.workspace import PACKAGE

_one_at_a_time = threading.Lock()
_warm: dict[tuple[str, str], Any] = {}


def _shelf(worker: Any) -> Path:
    return Path(worker.local_directory, "cifarlab")


def has(parcel: str, dask_worker: Any) -> bool:
    return (_shelf(dask_worker) / parcel / ".whole").exists()


def receive(parcel: str, pieces: list[tuple[str, int, bytes]], dask_worker: Any) -> None:
    for name, offset, content in pieces:
        path = _shelf(dask_worker) / parcel / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        with path.open("r+b") as file:
            file.seek(offset)
            file.write(content)


def run_trial(code: str, data: str, params: Json, topic: str) -> Json:
    """`code` and `data` name parcels, or folders of this machine by their absolute paths."""
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    with _one_at_a_time:
        process = _process(str(_shelf(worker) / code), str(_shelf(worker) / data))
        print(json.dumps(params), file=process.stdin, flush=True)
        for line in process.stdout:
            if "outcome" in (message := json.loads(line)):
                return dict(message["outcome"])
            if message:
                worker.log_event(topic, {"task": task.key, "row": message})
            # A pruned trial and a driver that is gone both show as a cancelled task.
            print(json.dumps(task.state == "executing"), file=process.stdin, flush=True)
        return {"error": f"its process ended with status {process.wait()}; see the worker's log"}


def _process(code: str, data: str) -> Any:
    if (code, data) not in _warm or _warm[code, data].poll() is not None:
        while _warm:
            _warm.popitem()[1].kill()
        _warm[code, data] = subprocess.Popen(
            [sys.executable, "-P", "-m", "cifarlab.sweep.trial", data],
            cwd=code,
            env=os.environ | {"PYTHONPATH": os.pathsep.join([code, str(PACKAGE.parent)])},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,  # Ctrl-C is for the driver. This ends when its input does.
        )
    return _warm[code, data]
