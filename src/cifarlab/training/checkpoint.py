"""The state of a run after its last finished epoch."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from cifarlab.base.errors import warn
from cifarlab.base.files import atomic
from cifarlab.runs.records import Epoch


@dataclass
class State:
    history: list[Epoch] = field(default_factory=list)
    variables: list[np.ndarray] = field(default_factory=list)  # The network's and the optimizer's.
    best_weights: list[np.ndarray] = field(default_factory=list)

    @property
    def best_epoch(self) -> int:
        """The highest validation accuracy, then the lowest loss. Without validation, the last."""
        scored = [row for row in self.history if row.val_accuracy is not None]
        if not scored:
            return len(self.history)
        return max(scored, key=lambda row: (row.val_accuracy, -(row.val_loss or 0))).epoch

    @property
    def seconds(self) -> float:
        return self.history[-1].seconds if self.history else 0.0

    def save(self, path: Path) -> None:
        history = [row.model_dump() for row in self.history]
        header = json.dumps({"history": history, "variables": len(self.variables)})
        with atomic(path) as draft:
            np.savez(draft, np.array(header), *self.variables, *self.best_weights)

    @classmethod
    def load(cls, path: Path | None) -> State:
        """A new one, where there is no whole checkpoint."""
        if not path or not path.exists():
            return cls()
        try:
            with np.load(path) as stored:
                text, *arrays = stored.values()
        except Exception:  # NumPy and zipfile have many errors for a damaged file.
            warn("The checkpoint is damaged, so training starts from its first epoch.")
            return cls()
        header = json.loads(str(text))
        history = [Epoch(**row) for row in header["history"]]
        return cls(history, arrays[: header["variables"]], arrays[header["variables"] :])
