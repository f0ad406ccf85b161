"""One job's way from its first epoch to its stored model, across interruptions."""

import inspect
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from cifarlab.base.backend import keras, tf
from cifarlab.base.files import (
    FORMAT_VERSION,
    Json,
    atomic,
    fingerprint,
    read_json,
    sha256,
    write_json,
)
from cifarlab.data.dataset import Dataset
from cifarlab.models import architecture
from cifarlab.training import device, shipping
from cifarlab.training.loop import Trained, resolve
from cifarlab.training.settings import Job


@dataclass(frozen=True)
class Attempt:
    job: Job
    data: Dataset
    checkpoint: Path
    record: Json  # What is known before training. Its `key` is the run's lasting identity.

    def store(self, trained: Trained, folder: Path, provenance: Json) -> Json:
        record = self.record | {
            "provenance": provenance,
            "parameters": trained.network.count_params(),
            "train_seconds": round(trained.seconds, 2),
            "best_epoch": trained.best_epoch,
            "history": trained.history,
            "layers": shipping.layer_table(trained.network),
        }
        with atomic(folder) as draft:
            write_json(draft / "training.json", record)
            model = shipping.shipped_model(trained.network, self.data, self.job.train.tta)
            shipping.save(model, self.data, draft / "model.keras")
        return record


@contextmanager
def attempt(job: Job, data: Dataset, checkpoints: Path) -> Iterator[Attempt]:
    """Go on with the unfinished attempt at this very job, data and code, or start one."""
    job = resolve(job, data)
    versions = {"keras": keras.__version__, "tensorflow": tf.__version__}
    name = fingerprint([job.model_dump(), data.info["digest"], _code(job.model), versions])
    folder = checkpoints / f"{job.name}-{name}"
    with FileLock(checkpoints / f"{folder.name}.lock"):
        if not (folder / "start.json").exists():
            start = {"key": uuid.uuid4().hex, "started": time.time()}
            write_json(folder / "start.json", start | {"threads": device.usual_threads()})
        start = read_json(folder / "start.json")
        device.configure(start["threads"])  # Other threads would give other weights.
        record = {
            "format_version": FORMAT_VERSION,
            "name": job.name,
            **start,
            "device": device.describe(),
            "versions": versions,
            "job": job.model_dump(),
            "data": data.info,
        }
        yield Attempt(job, data, folder / "state.npz", record)
        shutil.rmtree(folder)


def _code(model: str) -> list[str]:
    source = Path(inspect.getfile(architecture(model)))
    shared = [source.with_name("__init__.py"), Path(inspect.getfile(Dataset))]
    return [sha256(path) for path in [source, *shared, *sorted(Path(__file__).parent.glob("*.py"))]]
