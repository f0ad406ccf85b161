"""Lets replicas call one network side by side, whatever state its layers keep."""

from typing import Any

from cifarlab.base.backend import keras, tf


class ReplicaScope(keras.StatelessScope):
    """Holds back what layers assign, and starts every random generator from `seed`.

    So no draw depends on earlier steps or on which replica came first, and a resumed run is exact.
    """

    def __init__(self, seed: tf.Tensor | int) -> None:
        super().__init__(collect_losses=True)
        self.seed, self.generators = seed, 0

    def get_current_value(self, variable: keras.Variable) -> Any:
        if variable.name == "seed_generator_state" and id(variable) not in self.state_mapping:
            self.generators += 1  # Each counts its draws on from a number far from the others'.
            state = tf.stack([self.seed, self.generators << 16])
            self.add_update((variable, tf.cast(state, variable.dtype)))
        return super().get_current_value(variable)

    def assigned(self, weights: list[keras.Variable]) -> dict[int, tf.Tensor]:
        """The new values, by their weight's index."""
        values = self.state_mapping
        return {i: values[id(weight)] for i, weight in enumerate(weights) if id(weight) in values}
