import subprocess
import sys

import numpy as np
import pytest
from helpers import REPOSITORY, colour_folders, job_with, prepared

from cifarlab.base.errors import UserError
from cifarlab.evaluation.calibration import softmax
from cifarlab.evaluation.metrics import accuracy
from cifarlab.training.loop import train
from cifarlab.training.shipping import runnable

pytestmark = pytest.mark.usefixtures("tensorflow")


def probabilities(network, data, split):
    run = runnable(network, data, "none", lasting=False)
    return softmax(run(data.pixels(data.indices(split)))["logits"])


def saved_accuracy(trained, data, split="val"):
    labels = data.rows.label[data.indices(split)]
    return accuracy(probabilities(trained.network, data, split), labels)


def same_weights(first, second):
    weights = first.network.get_weights(), second.network.get_weights()
    return all(map(np.array_equal, *weights, strict=True))


@pytest.mark.parametrize(
    "changes",
    [
        {"train.optimizer": "muon", "train.schedule": "cosine"},
        {"train.optimizer": "adam", "train.schedule": "constant", "train.replicas": 1},
        {"train.optimizer": "adamw", "train.weight_decay": 0.01, "train.initializer": "he_normal"},
        {"train.optimizer": "rmsprop", "train.initializer": "glorot_uniform"},
        {"train.optimizer": "sgd", "train.precision": "float32"},
    ],
)
def test_every_optimizer_learns(changes, digits):
    assert saved_accuracy(train(job_with(changes, "basic"), digits), digits) > 0.8


def test_grey_images_score_in_float32_as_they_did_in_bfloat16(digits):
    trained = train(job_with({"train.precision": "bfloat16", "train.epochs": 3}), digits)
    during = trained.history[trained.best_epoch - 1].val_accuracy
    assert during > 0.7
    assert saved_accuracy(trained, digits) == pytest.approx(during, abs=0.03)


def test_a_resumed_run_ends_with_the_same_weights(digits, tmp_path):
    busy = {"augment.shift": 2, "augment.mixup": 0.2, "train.skip_easy": 0.3, "train.epochs": 2.5}
    job = job_with(busy, "batchnorm")

    def interrupt(done, total):
        if (tmp_path / "state.npz").exists():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(job, digits, tmp_path / "state.npz", on_step=interrupt)
    epochs = []
    resumed = train(job, digits, tmp_path / "state.npz", lambda rows: epochs.append(len(rows)))
    assert epochs == [2, 3]
    assert same_weights(resumed, train(job, digits))


def test_another_seed_gives_other_weights_and_half_an_epoch_is_half_the_steps(digits):
    steps, half = [], {"train.epochs": 0.5, "train.batch_size": 64}
    first = train(job_with(half), digits, on_step=lambda done, total: steps.append(done))
    assert steps == list(range(1, 11))
    assert not same_weights(first, train(job_with(half, seed=1), digits))


def test_early_stopping_keeps_the_best_epoch(digits):
    noisy = {"train.schedule": "constant", "train.learning_rate": 0.5, "train.precision": "float32"}
    trained = train(job_with(noisy | {"train.epochs": 50, "train.patience": 2}), digits)
    scores = [row.val_accuracy for row in trained.history]
    assert len(scores) == trained.best_epoch + 2
    assert saved_accuracy(trained, digits) == pytest.approx(max(scores), abs=1e-5)


def test_validation_can_wait_but_not_past_the_last_epoch(digits):
    trained = train(job_with({"train.validate_from": 9}), digits)
    assert [row.val_accuracy is None for row in trained.history] == [True, False]
    assert trained.best_epoch == 2


def test_divergence_stops_the_run(digits):
    with pytest.raises(UserError, match=r"diverged in epoch 1.*train.learning_rate"):
        train(job_with({"train.optimizer": "sgd", "train.learning_rate": 1e20}, "basic"), digits)


def test_a_few_dozen_images_train_without_validation(tmp_path):
    data, _ = prepared(colour_folders(tmp_path / "in"), tmp_path / "out", validation_fraction=0)
    trained = train(job_with({"train.batch_size": 512, "train.epochs": 6}), data)
    assert (trained.best_epoch, trained.history[-1].val_accuracy) == (6, None)
    assert saved_accuracy(trained, data, "test") == 1


def test_class_weights_raise_a_rare_class(tmp_path):
    from helpers import picture

    for number in range(200):  # The pictures say nothing, so only the weights can.
        picture(tmp_path / ("in/common" if number % 10 else "in/rare") / f"{number}.png", number)
    data, _ = prepared(tmp_path / "in", tmp_path / "out", validation_fraction=0)
    shares = []
    for weighted in (False, True):
        network = train(job_with({"train.class_weights": weighted}), data).network
        shares.append(probabilities(network, data, "test")[:, 1].mean())
    assert shares[0] + 0.1 < shares[1]


def test_two_devices_train_through_tf_distribute(digits):
    script = f"""
from pathlib import Path
from helpers import Dataset, job_with
from cifarlab.base.backend import tf
from cifarlab.training import device, loop
two = [tf.config.LogicalDeviceConfiguration()] * 2
tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], two)
mirrored = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
device.strategy = lambda: mirrored
job = job_with({{"train.epochs": 3, "train.skip_easy": 0.2, "augment.shift": 1}})
print(loop.train(job, Dataset(Path({str(digits.folder)!r}))).history[-1].val_accuracy)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=REPOSITORY / "tests", capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert float(done.stdout) > 0.6


def test_a_validation_batch_may_be_smaller_than_the_number_of_replicas(tmp_path):
    data, _ = prepared(colour_folders(tmp_path / "in", count=12), tmp_path / "out")
    trained = train(
        job_with({"train.batch_size": 16, "train.replicas": 4, "train.epochs": 8}), data
    )
    assert data.info.counts["val"] < 16
    assert trained.history[-1].val_accuracy == 1


def test_logging_is_not_counted_as_training(digits, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("cifarlab.training.loop.time.perf_counter", lambda: clock[0])
    trained = train(
        job_with(model="basic"), digits, on_epoch=lambda _: clock.insert(0, clock[0] + 9)
    )
    assert (clock[0], trained.seconds) == (18, 0)
