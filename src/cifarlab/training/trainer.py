"""What `fit` does with one batch."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cifarlab.base.backend import keras, tf
from cifarlab.training import augment
from cifarlab.training.layers import ByteDropout, FusedBatchNorm, find
from cifarlab.training.settings import Job

Batch = dict[str, tf.Tensor]


class Trainer(keras.Model):
    """Splits each batch between replicas, which TensorFlow runs on separate cores."""

    def __init__(self, network: keras.Model, job: Job, labels: np.ndarray) -> None:
        super().__init__(autocast=False)
        self.network, self.job = network, job
        self.classes = network.output_shape[-1]
        counts = np.maximum(np.bincount(labels, minlength=self.classes), 1)
        balanced = len(labels) / (self.classes * counts)
        self.class_weights = balanced if job.train.class_weights else np.ones(self.classes)
        self.last_losses = self.add_weight(
            shape=labels.shape,
            initializer="ones",
            trainable=False,
            aggregation="only_first_replica",
        )
        self.mean_loss = keras.metrics.Mean(name="loss")
        self.mean_accuracy = keras.metrics.Mean(name="accuracy")
        # As functions of their own, these are traced once for all replicas.
        self._learn = tf.function(self._learn_from, autograph=False)
        self._score = tf.function(self._score_on, autograph=False)
        self.built = True

    @property
    def metrics(self) -> list[keras.Metric]:
        return [self.mean_loss, self.mean_accuracy]

    @tf.autograph.experimental.do_not_convert
    def train_step(self, batch: Batch) -> Batch:
        results = self._on_replicas(self._learn, batch)
        losses, hits, gradients, statistics = zip(*results, strict=True)
        self._track_statistics(statistics)
        summed = [tf.add_n(parts) for parts in zip(*gradients, strict=True)]
        self.optimizer.apply(summed, self.network.trainable_weights)
        if self.job.train.skip_easy:
            update = tf.IndexedSlices(tf.concat(losses, 0), batch["rows"])
            self.last_losses.value.scatter_update(update)
        return self._record(batch, losses, hits)

    @tf.autograph.experimental.do_not_convert
    def test_step(self, batch: Batch) -> Batch:
        return self._record(batch, *zip(*self._on_replicas(self._score, batch), strict=True))

    def _on_replicas(self, function: Callable[[Batch], Any], batch: Batch) -> list[Any]:
        count, replicas = tf.shape(batch["labels"])[0], self.job.train.replicas
        edges = [count * i // replicas for i in range(replicas + 1)]
        return [
            function({name: column[edges[i] : edges[i + 1]] for name, column in batch.items()})
            for i in range(replicas)
        ]

    def _learn_from(self, batch: Batch) -> tuple[Any, ...]:
        settings = self.job.train
        images, targets = batch["images"], tf.one_hot(batch["labels"], self.classes)
        images, targets = augment.apply(self.job.augment, images, targets, batch)
        weighted = targets * tf.constant(self.class_weights, tf.float32)
        spread = tf.reduce_mean(weighted, axis=1, keepdims=True)
        smoothed = weighted + settings.label_smoothing * (spread - weighted)
        for i, layer in enumerate(find(self.network, ByteDropout)):
            layer.seed = tf.stack([batch["seeds"][0], i])
        with tf.GradientTape() as tape:
            logits = tf.cast(self.network(images, training=True), tf.float32)
            log_probabilities = tf.nn.log_softmax(logits)
            loss = -tf.reduce_sum(smoothed * log_probabilities) / settings.batch_size
            for penalty in self.network.losses:
                loss += penalty / (
                    settings.replicas * self.distribute_strategy.num_replicas_in_sync
                )
            loss = self.optimizer.scale_loss(loss)
        gradients = tape.gradient(loss, [w.value for w in self.network.trainable_weights])
        statistics = [layer.measured for layer in find(self.network, FusedBatchNorm)]
        return *_losses_and_hits(targets, log_probabilities), gradients, statistics

    def _score_on(self, batch: Batch) -> tuple[tf.Tensor, tf.Tensor]:
        logits = tf.cast(self.network(batch["images"], training=False), tf.float32)
        targets = tf.one_hot(batch["labels"], self.classes)
        return _losses_and_hits(targets, tf.nn.log_softmax(logits))

    def _track_statistics(self, statistics: tuple[list[tf.Tensor], ...]) -> None:
        # A plain mean over the first steps, so that the initial 0 and 1 never linger.
        step = tf.cast(self.optimizer.iterations, tf.float32)
        share = tf.maximum(1 - self.job.train.batchnorm_momentum, 1 / (step + 1))
        for layer, *measured in zip(find(self.network, FusedBatchNorm), *statistics, strict=True):
            values = tf.unstack(tf.add_n(measured) / len(measured))
            for moving, value in zip(
                (layer.moving_mean, layer.moving_variance), values, strict=True
            ):
                moving.assign(moving.value + share * (value - moving.value))

    def _record(
        self, batch: Batch, losses: tuple[tf.Tensor, ...], hits: tuple[tf.Tensor, ...]
    ) -> Batch:
        self.mean_loss.update_state(tf.concat(losses, 0), batch["counts"])
        self.mean_accuracy.update_state(tf.concat(hits, 0), batch["counts"])
        return {metric.name: metric.result() for metric in self.metrics}


def _losses_and_hits(targets: tf.Tensor, log_probabilities: tf.Tensor) -> tuple[tf.Tensor, ...]:
    """The loss without smoothing or weights, so that training and validation curves compare."""
    losses = -tf.reduce_sum(targets * log_probabilities, axis=1)
    return losses, tf.cast(tf.argmax(targets, 1) == tf.argmax(log_probabilities, 1), tf.float32)
