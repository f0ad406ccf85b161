"""What a trained model's folders hold, beside the model itself."""

from dataclasses import dataclass

import numpy as np

from cifarlab.base.files import Json
from cifarlab.base.records import Fields, Record
from cifarlab.data.dataset import DataInfo, Table


class Provenance(Fields):
    commit: str | None
    uncommitted_code: bool
    experiment: str | None  # DVC's name for the one that finished the run.
    version: str = "0.1.0"  # Of cifarlab.
    code: str | None = None  # A digest of the code that trained the model.
    project: str | None = None  # The repository's first commit, which its clones share.


class Epoch(Fields):
    epoch: int  # 0 is the head that was fitted on frozen features.
    accuracy: float
    loss: float
    val_accuracy: float | None = None
    val_loss: float | None = None
    seconds: float


class Start(Record):
    """What is known before training."""

    name: str  # MODEL-SEED
    key: str  # The run's lasting identity.
    started: float
    threads: int | None = None
    device: str | None = None
    versions: dict[str, str]
    job: Json
    data: DataInfo
    provenance: Provenance


class Training(Start):
    """models/NAME/training.json"""

    parameters: int
    train_seconds: float
    best_epoch: int
    history: list[Epoch]  # With folds, the mean over them.
    layers: list[tuple[str, str, list[int | None], int]]  # Name, type, output and parameters.
    pretrained: bool = False
    folds: int = 0
    shipped: str = ""  # In a sentence: which weights were saved, and what they were trained on.

    @property
    def best(self) -> Epoch:
        return next(row for row in self.history if row.epoch == self.best_epoch)


class Bin(Fields):
    confidence: float
    accuracy: float
    count: int


class Scores(Fields):
    """Of one model on one set of labelled images. Lists have an entry for each class."""

    test_accuracy: float
    test_loss: float
    balanced_accuracy: float
    calibration_error: float
    precision: list[float]
    recall: list[float]
    f1: list[float]
    support: list[int]
    confusion: list[tuple[int, int, int]]  # True class, predicted class and images.
    reliability: list[Bin]
    unsure_share: float | None = None
    sure_accuracy: float | None = None  # Of the images that are not flagged as unsure.


class Evaluation(Record, Scores):
    """evaluations/NAME/evaluation.json"""

    key: str
    val_accuracy: float | None  # With folds, over every image outside the test set.
    majority_baseline: float


@dataclass(frozen=True)
class Predictions(Table):
    """evaluations/NAME/predictions.npz: each image, as judged by weights that never saw it."""

    id: np.ndarray
    file: np.ndarray
    group: np.ndarray
    split: np.ndarray  # With folds, "train" counts as validation too.
    label: np.ndarray
    predicted: np.ndarray
    confidence: np.ndarray

    @property
    def right(self) -> np.ndarray:
        return self.label == self.predicted

    @property
    def validation(self) -> Predictions:
        return self[self.split != "test"]

    @property
    def test(self) -> Predictions:
        return self[self.split == "test"]


@dataclass(frozen=True)
class Attention(Table):
    """evaluations/NAME/attention.npz: what the model looked at, in a few test images."""

    row: np.ndarray  # Among the test images.
    heat: np.ndarray  # A coarse square map for each, from 0 to 1.


class Standing(Fields):
    """One model over its seeds: a row of the leaderboard, and of metrics/summary.json."""

    val_accuracy: float | None
    test_accuracy: float
    test_accuracy_std: float | None
    test_ci_low: float
    test_ci_high: float
    p_vs_leader: float | None = None
    balanced_accuracy: float
    test_loss: float
    parameters: int
    train_seconds: float


class Comparison(Record):
    """reports/figures/NAME/comparison.json: where a run stood in the latest report."""

    key: str
    summary: Standing
