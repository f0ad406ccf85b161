"""One run of a recipe through the training path: its time, its best rate and its accuracy."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.common import dataset, recipe
from benchmarks.stock import IMAGES
from cifarlab.base.backend import tf
from cifarlab.base.files import Json
from cifarlab.base.parallel import usual_threads
from cifarlab.config.schema import check_params
from cifarlab.evaluation.metrics import accuracy
from cifarlab.training import device
from cifarlab.training.loop import resolve, train
from cifarlab.training.shipping import shipped_model


def main(name: str, seed: int, changes: Json) -> None:
    params = recipe(name, changes)
    data, job = dataset(params), check_params(params).job(params["models"][0], seed)
    device.configure(usual_threads())
    ticks: list[float] = []
    trained = train(job, data, on_step=lambda *_: ticks.append(time.perf_counter()))

    batch = int(resolve(job, data).train.batch_size)
    steps = IMAGES // batch  # The quickest of several such stretches, as for stock Keras.
    result: Json = {
        "seconds": trained.seconds,
        "rate": steps * batch / np.diff(ticks[::steps]).min(),
    }
    if "train.epochs" not in changes:  # A shortened run only measures the rate.
        model, rows = shipped_model(trained.network, data, job.train.tta), data.indices("test")
        # Two batches at a time, since each operation gets one core on a small machine.
        score = tf.function(model, autograph=False)
        parts = [data.pixels(part).astype("float32") for part in np.array_split(rows, 100)]
        with ThreadPoolExecutor(2) as pool:
            found = np.concatenate([score(parts[0]), *pool.map(score, parts[1:])])
        result["accuracy"] = accuracy(found, data.rows.label[rows])
    print(json.dumps(result))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), json.loads(sys.argv[3]))
