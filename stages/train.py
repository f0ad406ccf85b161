import sys
from pathlib import Path

from cifarlab.base.errors import short_errors
from cifarlab.base.files import Json
from cifarlab.base.progress import epoch_line, progress_bar
from cifarlab.base.workspace import MODELS, PROCESSED, state_folder
from cifarlab.data.dataset import Dataset
from cifarlab.params import read_yaml
from cifarlab.runs.results import Result
from cifarlab.tracking.live import Logbook
from cifarlab.tracking.provenance import provenance
from cifarlab.tracking.runs import log_result
from cifarlab.training.attempt import attempt
from cifarlab.training.loop import train
from cifarlab.training.settings import Job


def main(model: str, seed: int) -> None:
    job, data = Job.from_params(read_yaml(), model, seed), Dataset(PROCESSED)
    logbook, source = Logbook(), provenance()
    with (
        attempt(job, data, state_folder("checkpoints")) as current,
        logbook.training(current.record | {"provenance": source}) as log_epochs,
        progress_bar(job.name) as show,
    ):
        if current.checkpoint.exists():
            print(f"{job.name} goes on from its last finished epoch.")

        def on_epoch(history: list[Json]) -> None:
            log_epochs(history)
            print(epoch_line(job.name, history[-1], job.train.epochs), flush=True)

        trained = train(current.job, data, current.checkpoint, on_epoch, show)
        current.store(trained, MODELS / job.name, source)
        logbook.write(lambda store: log_result(store, Result.read(Path(), job.name)))


if __name__ == "__main__":
    with short_errors():
        main(sys.argv[1], int(sys.argv[2]))
