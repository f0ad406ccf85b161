"""A trained model's stored records."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cifarlab.base.files import Json, read_record
from cifarlab.base.workspace import EVALUATIONS, MODELS


@dataclass(frozen=True)
class Result:
    root: Path
    name: str  # MODEL-SEED
    training: Json
    evaluation: Json  # Empty until this very training has been evaluated.

    @classmethod
    def read(cls, root: Path, name: str) -> "Result":
        training = read_record(root / MODELS / name / "training.json")
        path = root / EVALUATIONS / name / "evaluation.json"
        evaluation = read_record(path) if path.exists() else {}
        return cls(
            root, name, training, evaluation if evaluation.get("key") == training["key"] else {}
        )

    @property
    def model(self) -> str:
        return str(self.training["job"]["model"])

    @property
    def model_file(self) -> Path:
        return self.root / MODELS / self.name / "model.keras"

    @property
    def val_accuracy(self) -> float | None:
        return self.evaluation.get("val_accuracy")

    def test_probabilities(self) -> np.ndarray:
        return np.load(self.root / EVALUATIONS / self.name / "probabilities.npy")


def run_names(params: Json) -> list[str]:
    """From the parameters: a model that was dropped from them leaves its files behind."""
    return [f"{model}-{seed}" for model in params["models"] for seed in params["seeds"]]


def stored_names(root: Path) -> list[str]:
    return sorted(path.parent.name for path in (root / MODELS).glob("[!.]*/training.json"))


def best_on_validation(results: list[Result]) -> Result | None:
    scored = [result for result in results if result.val_accuracy is not None]
    return max(scored, key=lambda result: result.val_accuracy or 0, default=None)
