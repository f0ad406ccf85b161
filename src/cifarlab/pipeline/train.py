"""Trains one model with one seed."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from cifarlab.base.progress import progress_bar
from cifarlab.base.workspace import MODELS, PROCESSED, state_folder
from cifarlab.data.dataset import Dataset
from cifarlab.models import stays_frozen
from cifarlab.runs.records import Epoch, Provenance, Start
from cifarlab.runs.results import Result
from cifarlab.training.attempt import attempt
from cifarlab.training.fitting import Watcher, fit
from cifarlab.training.settings import Job

Logging = Callable[[Start], AbstractContextManager[Callable[[list[Epoch]], None]]]


def run(job: Job, source: Provenance, logging: Logging) -> Result:
    data = Dataset(PROCESSED)
    with (
        attempt(job, data, state_folder("checkpoints"), source) as current,
        logging(current.start) as log_epochs,
        progress_bar(job.name) as show,
    ):
        how = f"in {current.job.train.precision}"
        if stays_frozen(job.model, job.arch):
            how = f"as a head on frozen features; arch.{job.model}.fine_tune would train more"
        print(f"{job.name} trains on {current.start.device}, {how}.", flush=True)
        if any(current.checkpoints.glob("state-*")):
            print(f"{job.name} goes on from its last finished epoch.")

        def on_epoch(history: list[Epoch], fold: str) -> None:
            if not fold and job.train.epochs > 1:  # Other runs have no curve to watch.
                log_epochs(history)
            print(_epoch_line(f"{job.name} {fold}".strip(), history[-1], job), flush=True)

        fitted = fit(current.job, data, current.checkpoints, Watcher(on_epoch, show))
        record = current.store(fitted, MODELS / job.name)
    if record.pretrained or record.folds:
        print(record.shipped)
    return Result.read(Path(), job.name)


def _epoch_line(name: str, row: Epoch, job: Job) -> str:
    line = f"{name}  epoch {row.epoch}/{math.ceil(job.train.epochs)}  accuracy {row.accuracy:.2%}"
    if row.val_accuracy is not None:
        line += f"  validation {row.val_accuracy:.2%}"
    left = row.seconds * (job.train.epochs / row.epoch - 1)
    return line + f"  {row.seconds:.0f} s" + (f", about {left:.0f} s left" if left > 0 else "")
