"""Classifies image files, without loading TensorFlow."""

import sys
import weakref
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import numpy as np

from cifarlab.base.errors import UserError, warn
from cifarlab.base.parallel import cores
from cifarlab.base.text import printable
from cifarlab.data.images import UnreadableError, decode, named_like_an_image
from cifarlab.data.own.walk import list_files
from cifarlab.inference.choice import choose
from cifarlab.runtime.graph import PIXELS_PER_BATCH
from cifarlab.runtime.predictor import Predictor


@dataclass(frozen=True)
class Prediction:
    label: str
    probabilities: dict[str, float]
    path: str | None = None
    unsure: bool = False  # The image is doubtful, or unlike the training data.

    @property
    def confidence(self) -> float:
        return self.probabilities[self.label]


class Classifier:
    def __init__(self, model: str | Path | None = None) -> None:
        """`model` is a name, an experiment, a path or an MLflow URI. None means the leader."""
        keep = ExitStack()
        weakref.finalize(self, keep.close)
        self.path, self.title = choose(model, keep)
        self.predictor = Predictor.load(self.path)
        card = self.predictor.card
        self.classes, self.size, self.preparation = card.classes, card.image_size, card.preparation
        print(printable(f"Using {self.title}."), file=sys.stderr)

    def prepare(self, file: str | Path | IO[bytes]) -> np.ndarray:
        """Exactly as the training images were."""
        return decode(file, self.size, self.preparation)

    def probabilities(self, pixels: np.ndarray) -> np.ndarray:
        """For 0-255 RGB images of the model's size."""
        if not len(pixels):
            return np.empty((0, len(self.classes)), np.float32)
        return self.predictor.judge(self.predictor.outputs(pixels))[0]

    def classify(self, pixels: np.ndarray) -> list[Prediction]:
        if not len(pixels):
            return []
        rows, unsure = self.predictor.judge(self.predictor.outputs(pixels))
        named = (dict(zip(self.classes, row, strict=True)) for row in rows.tolist())
        return [
            Prediction(self.classes[top], probabilities, None, flag)
            for top, probabilities, flag in zip(rows.argmax(1), named, unsure.tolist(), strict=True)
        ]

    def attention(self, pixels: np.ndarray) -> np.ndarray:
        return self.predictor.attention(pixels)

    def predict(self, *paths: str | Path) -> list[Prediction]:
        """Classify files and folders. An unreadable file in a folder is named and skipped."""
        given = {Path(path) for path in paths}
        files = list(_files(map(Path, paths)))
        step = max(1, min(4 * PIXELS_PER_BATCH // self.size**2, len(files) // cores()))
        pool = ThreadPoolExecutor(cores())
        try:
            batches = (files[at : at + step] for at in range(0, len(files), step))
            parts = pool.map(lambda batch: self._predict_batch(batch, given), batches)
            predictions = [prediction for part in parts for prediction in part]
        finally:
            pool.shutdown(cancel_futures=True)
        if not predictions:
            raise UserError(f"Found no readable image in {', '.join(map(str, paths))}.")
        return predictions

    def _predict_batch(self, files: list[Path], given: set[Path]) -> list[Prediction]:
        readable = []
        for path in files:
            try:
                readable.append((path, self.prepare(path)))
            except UnreadableError as error:
                problem = printable(f"{path} cannot be read: {error}.")
                if path in given:
                    raise UserError(problem) from error
                if named_like_an_image(path.name):
                    warn(problem)
        found = self.classify(np.array([pixels for _, pixels in readable]))
        return [replace(p, path=str(path)) for p, (path, _) in zip(found, readable, strict=True)]


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():
            yield from (path / name for name in list_files(path))
        elif path.exists():
            yield path
        else:
            raise UserError(f"{path} does not exist. Check the path.")
