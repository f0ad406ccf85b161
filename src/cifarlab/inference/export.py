"""Writes ONNX and LiteRT files, once they are shown to agree with the Keras model."""

import io
import json
import shutil
import warnings
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from ai_edge_litert.interpreter import Interpreter
from PIL import Image

from cifarlab.base.backend import cpu_only, keras, tf
from cifarlab.base.errors import UserError, quiet
from cifarlab.base.files import atomic, write_json
from cifarlab.data.images import resize
from cifarlab.inference.classifier import Classifier
from cifarlab.inference.resizing import to_square
from cifarlab.runtime.convert import to_onnx
from cifarlab.runtime.loading import load_keras

TOLERANCE = 1e-3
FILES = {
    "model.onnx": "takes float32 batches of prepared 0-255 RGB pixels",
    "model.tflite": "the same, for LiteRT",
    "any_size.onnx": "takes one uint8 RGB image of any size, and resizes it itself",
    "prepare.tflite": "that resizing alone, to run before model.tflite",
    "classes.json": "the classes, in the order of the probabilities",
    "preparation.json": "how an image is prepared",
    "example.py": "classifies image files without cifarlab",
}


def export(classifier: Classifier, folder: Path) -> None:
    cpu_only()  # A GPU would compare in TF32, and lose its memory to this process.
    if folder.is_file() or {p.name for p in folder.glob("*")} - {*FILES, "__pycache__"}:
        raise UserError(f"{folder} holds other files. Give a new folder with --output.")
    model, size, fit = load_keras(classifier.path), classifier.size, classifier.preparation.fit
    signature = [tf.TensorSpec((None, None, 3), tf.uint8, "image")]
    prepare = tf.function(
        lambda image: {"pixels": to_square(image, size, fit)}, signature, autograph=False
    )

    with atomic(folder.resolve()) as draft:
        write_json(draft / "classes.json", classifier.classes)
        write_json(draft / "preparation.json", {"size": size} | classifier.preparation.model_dump())
        shutil.copyfile(Path(__file__).with_name("example.py"), draft / "example.py")
        graph = onnx.load_from_string(to_onnx(model, {"probabilities": model.output}))
        onnx.helper.set_model_props(graph, {"classes": json.dumps(classifier.classes)})
        onnx.save(graph, draft / "model.onnx")
        with quiet(), redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            onnx.save(_with_resizing(graph, prepare), draft / "any_size.onnx")
            converter = tf.lite.TFLiteConverter
            for name, source in {
                "model.tflite": converter.from_keras_model(model),
                "prepare.tflite": converter.from_concrete_functions(
                    [prepare.get_concrete_function()], tf.Module()
                ),
            }.items():
                (draft / name).write_bytes(_to_litert(source))
        gap = _largest_gap(model, size, draft)

    for name, purpose in FILES.items():
        print(f"{folder / name}: {purpose}")
    print(f"The models' probabilities are within {gap:.0e} of those of model.keras, in float32.")


def _with_resizing(
    graph: onnx.ModelProto, prepare: tf.types.experimental.Callable
) -> onnx.ModelProto:
    import tf2onnx

    opset = next(entry.version for entry in graph.opset_import if not entry.domain)
    front, _ = tf2onnx.convert.from_function(prepare, prepare.input_signature, opset=opset)
    front = onnx.compose.add_prefix(front, "prepare/", rename_inputs=False)
    front.ir_version = graph.ir_version
    return onnx.compose.merge_models(front, graph, [("prepare/pixels", "pixels")])


def _to_litert(converter: tf.lite.TFLiteConverter) -> bytes:
    try:
        return bytes(converter.convert())
    except Exception as error:  # The converter has no public class for its errors.
        raise UserError(
            "LiteRT lacks an operation of this model, so nothing was written. "
            "Use stock Keras layers in the architecture."
        ) from error


def _largest_gap(model: keras.Model, size: int, folder: Path) -> float:
    blotches = np.random.default_rng(0).integers(256, size=(16, 6, 6, 3), dtype=np.uint8)
    images = np.array(
        [resize(Image.fromarray(b), size) for b in blotches[: 16 if size < 64 else 4]]
    )
    pixels = images.astype(np.float32)
    prepared = np.concatenate([run_litert(folder / "prepare.tflite", image) for image in images])
    any_size = onnxruntime.InferenceSession(folder / "any_size.onnx")
    found = {
        "model.onnx": onnxruntime.InferenceSession(folder / "model.onnx").run(
            None, {"pixels": pixels}
        )[0],
        "any_size.onnx": np.concatenate([any_size.run(None, {"image": i})[0] for i in images]),
        "model.tflite": run_litert(folder / "model.tflite", prepared),
    }
    expected = model(pixels).numpy()
    gaps = {name: float(np.abs(values - expected).max()) for name, values in found.items()}
    for name, gap in gaps.items():
        if not gap <= TOLERANCE:
            raise UserError(
                f"{name} differs from the Keras model by {gap:.2g}, so nothing was written. "
                "The architecture may have a layer that this format lacks."
            )
    return max(gaps.values())


def run_litert(path: Path, values: np.ndarray) -> np.ndarray:
    with quiet():
        runner = Interpreter(str(path)).get_signature_runner()
        (result,) = runner(**dict.fromkeys(runner.get_input_details(), values)).values()
    return result
