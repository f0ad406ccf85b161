"""What `fit` does with one batch."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cifarlab.base.backend import keras, tf
from cifarlab.training import augment
from cifarlab.training.layers import FusedBatchNorm, find
from cifarlab.training.replica import ReplicaScope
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
        keras.random.uniform(())  # Makes Keras's global generator, which no trace may do.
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
        losses, hits, gradients, assigned = zip(*results, strict=True)
        devices = tf.distribute.get_replica_context()
        if assigned[0]:
            self._update_state(devices.all_reduce("mean", _added(assigned)))
        summed = _added(gradients)
        if self.job.train.precision == "float16":
            # Keras looks for an overflow on one device, and only then adds up those of all.
            summed = devices.all_reduce("mean", summed)
        self.optimizer.apply(summed, self.network.trainable_weights)
        if self.job.train.skip_easy:
            seen = devices.all_gather([tf.concat(losses, 0), batch["rows"]], axis=0)
            self.last_losses.value.scatter_update(tf.IndexedSlices(*seen))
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
        with tf.GradientTape() as tape:
            with ReplicaScope(batch["seeds"][0]) as scope:
                logits = tf.cast(self.network(images, training=True), tf.float32)
            log_probabilities = tf.nn.log_softmax(logits)
            loss = -tf.reduce_sum(smoothed * log_probabilities) / settings.batch_size
            for penalty in scope.losses + self.network.losses:
                loss += penalty / (
                    settings.replicas * self.distribute_strategy.num_replicas_in_sync
                )
            loss = self.optimizer.scale_loss(loss)
        weights = [weight.value for weight in self.network.trainable_weights]
        gradients = tape.gradient(loss, weights, unconnected_gradients="zero")
        assigned = scope.assigned(self.network.weights)
        return *_losses_and_hits(targets, log_probabilities), gradients, assigned

    def _score_on(self, batch: Batch) -> tuple[tf.Tensor, tf.Tensor]:
        with ReplicaScope(0):
            logits = tf.cast(self.network(batch["images"], training=False), tf.float32)
        targets = tf.one_hot(batch["labels"], self.classes)
        return _losses_and_hits(targets, tf.nn.log_softmax(logits))

    def _update_state(self, totals: dict[int, tf.Tensor]) -> None:
        """Give each weight that the replicas assigned to the mean of their values."""
        # A plain mean over the first steps, so that the initial 0 and 1 never linger.
        step = tf.cast(self.optimizer.iterations, tf.float32)
        share = tf.maximum(1 - self.job.train.batchnorm_momentum, 1 / (step + 1))
        moving = {id(w) for layer in find(self.network, FusedBatchNorm) for w in layer.weights}
        weights = self.network.weights
        for index, total in totals.items():
            weight, value = weights[index], total / self.job.train.replicas
            if id(weight) in moving:
                value = weight.value + share * (value - weight.value)
            weight.assign(tf.cast(value, weight.dtype))

    def _record(
        self, batch: Batch, losses: tuple[tf.Tensor, ...], hits: tuple[tf.Tensor, ...]
    ) -> Batch:
        self.mean_loss.update_state(tf.concat(losses, 0), batch["counts"])
        self.mean_accuracy.update_state(tf.concat(hits, 0), batch["counts"])
        return {metric.name: metric.result() for metric in self.metrics}


def _added(replicas: tuple[Any, ...]) -> Any:
    return tf.nest.map_structure(lambda *parts: tf.add_n(parts), *replicas)


def _losses_and_hits(targets: tf.Tensor, log_probabilities: tf.Tensor) -> tuple[tf.Tensor, ...]:
    """The loss without smoothing or weights, so that training and validation curves compare."""
    losses = -tf.reduce_sum(targets * log_probabilities, axis=1)
    return losses, tf.cast(tf.argmax(targets, 1) == tf.argmax(log_probabilities, 1), tf.float32)
