"""Classifies images with ONNX Runtime, which starts and runs far quicker than TensorFlow."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime

from cifarlab.base.cache import cache_folder
from cifarlab.base.errors import UserError, warn
from cifarlab.base.files import atomic, sha256
from cifarlab.base.parallel import cores
from cifarlab.base.text import printable
from cifarlab.data.images import UnreadableError, decode, named_like_an_image
from cifarlab.data.own.walk import list_files
from cifarlab.inference.model_file import locate, read_card

PIXELS_PER_BATCH = 32 * 32 * 32


@dataclass(frozen=True)
class Prediction:
    label: str
    probabilities: dict[str, float]
    path: str | None = None

    @property
    def confidence(self) -> float:
        return self.probabilities[self.label]


class Classifier:
    def __init__(self, model: str | Path | None = None) -> None:
        """`model` is a name, a path or an MLflow URI. None means the best on validation."""
        with locate(model) as path:
            card = read_card(path)
            self.classes: list[str] = card["classes"]
            self.size: int = card["image_size"]
            self.onnx_file = cache_folder() / "onnx" / f"{sha256(path)}.onnx"
            if not self.onnx_file.exists():
                from cifarlab.inference.convert import to_onnx

                with atomic(self.onnx_file) as draft:
                    to_onnx(path, self.classes, draft)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Each core decodes and runs batches of its own.
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(self.onnx_file, options)
        self._batch = max(1, PIXELS_PER_BATCH // self.size**2)

    def probabilities(self, pixels: np.ndarray) -> np.ndarray:
        """For 0-255 RGB images of the model's size."""
        parts = [
            self._session.run(None, {"pixels": pixels[at : at + self._batch].astype(np.float32)})[0]
            for at in range(0, len(pixels), self._batch)
        ]
        return np.concatenate([np.empty((0, len(self.classes)), np.float32), *parts])

    def describe(self, row: np.ndarray, path: str | None = None) -> Prediction:
        named = dict(zip(self.classes, row.tolist(), strict=True))
        return Prediction(self.classes[row.argmax()], named, path)

    def predict(self, *paths: str | Path) -> list[Prediction]:
        """Classify files and folders. An unreadable file in a folder is named and skipped."""
        given = {Path(path) for path in paths}
        files = list(_files(map(Path, paths)))
        step = max(1, min(self._batch, len(files) // cores()))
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
                readable.append((path, decode(path, self.size)))
            except UnreadableError as error:
                problem = printable(f"{path} cannot be read: {error}.")
                if path in given:
                    raise UserError(problem) from error
                if named_like_an_image(path.name):
                    warn(problem)
        rows = self.probabilities(np.array([pixels for _, pixels in readable]))
        return [
            self.describe(row, str(path)) for row, (path, _) in zip(rows, readable, strict=True)
        ]


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():
            yield from (path / name for name in list_files(path))
        elif path.exists():
            yield path
        else:
            raise UserError(f"{path} does not exist. Check the path.")
