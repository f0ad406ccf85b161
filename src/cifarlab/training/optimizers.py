"""Optimizers and learning-rate schedules."""

import math
from typing import Any

from cifarlab.base.backend import keras, tf
from cifarlab.training.settings import TrainSettings


class Schedule(keras.optimizers.schedules.LearningRateSchedule):
    """The full rate for the `hold` share of the steps, then a decay to zero."""

    def __init__(self, settings: TrainSettings, steps: int) -> None:
        self.settings, self.steps = settings, steps

    def __call__(self, step: tf.Tensor) -> tf.Tensor:
        settings = self.settings
        done = tf.cast(step, tf.float32) / self.steps
        left = tf.clip_by_value((1 - done) / (1 - settings.hold), 0.0, 1.0)
        if settings.schedule == "constant":
            left = tf.ones_like(left)
        elif settings.schedule == "cosine":
            left = (1 - tf.cos(math.pi * left)) / 2
        return settings.learning_rate * left


class Muon(keras.optimizers.Optimizer):
    """Muon for convolution kernels and Adam for the rest. Keras's own Muon skips convolutions.

    The rate is the share of a kernel that a step replaces. Drawn kernels are held at unit norm for
    that. Loaded ones keep their scale, which later layers rely on, and the step is scaled instead.
    """

    MOMENTUM = 0.6
    # Adam's rates, as shares of the kernels'. A dense layer's falls with the root of its inputs.
    BIAS_SHARE, DENSE_SHARE = 0.15, 0.5

    def __init__(self, matmul_dtype: str, loaded: bool = False, **options: Any) -> None:
        super().__init__(**options)
        self.matmul_dtype, self.loaded = matmul_dtype, loaded

    def build(self, variables: list[keras.Variable]) -> None:
        super().build(variables)
        self.moments = [
            [self.add_variable_from_reference(v) for _ in range(1 if len(v.shape) == 4 else 2)]
            for v in variables
        ]

    def update_step(self, gradient: tf.Tensor, variable: tf.Variable, rate: tf.Tensor) -> None:
        moments = self.moments[self._get_variable_index(variable)]
        if len(variable.shape) == 4:
            self._muon_step(gradient, variable, rate, *moments)
        else:
            inputs = math.prod(variable.shape[:-1])
            share = min(self.BIAS_SHARE, self.DENSE_SHARE / math.sqrt(inputs))
            self._adam_step(gradient, variable, rate * share, *moments)

    def _muon_step(
        self, gradient: tf.Tensor, kernel: tf.Variable, rate: tf.Tensor, velocity: keras.Variable
    ) -> None:
        momentum = self.MOMENTUM * velocity.value + gradient
        self.assign(velocity, momentum)
        filters = kernel.shape[-1]
        nesterov = tf.reshape(gradient + self.MOMENTUM * momentum, [-1, filters])
        direction = tf.reshape(orthogonalize(nesterov, self.matmul_dtype), kernel.shape)
        norm = tf.sqrt(2 * tf.nn.l2_loss(kernel) / filters)
        if self.loaded:
            self.assign_sub(kernel, rate * norm * direction)
        else:
            self.assign(kernel, kernel * tf.math.reciprocal_no_nan(norm) - rate * direction)

    def _adam_step(
        self, gradient: tf.Tensor, variable: tf.Variable, rate: tf.Tensor, *moments: keras.Variable
    ) -> None:
        step = tf.cast(self.iterations + 1, tf.float32)
        mean, square = (moment.value.handle for moment in moments)
        tf.raw_ops.ResourceApplyAdam(  # One pass over the weights, where Keras makes a dozen.
            var=variable.handle,
            m=mean,
            v=square,
            beta1_power=0.9**step,
            beta2_power=0.99**step,
            lr=rate,
            beta1=0.9,
            beta2=0.99,
            epsilon=1e-8,
            grad=gradient,
        )


def orthogonalize(matrix: tf.Tensor, dtype: str = "float32") -> tf.Tensor:
    """Push all singular values towards one, by three Newton-Schulz steps."""
    if matrix.shape[0] < matrix.shape[1]:  # The Gram matrix is cheaper on the short side.
        return tf.transpose(orthogonalize(tf.transpose(matrix), dtype))
    x = tf.cast(matrix * tf.math.rsqrt(2 * tf.nn.l2_loss(matrix) + 1e-30), dtype)
    identity = tf.eye(matrix.shape[1], dtype=dtype)
    for _ in range(3):  # Every sum is of small matrices, since a CPU is slow to add in bfloat16.
        gram = tf.matmul(x, x, transpose_a=True)
        x @= 3.4445 * identity + gram @ (2.0315 * gram - 4.775 * identity)
    return tf.cast(x, tf.float32)


def build_optimizer(
    settings: TrainSettings, steps: int, loaded: bool = False
) -> keras.optimizers.Optimizer:
    """`loaded` says that the first weights were loaded rather than drawn."""
    common = {
        "learning_rate": Schedule(settings, steps),
        "weight_decay": settings.weight_decay or None,
    }
    optimizer = {
        "muon": lambda: Muon(
            "bfloat16" if settings.precision == "bfloat16" else "float32", loaded, **common
        ),
        "adam": lambda: keras.optimizers.Adam(**common),
        "adamw": lambda: keras.optimizers.AdamW(**common | {"weight_decay": settings.weight_decay}),
        "rmsprop": lambda: keras.optimizers.RMSprop(**common),
        "sgd": lambda: keras.optimizers.SGD(momentum=0.9, nesterov=True, **common),
    }[settings.optimizer]()
    if settings.precision == "float16":  # Small gradients would round to zero.
        return keras.optimizers.LossScaleOptimizer(optimizer)
    return optimizer
