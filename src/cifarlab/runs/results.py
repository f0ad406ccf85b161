"""A trained model's stored records."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cifarlab.base.errors import UserError, reading
from cifarlab.base.workspace import EVALUATIONS, MODELS
from cifarlab.runs.records import Attention, Evaluation, Predictions, Training


@dataclass(frozen=True)
class Result:
    root: Path
    name: str  # MODEL-SEED
    training: Training
    evaluation: Evaluation | None  # None until this very training has been evaluated.

    @classmethod
    def read(cls, root: Path, name: str) -> Result:
        training = Training.read(root / MODELS / name / "training.json")
        path = root / EVALUATIONS / name / "evaluation.json"
        found = Evaluation.read(path) if path.exists() else None
        return cls(root, name, training, found if found and found.key == training.key else None)

    @property
    def model(self) -> str:
        return str(self.training.job["model"])

    @property
    def model_file(self) -> Path:
        return self.root / MODELS / self.name / "model.keras"

    @property
    def scores(self) -> Evaluation:
        if not self.evaluation:
            raise UserError(f"{self.name} has not been evaluated. Run `dvc repro`.")
        return self.evaluation

    @property
    def val_accuracy(self) -> float | None:
        return self.evaluation.val_accuracy if self.evaluation else None

    def test_probabilities(self) -> np.ndarray:
        with reading(path := self._evaluated("probabilities.npy")):
            return np.load(path)

    def predictions(self) -> Predictions | None:
        """Format 1 kept no names or ids of images."""
        if self.scores.format_version == 1:
            return None
        return Predictions.load(self._evaluated("predictions.npz"))

    def attention(self) -> Attention:
        return Attention.load(self._evaluated("attention.npz"))

    def _evaluated(self, name: str) -> Path:
        return self.root / EVALUATIONS / self.name / name


def run_names(models: list[str], seeds: list[int]) -> list[str]:
    """From the parameters: a model that was dropped from them leaves its files behind."""
    return [f"{model}-{seed}" for model in models for seed in seeds]


def stored_names(root: Path) -> list[str]:
    return sorted(path.name for path in (root / MODELS).glob("[!.]*") if path.is_dir())
