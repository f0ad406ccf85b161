"""From a job to a model that is ready to store: folds, the head, fine-tuning and calibration."""

import dataclasses
import math
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

import numpy as np

from cifarlab.base.files import Json
from cifarlab.data.dataset import Dataset
from cifarlab.data.folds import Part, partition
from cifarlab.evaluation.calibration import cross_entropy, softmax, temperature
from cifarlab.evaluation.likeness import likeness, unit
from cifarlab.evaluation.metrics import accuracy
from cifarlab.models import backbone_of, options_of, stays_frozen
from cifarlab.models.pretrained.backbone import Backbone
from cifarlab.runs.records import Epoch
from cifarlab.runtime.model_file import Card
from cifarlab.runtime.predictor import Predictor
from cifarlab.training.settings import Job

Head = tuple[np.ndarray, np.ndarray]
MOST_KNOWN, MOST_PROBED = 1500, 1000
UNSURE_SHARE = 0.03  # Of held-out images, for each of the two reasons.
SURE_ENOUGH = 0.9


@dataclasses.dataclass(frozen=True)
class Watcher:
    on_epoch: Callable[[list[Epoch], str], None] = lambda history, fold: None
    on_step: Callable[[int, int], None] = lambda done, total: None


@dataclasses.dataclass(frozen=True)
class Fitted:
    predictor: Predictor
    save: Callable[[Path, float], Json]  # Writes the Keras file at a temperature; gives its sizes.
    parts: list[Part]
    logits: np.ndarray  # Of the held-out images, part after part.
    history: list[Epoch]
    best_epoch: int
    seconds: float
    weights: str  # Which they are, in words.

    @property
    def held_out(self) -> np.ndarray:
        return np.concatenate([part.held_out for part in self.parts])

    def val_accuracy(self, data: Dataset) -> float | None:
        return accuracy(self.logits, data.rows.label[self.held_out])


def fit(job: Job, data: Dataset, checkpoints: Path | None, watcher: Watcher) -> Fitted:
    parts = partition(data, job.folds, job.seed, job.train.max_images)
    if not (backbone := backbone_of(job.model)):
        return _fit_network(job, data, parts, [None] * len(parts), checkpoints, watcher)

    frozen, heads = _fit_head(job, data, parts, backbone)
    if stays_frozen(job.model, job.arch):
        return frozen

    def after_head(history: list[Epoch]) -> list[Epoch]:
        later = [r.model_copy(update={"seconds": r.seconds + frozen.seconds}) for r in history]
        return frozen.history + later

    told = Watcher(lambda rows, fold: watcher.on_epoch(after_head(rows), fold), watcher.on_step)
    tuned = _fit_network(job, data, parts, [*heads], checkpoints, told)
    before, after = frozen.val_accuracy(data), tuned.val_accuracy(data)
    if before is not None and after is not None and after <= before:
        words = f"{frozen.weights} (fine-tuning was no better: {after:.1%} against {before:.1%})"
        kept = dataclasses.replace(frozen, weights=words)
    else:
        kept = dataclasses.replace(tuned, weights=f"{tuned.weights} of fine-tuning")
    seconds = frozen.seconds + tuned.seconds
    return dataclasses.replace(kept, history=after_head(tuned.history), seconds=seconds)


def calibrated(fitted: Fitted, data: Dataset) -> Predictor:
    """With the temperature, and the limits for `unsure`, that the held-out images call for."""
    held, predictor = fitted.held_out, fitted.predictor
    arrays = predictor.arrays | {"trained_on": data.rows.id[fitted.parts[-1].train]}
    if not len(held):
        return Predictor(predictor.card, predictor.network, arrays)
    divisor = temperature(fitted.logits, data.rows.label[held])
    confidence = softmax(fitted.logits / divisor).max(axis=1)
    rng = np.random.default_rng(0)
    known, probed = (
        np.sort(rng.permutation(images)[:most])
        for images, most in ((fitted.parts[-1].train, MOST_KNOWN), (held, MOST_PROBED))
    )
    bank = unit(predictor.outputs_on(data, known)["features"])
    groups = data.rows.group[probed], data.rows.group[known]
    alike = likeness(predictor.outputs_on(data, probed)["features"], bank, groups)
    limits = {
        "temperature": divisor,
        "least_confidence": float(np.clip(np.quantile(confidence, UNSURE_SHARE), 0.5, SURE_ENOUGH)),
        "least_likeness": float(np.quantile(alike, UNSURE_SHARE, method="lower")),
    }
    card = predictor.card.model_copy(update=limits)
    return Predictor(card, predictor.network, arrays | {"known": bank})


def _card(job: Job, data: Dataset) -> Card:
    backbone = backbone_of(job.model)
    return Card(
        classes=data.classes,
        image_size=data.size,
        preparation=data.info.preparation,
        model=job.model,
        arch=job.arch,
        credit=backbone.credit if backbone else None,
    )


def _fit_head(
    job: Job, data: Dataset, parts: list[Part], backbone: Backbone
) -> tuple[Fitted, list[Head]]:
    from cifarlab.training import frozen
    from cifarlab.training.template import save_frozen

    started = time.perf_counter()
    graph = frozen.open_graph(backbone, options_of(job.model, job.arch), data.size)
    images = np.union1d(parts[-1].train, parts[-1].held_out)
    labels, classes = data.rows.label[images], len(data.classes)
    counts, judge = frozen.memberships(parts, images)
    if job.train.class_weights:
        sizes = np.maximum(np.bincount(labels, counts[:, -1], classes), 1)
        counts *= (sizes.mean() / sizes)[labels, None]
    features = frozen.extract(graph, data, images)
    found = frozen.fit_heads(backbone, features, labels, classes, counts, judge)
    heads = [found.heads.axes.dense(weights) for weights in found.heads.weights.swapaxes(0, 1)]

    held = np.searchsorted(images, np.concatenate([part.held_out for part in parts]))
    logits, seen = found.logits[held, judge[held]], counts[:, -1] > 0
    row = Epoch(
        epoch=0,
        accuracy=accuracy(found.logits[seen, -1], labels[seen]) or 0,
        loss=cross_entropy(found.logits[seen, -1], labels[seen]),
        val_accuracy=accuracy(logits, labels[held]),
        val_loss=cross_entropy(logits, labels[held]) if len(held) else None,
        seconds=round(time.perf_counter() - started, 3),
    )
    kernel, bias = heads[-1]
    predictor = Predictor(_card(job, data), graph, {"kernel": kernel, "bias": bias})

    def save(path: Path, divisor: float) -> Json:
        return save_frozen(job, data, graph.digest, (kernel / divisor, bias / divisor), path)

    words = f"a head on the frozen features of {found.choice}"
    return Fitted(predictor, save, parts, logits, [row], 0, row.seconds, words), heads


def _fit_network(
    job: Job,
    data: Dataset,
    parts: list[Part],
    heads: list[Head | None],
    checkpoints: Path | None,
    watcher: Watcher,
) -> Fitted:
    from cifarlab.training import shipping
    from cifarlab.training.loop import train

    # A fold that chose its own best epoch would flatter its images. With patience, one does.
    last_epoch = math.ceil(job.train.epochs) if parts[1:] and not job.train.patience else None
    logits, histories, seconds = [np.empty((0, len(data.classes)), np.float32)], [], 0.0
    for number, (part, head) in enumerate(zip(parts, heads, strict=True), 1):
        final = number == len(parts)
        fold = "" if len(parts) == 1 else "all images" if final else f"fold {number}"
        trained = train(
            job,
            data,
            checkpoints and checkpoints / f"state-{number}.npz",
            lambda history, fold=fold: watcher.on_epoch(history, fold),  # type: ignore[misc]
            watcher.on_step,
            part,
            head,
            last_epoch,
        )
        last_epoch, seconds = trained.best_epoch, seconds + trained.seconds
        # Trials, which keep no checkpoints, keep no model either.
        network = shipping.runnable(
            trained.network, data, job.train.tta, final and bool(checkpoints)
        )
        predictor = Predictor(_card(job, data), network, {})
        if len(part.held_out):
            logits.append(predictor.outputs_on(data, part.held_out)["logits"])
            histories.append(trained.history)

    def save(path: Path, divisor: float) -> Json:
        return shipping.save(trained.network, data, job.train.tta, divisor, path)

    history = _mean(histories) if histories[1:] else trained.history
    words = f"the weights of epoch {trained.best_epoch}"
    found = np.concatenate(logits)
    return Fitted(predictor, save, parts, found, history, trained.best_epoch, seconds, words)


def _mean(histories: list[list[Epoch]]) -> list[Epoch]:
    def over(rows: tuple[Epoch, ...]) -> Epoch:
        columns = {name: [getattr(row, name) for row in rows] for name in Epoch.model_fields}
        return Epoch.model_validate(
            {k: None if None in v else fmean(v) for k, v in columns.items()}
        )

    return [over(rows) for rows in zip(*histories, strict=False)]
