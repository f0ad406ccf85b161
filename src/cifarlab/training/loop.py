"""Training, from loaded arrays to final weights."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cifarlab.base.backend import keras
from cifarlab.base.errors import UserError
from cifarlab.base.files import Json
from cifarlab.data.dataset import Dataset
from cifarlab.training import augment, device
from cifarlab.training.batches import batches, epoch_order, plan
from cifarlab.training.checkpoint import State
from cifarlab.training.layers import quick_copy
from cifarlab.training.network import initial_network
from cifarlab.training.optimizers import build_optimizer
from cifarlab.training.settings import Job
from cifarlab.training.trainer import Trainer


@dataclass(frozen=True)
class Trained:
    network: keras.Model  # Stock float32 layers, with the best epoch's weights.
    history: list[Json]
    best_epoch: int
    seconds: float


def resolve(job: Job, data: Dataset) -> Job:
    """The job with every `auto` replaced, for this data and this machine."""
    settings = job.train.resolve(data.info["counts"]["train"], device.best_precision())
    return job.model_copy(update={"train": settings})


def train(
    job: Job,
    data: Dataset,
    checkpoint: Path | None = None,
    on_epoch: Callable[[list[Json]], None] = lambda history: None,
    on_step: Callable[[int, int], None] = lambda done, total: None,
) -> Trained:
    job = resolve(job, data)
    settings, training, validation = job.train, data.split("train"), data.split("val")
    state = State.load(checkpoint) if checkpoint and checkpoint.exists() else State()
    started = time.perf_counter() - state.seconds
    steps = plan(settings, len(training))
    batch = int(settings.batch_size)

    network = initial_network(job, data)
    with device.strategy().scope():
        trainer = Trainer(quick_copy(network, settings.precision), job, training.labels)
        optimizer = build_optimizer(settings, sum(steps))
        optimizer.build(trainer.network.trainable_weights)
        trainer.compile(optimizer, jit_compile=False, auto_scale_loss=False)
    variables = [*trainer.network.variables, trainer.last_losses, *optimizer.variables]
    if state.history:
        for variable, value in zip(variables, state.variables, strict=True):
            variable.assign(value)

    held_out = batches(validation, np.arange(len(validation)), batch, {})
    total = sum(steps)
    for epoch in range(len(state.history), len(steps)):
        if epoch and 0 < settings.patience <= epoch - state.best_epoch:
            break
        order = epoch_order(settings, trainer.last_losses.numpy(), job.seed, epoch)
        per_image = augment.draw(job.augment, len(training), data.size, job.seed, epoch)
        per_image["rows"] = np.arange(len(training))
        per_image["seeds"] = np.random.default_rng([job.seed, epoch, 4]).integers(
            2**31, size=len(training), dtype=np.int32
        )

        def after_step(
            step: int, logs: Json, epoch: int = epoch, done: int = sum(steps[:epoch])
        ) -> None:
            _require_finite(logs, job, epoch)
            on_step(done + step + 1, total)

        validate = len(validation) and epoch + 1 >= min(settings.validate_from, len(steps))
        logs = trainer.fit(
            batches(training, order, batch, per_image),
            validation_data=held_out if validate else None,
            callbacks=[keras.callbacks.LambdaCallback(on_train_batch_end=after_step)],
            shuffle=False,
            verbose=0,
        ).history
        scores = {name: values[0] for name, values in logs.items()}
        weights = trainer.network.get_weights()
        _require_finite(scores | {"weights": sum(w.sum() for w in weights)}, job, epoch)

        row = {"epoch": epoch + 1, "val_accuracy": None, "val_loss": None}
        row |= {name: round(value, 6) for name, value in scores.items()}
        state.history.append(row | {"seconds": round(time.perf_counter() - started, 3)})
        if state.best_epoch == epoch + 1:
            state.best_weights = weights
        if checkpoint:
            state.variables = [variable.numpy() for variable in variables]
            state.save(checkpoint)
        on_epoch(state.history)

    network.set_weights(state.best_weights)
    return Trained(network, state.history, state.best_epoch, time.perf_counter() - started)


def _require_finite(values: Json, job: Job, epoch: int) -> None:
    if not all(math.isfinite(value) for value in values.values()):
        raise UserError(
            f"{job.name} diverged in epoch {epoch + 1}: its loss is NaN or infinite. "
            f"Lower train.learning_rate from {job.train.learning_rate}."
        )
