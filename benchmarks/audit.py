"""The audit's list of wrong labels beside cleanlab's, and `unsure` on another set's pictures.

Give it two or more projects in which `photos` has run. It needs `pip install cleanlab`.
"""

import sys
from pathlib import Path

import numpy as np
from cleanlab.filter import find_label_issues

from cifarlab.audit.labels import true_class_odds
from cifarlab.data.dataset import Dataset
from cifarlab.data.folds import partition
from cifarlab.evaluation.calibration import softmax, temperature
from cifarlab.evaluation.likeness import unit
from cifarlab.models.dinov2_small import BACKBONE, Options
from cifarlab.runtime.predictor import Predictor
from cifarlab.training import frozen

SEEDS = range(3)


def spoiled(truth: np.ndarray, features: np.ndarray, kind: str, seed: int) -> np.ndarray:
    rng, classes = np.random.default_rng(seed), truth.max() + 1
    centres = unit(
        np.array([features[truth == c].mean(0) for c in range(classes)]) - features.mean(0)
    )
    other = {
        "clean": truth,
        "random": (truth + rng.integers(1, classes, len(truth))) % classes,
        "similar": (centres @ centres.T - 3 * np.eye(classes)).argmax(axis=1)[truth],
    }[kind]
    return np.where(rng.permutation(len(truth)) < len(truth) // 10, other, truth)


def compare_labels(data: Dataset) -> None:
    images, classes = data.indices("train", "val"), len(data.classes)
    features = frozen.extract(frozen.open_graph(BACKBONE, Options(), data.size), data, images)
    counts, judge = frozen.memberships(partition(data, 5), images)
    truth = data.rows.label[images]
    views = frozen.axes_of(BACKBONE, features, images)
    for kind in ("clean", "random", "similar"):
        errors = []
        for seed in SEEDS[: 1 if kind == "clean" else None]:
            labels = spoiled(truth, features, kind, seed)
            ours = true_class_odds(views, labels, classes, counts, judge)[images, labels] < 0.5
            # cleanlab gets the probabilities of the best head, calibrated.
            heads = frozen.fit_heads(BACKBONE, features, labels, classes, counts, judge)
            logits = heads.logits[images, judge]
            theirs = find_label_issues(
                labels, softmax(logits / temperature(logits, labels)), n_jobs=1
            )
            wrong = labels != truth
            errors.append(
                [[(wrong & ~named).sum(), (named & ~wrong).sum()] for named in (ours, theirs)]
            )
        ours, theirs = np.mean(errors, axis=0).round(1).tolist()
        print(f"{data.info.name}, {kind}: missed and falsely accused {ours}, cleanlab {theirs}")


def compare_unsure(project: Path, sets: list[Dataset]) -> None:
    predictor = Predictor.load(project / "models/dinov2_small-0/model.keras")
    shares = {
        data.info.name: predictor.judge(predictor.outputs_on(data, data.indices("test")))[1].mean()
        for data in sets
    }
    print(f"{project.name} flags", ", ".join(f"{v:.1%} of {name}" for name, v in shares.items()))


if __name__ == "__main__":
    projects = [Path(name) for name in sys.argv[1:]]
    sets = [Dataset(project / "data/processed") for project in projects]
    for project, data in zip(projects, sets, strict=True):
        compare_labels(data)
        compare_unsure(project, sets)
