"""Scores one saved model, by the very code that `predict` runs."""

from pathlib import Path

import numpy as np

from cifarlab.base.errors import reading
from cifarlab.base.files import atomic
from cifarlab.base.text import write_csv
from cifarlab.base.workspace import EVALUATIONS, MODELS, PROCESSED
from cifarlab.data.dataset import Dataset
from cifarlab.evaluation.calibration import softmax
from cifarlab.evaluation.metrics import accuracy, score
from cifarlab.runs.records import Attention, Evaluation, Predictions, Training
from cifarlab.runtime.predictor import Predictor

EXPLAINED = 3  # Right images, and as many wrong ones.


def run(name: str) -> None:
    data, folder = Dataset(PROCESSED), MODELS / name
    training, predictor = (
        Training.read(folder / "training.json"),
        Predictor.load(folder / "model.keras"),
    )
    with reading(folder / "held_out.npz"), np.load(folder / "held_out.npz") as stored:
        held, on_held = stored["indices"], softmax(stored["logits"] / predictor.card.temperature)
    test, labels = data.indices("test"), data.rows.label
    on_test, unsure = predictor.judge(predictor.outputs_on(data, test))
    commonest = np.bincount(labels[data.indices("train")]).argmax()
    record = Evaluation(
        **dict(score(on_test, labels[test], unsure)),
        key=training.key,
        val_accuracy=accuracy(on_held, labels[held]),
        majority_baseline=float(np.mean(labels[test] == commonest)),
    )
    order = np.argsort(np.concatenate([held, test]))
    rows, found = (
        data.rows[np.concatenate([held, test])[order]],
        np.vstack([on_held, on_test])[order],
    )
    predictions = Predictions(
        rows.id, rows.file, rows.group, rows.split, rows.label, found.argmax(1), found.max(1)
    )
    shown = _worth_explaining(predictions.test)
    with atomic(EVALUATIONS / name) as draft:
        record.write(draft / "evaluation.json")
        np.save(draft / "probabilities.npy", on_test)
        predictions.save(draft / "predictions.npz")
        _write_table(predictions, data.classes, draft / "predictions.csv")
        Attention(shown, predictor.attention(data.pixels(test[shown]))).save(
            draft / "attention.npz"
        )
    print(f"{name}: {record.test_accuracy:.2%} on the test set")


def _worth_explaining(test: Predictions) -> np.ndarray:
    """Right images of different classes, then the most confident mistakes."""
    surest = np.argsort(-test.confidence, kind="stable")
    right, wrong = surest[test.right[surest]], surest[~test.right[surest]]
    _, firsts = np.unique(test.label[right], return_index=True)
    varied = np.concatenate([right[np.sort(firsts)], np.delete(right, firsts)])
    return np.concatenate([varied[:EXPLAINED], wrong[:EXPLAINED]])


def _write_table(found: Predictions, classes: list[str], path: Path) -> None:
    names = np.array(classes)
    confidence = (f"{value:.6f}" for value in found.confidence)
    columns = found.file, found.split, names[found.label], names[found.predicted], confidence
    header = "file", "split", "label", "predicted", "confidence"
    write_csv(path, header, zip(*columns, strict=True))
