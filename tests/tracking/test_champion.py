import copy
import dataclasses

import pytest

from cifarlab.runs.results import Result
from cifarlab.tracking.runs import sync
from cifarlab.tracking.store import Store


@pytest.fixture
def store(tmp_path, monkeypatch):
    import mlflow

    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    yield Store()
    mlflow.set_tracking_uri(None)


def test_only_a_better_run_on_the_same_images_takes_the_alias(finished, store):
    real = Result.read(finished.root, "basic-0")

    def champion_after(key, accuracy, images="same"):
        training = copy.deepcopy(real.training) | {"key": key}
        training["data"]["digests"]["val"] = images
        evaluation = real.evaluation | {"val_accuracy": accuracy}
        sync(store, [dataclasses.replace(real, training=training, evaluation=evaluation)])
        version = store.client.get_model_version_by_alias("digits", "champion")
        return store.client.get_run(version.run_id).data.tags["cifarlab.key"]

    assert champion_after("first", 0.8) == "first"
    assert champion_after("worse", 0.7) == "first"
    assert champion_after("elsewhere", 0.99, "other") == "first"
    assert champion_after("better", 0.9) == "better"


def test_a_run_that_the_user_deleted_stays_deleted(finished, store):
    results = [Result.read(finished.root, "basic-0")]
    assert sync(store, results) == ["basic-0"]
    (run,) = store.client.search_runs([store.experiment("digits")])
    store.client.delete_run(run.info.run_id)
    assert sync(store, results) == []
    assert not store.client.search_runs([store.experiment("digits")])
