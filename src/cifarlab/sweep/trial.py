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
from cifarlab.config.check import check_params
from cifarlab.data.dataset import Dataset
from cifarlab.evaluation.metrics import accuracy
from cifarlab.inference.scoring import probabilities
from cifarlab.training import device
from cifarlab.training.loop import train
from cifarlab.training.settings import Job
from cifarlab.training.shipping import shipped_model


class _StoppedError(Exception):
    pass


def run_trial(params: Json, data: Dataset, answers: TextIO) -> Json:
    def tell(message: Json) -> None:
        print(json.dumps(message), file=answers, flush=True)
        if sys.stdin.readline().strip() != "true":
            raise _StoppedError

    try:
        check_params(params)  # Two values may each be right, and yet not go together.
        job = Job.from_params(params, params["models"][0], params["seeds"][0])
        trained = train(
            job, data, on_epoch=lambda history: tell(history[-1]), on_step=lambda *_: tell({})
        )
        model = shipped_model(trained.network, data, job.train.tta)
        score = accuracy(probabilities(model, data, "val"), data.split("val").labels)
    except _StoppedError:
        return {}
    except Exception as error:
        return {"error": str(error) if isinstance(error, UserError) else repr(error)[:500]}
    return {"val_accuracy": score, "history": trained.history, "train_seconds": trained.seconds}


def main(folder: str) -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever an architecture prints is no answer.
    threads = device.usual_threads()
    device.configure(threads)
    data = Dataset(Path(folder))
    for line in sys.stdin:
        outcome = run_trial(json.loads(line), data, answers)
        outcome |= {"threads": threads, "device": device.describe()}
        print(json.dumps({"outcome": outcome}), file=answers, flush=True)


if __name__ == "__main__":
    with short_errors():
        main(sys.argv[1])
