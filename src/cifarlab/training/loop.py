"""Training one network, from loaded arrays to final weights."""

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
from cifarlab.data.folds import Part, partition
from cifarlab.models import backbone_of
from cifarlab.runs.records import Epoch
from cifarlab.training import augment, device
from cifarlab.training.batches import batches, epoch_order, plan
from cifarlab.training.checkpoint import State
from cifarlab.training.layers import quick_copy
from cifarlab.training.network import initial_network, pretrained_network
from cifarlab.training.optimizers import build_optimizer
from cifarlab.training.settings import Job
from cifarlab.training.trainer import Trainer

GENTLE_RATE = 3e-4


@dataclass(frozen=True)
class Trained:
    network: keras.Model  # Stock float32 layers, with the kept epoch's weights.
    history: list[Epoch]
    best_epoch: int
    seconds: float


def resolve(job: Job, data: Dataset) -> Job:
    """The job with every `auto` under `train` replaced, for this data and this machine."""
    images = partition(data, job.folds, job.seed, job.train.max_images)[0].train
    gentle = None
    if backbone := backbone_of(job.model):
        gentle = backbone.fine_tuning_rate
    elif "auto" in (job.train.optimizer, job.train.learning_rate):
        gentle = GENTLE_RATE if initial_network(job, data, images)[1] >= 0.5 else None
    settings = job.train.resolve(len(images), device.best_precision(), gentle)
    return job.model_copy(update={"train": settings})


def train(
    job: Job,
    data: Dataset,
    checkpoint: Path | None = None,
    on_epoch: Callable[[list[Epoch]], None] = lambda history: None,
    on_step: Callable[[int, int], None] = lambda done, total: None,
    part: Part | None = None,
    head: tuple[np.ndarray, np.ndarray] | None = None,
    last_epoch: int | None = None,
) -> Trained:
    """`head` starts a pretrained network. `last_epoch` is kept, in place of the best one."""
    job = resolve(job, data)
    part = part or partition(data, max_images=job.train.max_images, seed=job.seed)[0]
    settings, count = job.train, len(part.train)
    state = State.load(checkpoint)
    started = time.perf_counter() - state.seconds
    steps, batch = plan(settings, count), int(settings.batch_size)

    if head:
        network, loaded = pretrained_network(job, data, *head), 1.0
    else:
        network, loaded = initial_network(job, data, part.train)
    with device.strategy().scope():
        trainer = Trainer(quick_copy(network, settings.precision), job, data.rows.label[part.train])
        optimizer = build_optimizer(settings, sum(steps), loaded=loaded > 0)
        optimizer.build(trainer.network.trainable_weights)
        trainer.compile(optimizer, jit_compile=False, auto_scale_loss=False)
    variables = [*trainer.network.variables, trainer.last_losses, *optimizer.variables]
    if state.history:
        for variable, value in zip(variables, state.variables, strict=True):
            variable.assign(value)

    held_out = batches(data, part.held_out, np.arange(len(part.held_out)), batch, {})
    steps = steps[:last_epoch]
    for epoch in range(len(state.history), len(steps)):
        if epoch and not last_epoch and 0 < settings.patience <= epoch - state.best_epoch:
            break
        order = epoch_order(settings, trainer.last_losses.numpy(), job.seed, epoch)
        per_image = augment.draw(job.augment, count, data.size, job.seed, epoch)
        per_image["rows"] = np.arange(count)
        per_image["seeds"] = np.random.default_rng([job.seed, epoch, 4]).integers(
            2**31, size=count, dtype=np.int32
        )

        def after_step(
            step: int, logs: Json, epoch: int = epoch, done: int = sum(steps[:epoch])
        ) -> None:
            _require_finite(logs, job, epoch)
            on_step(done + step + 1, sum(steps))

        validate = len(part.held_out) and epoch + 1 >= min(settings.validate_from, len(steps))
        logs = trainer.fit(
            batches(data, part.train, order, batch, per_image),
            validation_data=held_out if validate else None,
            callbacks=[keras.callbacks.LambdaCallback(on_train_batch_end=after_step)],
            shuffle=False,
            verbose=0,
        ).history
        scores = {name: round(values[0], 6) for name, values in logs.items()}
        weights = trainer.network.get_weights()
        _require_finite(scores | {"weights": sum(w.sum() for w in weights)}, job, epoch)

        seconds = round(time.perf_counter() - started, 3)
        state.history.append(Epoch(epoch=epoch + 1, seconds=seconds, **scores))
        if last_epoch or state.best_epoch == epoch + 1:
            state.best_weights = weights
        if checkpoint:
            state.variables = [variable.numpy() for variable in variables]
            state.save(checkpoint)
        paused = time.perf_counter()
        on_epoch(state.history)
        started += time.perf_counter() - paused  # Logging is no part of a model's cost.

    network.set_weights(state.best_weights)
    kept = last_epoch or state.best_epoch
    return Trained(network, state.history, kept, time.perf_counter() - started)


def _require_finite(values: Json, job: Job, epoch: int) -> None:
    if not all(math.isfinite(value) for value in values.values()):
        raise UserError(
            f"{job.name} diverged in epoch {epoch + 1}: its loss is NaN or infinite. "
            f"Lower train.learning_rate from {job.train.learning_rate}."
        )
