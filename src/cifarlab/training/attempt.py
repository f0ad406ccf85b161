"""One job's way from its first epoch to its stored model, across interruptions."""

import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np
from filelock import FileLock

from cifarlab.base.errors import UserError
from cifarlab.base.files import atomic, fingerprint
from cifarlab.base.parallel import usual_threads
from cifarlab.data.dataset import Dataset
from cifarlab.models import stays_frozen
from cifarlab.runs.records import Provenance, Start, Training
from cifarlab.training.fitting import Fitted, calibrated
from cifarlab.training.settings import Job


@dataclass(frozen=True)
class Attempt:
    job: Job  # With every `auto` that it uses replaced.
    data: Dataset
    checkpoints: Path
    start: Start

    def store(self, fitted: Fitted, folder: Path) -> Training:
        predictor, folds = calibrated(fitted, self.data), len(fitted.parts) - 1
        images = f"{len(fitted.parts[-1].train):,} {'non-test' if folds else 'training'} images"
        shipped = f"The saved model is {fitted.weights}, trained on {images}."
        if folds:
            shipped += f" Its validation figures come from {folds} others, each without one fold."
        if predictor.card.credit:
            shipped += f" It builds on {predictor.card.credit}."
        with atomic(folder) as draft:
            draft.mkdir()
            sizes = fitted.save(draft / "model.keras", predictor.card.temperature)
            predictor.add_to(draft / "model.keras")
            np.savez(draft / "held_out.npz", indices=fitted.held_out, logits=fitted.logits)
            record = Training(
                **dict(self.start),
                **sizes,
                train_seconds=round(fitted.seconds, 2),
                best_epoch=fitted.best_epoch,
                history=fitted.history,
                pretrained=predictor.card.credit is not None,
                folds=folds,
                shipped=shipped,
            )
            record.write(draft / "training.json")
        return record


@contextmanager
def attempt(job: Job, data: Dataset, checkpoints: Path, source: Provenance) -> Iterator[Attempt]:
    """Go on with the unfinished attempt at this very job, data and code, or start one."""
    versions = {name: version(name) for name in ("keras", "tensorflow")}
    name = fingerprint([job.model_dump(), data.info.digest, source.code, versions])
    folder = checkpoints / f"{job.name}-{name}"
    with FileLock(checkpoints / f"{folder.name}.lock"):
        key, started, threads = uuid.uuid4().hex, time.time(), usual_threads()
        with suppress(UserError):
            earlier = Start.read(folder / "start.json")
            # Other threads would give other weights.
            key, started, threads = earlier.key, earlier.started, earlier.threads or threads
        job, where = prepare(job, data, threads)
        start = Start(
            name=job.name,
            key=key,
            started=started,
            threads=threads,
            device=where,
            versions=versions,
            job=job.model_dump(),
            data=data.info,
            provenance=source,
        )
        start.write(folder / "start.json")
        yield Attempt(job, data, folder, start)
        shutil.rmtree(folder)


def prepare(job: Job, data: Dataset, threads: int) -> tuple[Job, str]:
    """Set the device up. Return the resolved job, and the device's name."""
    if stays_frozen(job.model, job.arch):
        return job, "CPU"
    from cifarlab.training import device, loop

    device.configure(threads)
    return loop.resolve(job, data), device.describe()
