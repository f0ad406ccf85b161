"""Runs trials in a process of its own, which holds the driver's code and stays warm.

It reads parameters from standard input. After each step it is told whether to go on.
"""

import json
import os
import sys
from pathlib import Path
from typing import TextIO

from cifarlab.base.errors import UserError, short_errors
from cifarlab.base.files import Json
from cifarlab.base.parallel import usual_threads
from cifarlab.config.schema import check_params
from cifarlab.data.dataset import Dataset
from cifarlab.runs.records import Epoch
from cifarlab.training.attempt import prepare
from cifarlab.training.fitting import Watcher, fit


class _StoppedError(Exception):
    pass


def run_trial(values: Json, data: Dataset, answers: TextIO) -> Json:
    def tell(message: Json) -> None:
        print(json.dumps(message), file=answers, flush=True)
        if sys.stdin.readline().strip() != "true":
            raise _StoppedError

    def on_epoch(history: list[Epoch], fold: str) -> None:
        tell(history[-1].model_dump() if fold in ("", "fold 1") else {})

    try:
        params = check_params(values)  # Two values may each be right, and yet not go together.
        job, device = prepare(params.job(params.models[0], params.seeds[0]), data, usual_threads())
        fitted = fit(job, data, None, Watcher(on_epoch, lambda *_: tell({})))
    except _StoppedError:
        return {}
    except Exception as error:
        return {"error": str(error) if isinstance(error, UserError) else repr(error)[:500]}
    return {
        "val_accuracy": fitted.val_accuracy(data),
        "history": [row.model_dump() for row in fitted.history],
        "train_seconds": fitted.seconds,
        "device": device,
    }


def main(folder: str) -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever an architecture prints is no answer.
    data = Dataset(Path(folder))
    for line in sys.stdin:
        outcome = run_trial(json.loads(line), data, answers) | {"threads": usual_threads()}
        print(json.dumps({"outcome": outcome}), file=answers, flush=True)


if __name__ == "__main__":
    with short_errors():
        main(sys.argv[1])
