"""From pixels to calibrated probabilities, and whether to trust them."""

import dataclasses
import io
import math
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from cifarlab.base.cache import cached
from cifarlab.base.files import sha256
from cifarlab.data.dataset import Dataset
from cifarlab.evaluation.calibration import log_softmax, softmax
from cifarlab.evaluation.likeness import likeness
from cifarlab.runtime.graph import Graph, Outputs, in_pieces
from cifarlab.runtime.model_file import ARRAYS, CARD, GRAPH, Card, read_card, read_entry

COVER_STEPS = 8


@dataclasses.dataclass(frozen=True)
class Predictor:
    card: Card
    network: Callable[[np.ndarray], Outputs]  # A Graph, unless the model has no ONNX form.
    # `kernel` and `bias` are the head of a frozen network. `known` holds some training images'
    # features, and `trained_on` the ids of all.
    arrays: dict[str, np.ndarray]

    @classmethod
    def load(cls, path: Path) -> Predictor:
        card, stored = read_card(path), read_entry(path, ARRAYS)
        arrays = dict(np.load(io.BytesIO(stored))) if stored else {}
        if "known" in arrays:
            arrays["known"] = arrays["known"].astype(np.float32)
        if graph := read_entry(path, GRAPH):
            return cls(card, Graph(graph), arrays)
        if card.format_version == 1:
            return cls(card, Graph(cached(sha256(path), lambda: _converted(path))), arrays)
        return cls(card, _in_keras(path, card.temperature), arrays)

    def add_to(self, keras_file: Path) -> None:
        halved = (
            {"known": self.arrays["known"].astype(np.float16)} if "known" in self.arrays else {}
        )
        np.savez(arrays := io.BytesIO(), allow_pickle=False, **self.arrays | halved)
        with zipfile.ZipFile(keras_file, "a") as archive:
            archive.writestr(CARD, self.card.model_dump_json())
            archive.writestr(ARRAYS, arrays.getvalue())
            if isinstance(self.network, Graph):
                archive.writestr(GRAPH, self.network.content)

    def outputs(self, pixels: np.ndarray, keep: bool = False) -> Outputs:
        """`logits` before calibration and, where the model has them, `features`."""
        if isinstance(self.network, Graph) and "kernel" in self.arrays:
            features = self.network.features(np.ascontiguousarray(pixels), keep)
            logits = features @ self.arrays["kernel"] + self.arrays["bias"]
            return {"logits": logits, "features": features}
        return self.network(pixels)

    def outputs_on(self, data: Dataset, indices: np.ndarray) -> Outputs:
        def work(piece: np.ndarray) -> Outputs:
            return self.outputs(data.pixels(piece), keep=True)

        parts = list(in_pieces(work, indices, data.size, "Scoring"))
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def judge(self, outputs: Outputs) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities, and which images are doubtful or unlike the training data."""
        probabilities = softmax(outputs["logits"] / self.card.temperature)
        unsure = probabilities.max(axis=1) < self.card.least_confidence
        if "known" in self.arrays and "features" in outputs:
            unsure |= likeness(outputs["features"], self.arrays["known"]) < self.card.least_likeness
        return probabilities, unsure

    def attention(self, pixels: np.ndarray) -> np.ndarray:
        """For each image, a coarse map from 0 to 1 of what speaks for its predicted class."""
        draw = self._activation_map if "kernel" in self.arrays else self._covering_map
        heat = np.array([draw(image) for image in pixels])
        heat = np.maximum(heat - np.median(heat, axis=(1, 2), keepdims=True), 0)
        return heat / np.maximum(heat.max(axis=(1, 2), keepdims=True), 1e-9)

    def _activation_map(self, image: np.ndarray) -> np.ndarray:
        """The head, applied to each position in place of their mean."""
        outputs, kernel = self.network(image[None]), self.arrays["kernel"]
        chosen = np.argmax(outputs["features"] @ kernel + self.arrays["bias"])
        patches = outputs["patches"][0]
        towards = (kernel[:, chosen] - kernel.mean(axis=1))[-patches.shape[1] :]
        return (patches @ towards).reshape(math.isqrt(len(patches)), -1)

    def _covering_map(self, image: np.ndarray) -> np.ndarray:
        """How far the class's odds fall when a place is covered. It suits any architecture."""
        cells = np.arange(len(image)) * COVER_STEPS // len(image)
        # Windows of two cells by two, so that each cell is covered four times, even at the edge.
        starts = np.arange(-1, COVER_STEPS)[:, None]
        bands = (cells == starts) | (cells == starts + 1)
        covers = (bands[:, None, :, None] & bands[None, :, None, :]).reshape(
            -1, *image.shape[:2], 1
        )
        covered = np.where(covers, np.median(image, axis=(0, 1)).astype(np.uint8), image)
        logits = self.network(np.concatenate([image[None], covered]))["logits"]
        chosen = logits[0].argmax()
        others = np.delete(logits, chosen, axis=1)
        odds = logits[:, chosen] - (others - log_softmax(others))[:, 0]
        fall = (odds[0] - odds[1:]).reshape(COVER_STEPS + 1, -1)
        return fall[1:, 1:] + fall[:-1, 1:] + fall[1:, :-1] + fall[:-1, :-1]


def _in_keras(path: Path, temperature: float) -> Callable[[np.ndarray], Outputs]:
    from cifarlab.base.backend import cpu_only
    from cifarlab.runtime.loading import in_tensorflow, load_keras, logits_of

    cpu_only()
    model = load_keras(path)
    return in_tensorflow(model, {"logits": logits_of(model) * temperature})


def _converted(path: Path) -> bytes:
    """Format 1 has no graph inside."""
    from cifarlab.base.backend import cpu_only
    from cifarlab.runtime.convert import to_onnx
    from cifarlab.runtime.loading import load_keras, logits_of

    cpu_only()
    model = load_keras(path)
    return to_onnx(model, {"logits": logits_of(model)})
