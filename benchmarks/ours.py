"""One run of a recipe through the training path: its time, its best rate and its accuracy."""

import json
import sys
import time

import numpy as np

from benchmarks.common import dataset, recipe
from benchmarks.stock import IMAGES
from cifarlab.base.files import Json
from cifarlab.evaluation.metrics import accuracy
from cifarlab.inference.scoring import probabilities
from cifarlab.training import device
from cifarlab.training.loop import resolve, train
from cifarlab.training.settings import Job
from cifarlab.training.shipping import shipped_model


def main(name: str, seed: int, changes: Json) -> None:
    params = recipe(name, changes)
    data, job = dataset(params), Job.from_params(params, params["models"][0], seed)
    device.configure(device.usual_threads())
    ticks: list[float] = []
    trained = train(job, data, on_step=lambda *_: ticks.append(time.perf_counter()))

    batch = int(resolve(job, data).train.batch_size)
    steps = IMAGES // batch  # The quickest of several such stretches, as for stock Keras.
    result: Json = {
        "seconds": trained.seconds,
        "rate": steps * batch / np.diff(ticks[::steps]).min(),
    }
    if "train.epochs" not in changes:  # A shortened run only measures the rate.
        found = probabilities(shipped_model(trained.network, data, job.train.tta), data, "test")
        result["accuracy"] = accuracy(found, data.split("test").labels)
    print(json.dumps(result))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), json.loads(sys.argv[3]))
