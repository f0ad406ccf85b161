"""Several devices, as far as two virtual ones can show it. They need a process of their own."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import job_with


def two_steps():
    from cifarlab.base.backend import keras, tf
    from cifarlab.training.layers import quick_copy
    from cifarlab.training.optimizers import build_optimizer
    from cifarlab.training.trainer import Trainer

    two = [tf.config.LogicalDeviceConfiguration()] * 2
    tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], two)
    changes = {"train.batch_size": 8, "train.learning_rate": 0.01, "train.replicas": 1}
    job = job_with(changes | {"train.precision": "float16", "train.skip_easy": 0.5})
    stock, labels = keras.layers, np.repeat([0, 1], 4)

    class OwnDense(stock.Dense):
        pass

    images = keras.Input((2, 2, 3))
    sides = [stock.BatchNormalization()(images), stock.GaussianNoise(0.01)(images)]
    features = stock.Flatten()(stock.Concatenate()(sides))
    logits = stock.Dense(2, kernel_initializer="zeros")(features)
    logits += OwnDense(2, kernel_initializer="zeros")(features)
    with tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]).scope():
        trainer = Trainer(quick_copy(keras.Model(images, logits), "float16"), job, labels)
        optimizer = build_optimizer(job.train.resolve(8, "float16"), 2)
        optimizer.build(trainer.network.trainable_weights)
        trainer.compile(optimizer, jit_compile=False, auto_scale_loss=False)

    for second_device in (1000, 1):  # The first overflows in the gradient, on that device alone.
        pixels = np.repeat([0, second_device], 48).reshape(8, 2, 2, 3).astype("float32")
        rows = np.arange(8, dtype="int32")
        batch = {"images": pixels, "labels": labels, "rows": rows, "seeds": rows}
        batch["counts"] = np.ones(8, "float32")
        trainer.fit(tf.data.Dataset.from_tensors(batch), shuffle=False, verbose=0)
        copies = [w.value.values for w in trainer.network.weights]
        yield {
            "steps": int(optimizer.iterations.numpy()),
            "finite": all(np.isfinite(w).all() for w in trainer.network.get_weights()),
            "alike": all(np.array_equal(*pair) for pair in copies),
            "mean": trainer.network.non_trainable_weights[0].numpy().tolist(),
            "losses": trainer.last_losses.numpy().tolist(),
        }


@pytest.fixture(scope="module")
def steps():
    script = "import json, test_devices; print(json.dumps(list(test_devices.two_steps())))"
    folder = Path(__file__).parent
    path = f"import sys; sys.path += {[str(folder), str(folder.parent)]!r}; "
    done = subprocess.run([sys.executable, "-c", path + script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(done.stdout)


def test_an_overflow_on_one_device_skips_the_step_on_all(steps):
    assert [step["steps"] for step in steps] == [0, 1]
    assert all(step["finite"] and step["alike"] for step in steps)


def test_statistics_and_losses_come_from_all_devices(steps):
    assert steps[0]["mean"] == pytest.approx([500] * 3)
    assert steps[0]["losses"] == pytest.approx([np.log(2)] * 8, abs=1e-3)
