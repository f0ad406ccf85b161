import sys
from pathlib import Path

import numpy as np

from cifarlab.base.backend import keras
from cifarlab.base.errors import short_errors
from cifarlab.base.files import FORMAT_VERSION, atomic, write_json
from cifarlab.base.workspace import EVALUATIONS, PROCESSED
from cifarlab.data.dataset import Dataset
from cifarlab.evaluation.metrics import accuracy, score
from cifarlab.inference.scoring import probabilities
from cifarlab.runs.results import Result
from cifarlab.tracking.live import Logbook
from cifarlab.tracking.runs import log_result
from cifarlab.training import device


def main(name: str) -> None:
    result, data = Result.read(Path(), name), Dataset(PROCESSED)
    device.configure(device.usual_threads())
    model = keras.saving.load_model(result.model_file)
    on_test = probabilities(model, data, "test")
    record = {
        "format_version": FORMAT_VERSION,
        "key": result.training["key"],
        "val_accuracy": accuracy(probabilities(model, data, "val"), data.split("val").labels),
        **score(on_test, data.split("test").labels, data.split("train").labels),
    }
    with atomic(EVALUATIONS / name) as draft:
        write_json(draft / "evaluation.json", record)
        np.save(draft / "probabilities.npy", on_test)
    print(f"{name}: {record['test_accuracy']:.2%} on the test set")
    Logbook().write(lambda store: log_result(store, Result.read(Path(), name)))


if __name__ == "__main__":
    with short_errors():
        main(sys.argv[1])
