"""A simulation: how busy the sweep's driver keeps 64 workers whose trials only wait."""

import multiprocessing
import os
import tempfile
import time
from pathlib import Path

import dask
import numpy as np
from distributed import Client, LocalCluster, get_worker
from rich.console import Console
from rich.live import Live

from benchmarks.common import dataset, recipe
from cifarlab.base.files import Json
from cifarlab.pipeline.provenance import provenance
from cifarlab.runs.records import Start
from cifarlab.sweep.command import PRIVATE_CLUSTER
from cifarlab.sweep.driver import Driver
from cifarlab.sweep.records import Records
from cifarlab.sweep.search import Search
from cifarlab.sweep.space import Space
from cifarlab.tracking.live import Logbook

WORKERS, TRIALS, EPOCHS, EPOCH_SECONDS = 64, 160, 5, 10
spans: list[tuple[float, float]] = []


def wait(params: Json, topic: str) -> Json:
    worker, started = get_worker(), time.monotonic()
    task, rng = worker.state.tasks[worker.get_current_task()], np.random.default_rng()
    score = rng.random()
    for step in range(1, 10 * EPOCHS + 1):
        time.sleep(EPOCH_SECONDS / 10 * rng.uniform(0.5, 1.5))
        if task.state != "executing":
            break
        if step % 10 == 0:
            row = {"epoch": step // 10, "seconds": step, "val_accuracy": score}
            row |= {"accuracy": score, "loss": 1, "val_loss": 1}
            worker.log_event(topic, {"task": task.key, "row": row})
    spans.append((started, time.monotonic()))
    return {"val_accuracy": score}


def timed_spans() -> list[tuple[float, float]]:
    return spans


def host_workers(addresses: multiprocessing.Queue[str]) -> None:
    """All share one process, apart from the driver's. Their own monitors would fill it."""
    quiet: Json = {"worker.profile.enabled": False, "admin.system-monitor.interval": "60s"}
    quiet |= {"admin.tick.interval": "1s", "admin.system-monitor.gil.enabled": False}
    dask.config.set({f"distributed.{key}": value for key, value in quiet.items()})
    cluster = LocalCluster(
        n_workers=WORKERS,
        threads_per_worker=1,
        memory_limit=None,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        **PRIVATE_CLUSTER,
    )
    addresses.put(cluster.scheduler_address)
    time.sleep(3600)


def main(folder: Path) -> None:
    from benchmarks import sweep_simulation as shared  # Under the name that the workers know.

    addresses: multiprocessing.Queue[str] = multiprocessing.Queue()
    multiprocessing.Process(target=host_workers, args=[addresses], daemon=True).start()
    space = Space(Path("sweeps/example.yaml"), recipe("default", {"train.epochs": EPOCHS}))
    data = dataset(recipe("default")).info
    os.environ["DVC_ROOT"] = str(folder)
    search = Search(space, TRIALS, folder / "journal")
    facts: Json = {"name": "simulation", "versions": {}, "job": {}, "data": data}
    parent = Start(**search.study.user_attrs, **facts, provenance=provenance(""))
    with Client(addresses.get()) as client:
        records = Records(search, parent, Logbook(), Live(console=Console(quiet=True)))
        Driver(client, search, lambda worker: shared.wait).run(records.update)
        starts, ends = np.array(client.submit(shared.timed_spans).result()).T
    busy = (np.minimum(ends, starts.max()) - starts).sum() / (WORKERS * np.ptp(starts))
    print(f"{busy:.1%} busy from the first trial's start to the last one's")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
