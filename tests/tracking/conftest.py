import itertools
import shutil
import time

import numpy as np
import pytest
from helpers import REPOSITORY

from cifarlab.runs.records import Predictions
from cifarlab.runs.results import Result


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The folder of a project that has only a store."""
    import mlflow

    monkeypatch.setenv("DVC_ROOT", str(folder := tmp_path / "née 100%"))
    folder.mkdir()
    yield folder
    mlflow.set_tracking_uri(None)


@pytest.fixture
def store(home):
    from cifarlab.tracking.store import Store

    return Store()


@pytest.fixture
def trained(tmp_path):
    """Make a result, newer than the last, that gets `right` of the validation images `ids`."""
    stored, numbers = Result.read(REPOSITORY / "tests/stored/format-1", "fast-0"), itertools.count()

    def make(name="fast-0", right=range(80), ids=range(100), experiment=None, project="p", **data):
        number, ids = next(numbers), np.array(ids, np.uint64)
        root, new = tmp_path / f"result-{number}", {"format_version": 2, "key": f"key{number}"}
        data = {"source": "my-data/digits", "credit": None, "digest": f"{ids[0]}-{ids[-1]}"} | data
        source = {"experiment": experiment, "project": project}
        training = {
            "name": name,
            "started": time.time(),
            "job": stored.training.job | {"model": name[:-2], "seed": int(name[-1])},
            "data": stored.training.data.model_copy(update=data | {"digests": {"val": new["key"]}}),
            "provenance": stored.training.provenance.model_copy(update=source),
        }
        folder, hits = root / "evaluations" / name, np.isin(ids, right)
        scores = stored.scores.model_copy(update=new | {"val_accuracy": hits.mean()})
        scores.write(folder / "evaluation.json")
        columns = ids, ids.astype(str), ids, np.full(len(ids), "val"), 0 * hits, 1 - hits, hits
        Predictions(*columns).save(folder / "predictions.npz")
        record = stored.training.model_copy(update=new | training)
        record.write(root / "models" / name / "training.json")
        shutil.copyfile(stored.model_file, root / "models" / name / "model.keras")
        return Result.read(root, name)

    return make
