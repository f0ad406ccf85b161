"""The state of a run after its last finished epoch."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from cifarlab.base.files import Json, atomic


@dataclass
class State:
    history: list[Json] = field(default_factory=list)
    variables: list[np.ndarray] = field(default_factory=list)  # The network's and the optimizer's.
    best_weights: list[np.ndarray] = field(default_factory=list)

    @property
    def best_epoch(self) -> int:
        """The highest validation accuracy, then the lowest loss. Without validation, the last."""
        scored = [row for row in self.history if row["val_accuracy"] is not None]
        if not scored:
            return len(self.history)
        return int(max(scored, key=lambda row: (row["val_accuracy"], -row["val_loss"]))["epoch"])

    @property
    def seconds(self) -> float:
        return float(self.history[-1]["seconds"]) if self.history else 0.0

    def save(self, path: Path) -> None:
        header = json.dumps({"history": self.history, "variables": len(self.variables)})
        with atomic(path) as draft:
            np.savez(draft, np.array(header), *self.variables, *self.best_weights)

    @classmethod
    def load(cls, path: Path) -> "State":
        with np.load(path) as stored:
            text, *arrays = stored.values()
        header = json.loads(str(text))
        return cls(header["history"], arrays[: header["variables"]], arrays[header["variables"] :])
