"""`cifarlab evaluate`: scores a model on another labelled source."""

import itertools
import json
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from cifarlab.base.errors import UserError
from cifarlab.base.files import Json
from cifarlab.base.parallel import cores
from cifarlab.base.text import printable
from cifarlab.base.workspace import PROCESSED, enclosing_project
from cifarlab.data.copies import matches
from cifarlab.data.dataset import Rows
from cifarlab.data.own.names import fold
from cifarlab.data.preprocess import labelled_images
from cifarlab.data.settings import DataSettings
from cifarlab.evaluation.metrics import score
from cifarlab.evaluation.statistics import wilson_interval
from cifarlab.inference.classifier import Classifier
from cifarlab.runtime.graph import PIXELS_PER_PIECE

SHOWN_MISTAKES = 20


def evaluate(classifier: Classifier, source: DataSettings) -> Json:
    number = {fold(name): position for position, name in enumerate(classifier.classes)}
    trained_on = classifier.predictor.arrays.get("trained_on", np.empty(0, np.uint64))
    known, unknown, repeats = set(trained_on.tolist()), Counter[str](), 0
    rows, taken, seen = [], set(), 0
    judged: list[tuple[np.ndarray, np.ndarray]] = []
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(cores()) as pool:
        images = labelled_images(source, classifier.size, classifier.preparation, Path(scratch))
        step = 4 * PIXELS_PER_PIECE // classifier.size**2
        for piece in itertools.batched(images, step, strict=False):
            fresh = []
            for identity, file, label, signature, pixels in piece:
                if identity in known:
                    seen += 1
                elif fold(label) not in number:
                    unknown[label] += 1
                elif identity in taken:
                    repeats += 1
                else:
                    taken.add(identity)
                    rows.append((file, number[fold(label)], signature))
                    fresh.append(pixels)
            parts = np.array_split(np.array(fresh), min(cores(), len(fresh))) if fresh else []
            judged += map(classifier.predictor.judge, pool.map(classifier.predictor.outputs, parts))

    signatures = _signatures(trained_on)
    new = ~matches(np.array([row[2] for row in rows], np.uint8), signatures)
    if not new.any():
        raise UserError(
            f"No image is left to score: the model trained on {seen + len(rows):,}, and "
            f"{unknown.total():,} are of other classes {list(unknown)[:10]}. "
            f"Give new images of its classes: {', '.join(classifier.classes[:20])}."
        )
    files, labels = (np.array([row[column] for row in rows])[new] for column in (0, 1))
    probabilities, unsure = (np.concatenate(column)[new] for column in zip(*judged, strict=True))
    return _figures(classifier.classes, files, labels, probabilities, unsure) | {
        "trained_on": seen + int((~new).sum()),
        "checked_for": "copies" if len(signatures) else "identical files" if known else "nothing",
        "repeated": repeats,
        "unknown_classes": dict(unknown),
    }


def _signatures(trained_on: np.ndarray) -> np.ndarray:
    """They show a little of each picture, so they stay with the project and out of the model."""
    path = (enclosing_project() or Path()) / PROCESSED / "rows.npz"
    if not path.exists():
        return np.empty(0, np.uint8)
    rows = Rows.load(path)
    return rows.signature[np.isin(rows.id, trained_on)]


def _figures(
    classes: list[str], files: np.ndarray, labels: np.ndarray, found: np.ndarray, unsure: np.ndarray
) -> Json:
    scores, predicted, confidence = score(found, labels, unsure), found.argmax(1), found.max(1)
    low, high = wilson_interval(scores.test_accuracy, len(labels))
    columns = zip(classes, scores.support, scores.precision, scores.recall, strict=True)
    return {
        "images": len(labels),
        "accuracy": scores.test_accuracy,
        "ci_low": low,
        "ci_high": high,
        "balanced_accuracy": scores.balanced_accuracy,
        "unsure_share": scores.unsure_share,
        "classes": {n: {"images": k, "precision": p, "recall": r} for n, k, p, r in columns if k},
        "mistakes": [
            {
                "file": str(files[row]),
                "label": classes[labels[row]],
                "predicted": classes[predicted[row]],
                "confidence": float(confidence[row]),
            }
            for row in np.argsort(-confidence)
            if predicted[row] != labels[row]
        ],
    }


def print_evaluation(found: Json, as_json: bool) -> None:
    if as_json:
        print(json.dumps(found, indent=1))
        return
    lines = [
        f"{found['accuracy']:.1%} of {found['images']:,} images are right "
        f"(95% range {found['ci_low']:.1%} to {found['ci_high']:.1%}). "
        f"{found['unsure_share']:.0%} are flagged as unsure."
    ]
    if found["trained_on"]:
        lines.append(f"Left out: {found['trained_on']:,} that the model trained on.")
    if found["checked_for"] != "copies":
        lines.append(
            f"Training images could be among these: it checked for {found['checked_for']}."
        )
    if found["repeated"]:
        lines.append(f"Left out: {found['repeated']:,} that repeat another file.")
    if unknown := found["unknown_classes"]:
        named = ", ".join(f"{name} ({count:,})" for name, count in unknown.items())
        lines.append(f"Left out, since the model does not know their classes: {named}.")
    width = max(len("Class"), *map(len, found["classes"]))
    lines += ["", f"{'Class':<{width}}  Images  Precision  Recall"]
    lines += [
        f"{name:<{width}}  {row['images']:>6,}  {row['precision']:>9.1%}  {row['recall']:>6.1%}"
        for name, row in found["classes"].items()
    ]
    if mistakes := found["mistakes"]:
        lines += ["", f"Mistakes, the most confident first (--json lists all {len(mistakes):,}):"]
        template = "  {file} is {label}, not {predicted} ({confidence:.0%})"
        lines += [template.format(**row) for row in mistakes[:SHOWN_MISTAKES]]
    print(*map(printable, lines), sep="\n")
