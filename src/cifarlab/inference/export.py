"""Writes ONNX and LiteRT files, once they are shown to agree with the Keras model."""

import shutil
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from PIL import Image

from cifarlab.base.backend import keras, quiet
from cifarlab.base.errors import UserError
from cifarlab.base.files import atomic, write_json
from cifarlab.data.images import resize
from cifarlab.inference.classifier import Classifier
from cifarlab.inference.convert import to_litert
from cifarlab.inference.model_file import locate

TOLERANCE = 1e-3
FILES = {"model.onnx", "model.tflite", "classes.json"}


def export(model: str | None, folder: Path) -> dict[str, float]:
    """Return each file's largest difference from Keras's probabilities."""
    if folder.exists() and not {path.name for path in folder.iterdir()} <= FILES:
        raise UserError(f"{folder} holds other files. Give a new folder with --output.")
    with locate(model) as path, atomic(folder.resolve()) as draft:
        classifier = Classifier(path)
        write_json(draft / "classes.json", classifier.classes)
        shutil.copyfile(classifier.onnx_file, draft / "model.onnx")
        to_litert(path, draft / "model.tflite")

        blotches = np.random.default_rng(0).integers(256, size=(16, 6, 6, 3), dtype=np.uint8)
        pixels = np.array(
            [resize(Image.fromarray(b), classifier.size) for b in blotches], np.float32
        )
        expected = keras.saving.load_model(path)(pixels).numpy()
        found = {
            "model.onnx": classifier.probabilities(pixels),
            "model.tflite": run_litert(draft / "model.tflite", pixels),
        }
        gaps = {name: float(np.abs(values - expected).max()) for name, values in found.items()}
        for name, gap in gaps.items():
            if not gap <= TOLERANCE:
                raise UserError(
                    f"{name} differs from the Keras model by {gap:.2g}, so nothing was written. "
                    "The architecture may have a layer that this format lacks."
                )
    return gaps


def run_litert(path: Path, pixels: np.ndarray) -> np.ndarray:
    with quiet():
        runner = Interpreter(str(path)).get_signature_runner()
        (result,) = runner(**dict.fromkeys(runner.get_input_details(), pixels)).values()
    return result
