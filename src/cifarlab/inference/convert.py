"""Converts a Keras model for other runtimes."""

import io
import json
import logging
import warnings
from contextlib import redirect_stdout
from pathlib import Path

from cifarlab.base.backend import keras, quiet, tf


def to_onnx(source: Path, classes: list[str], target: Path) -> None:
    logging.getLogger("tf2onnx").setLevel(logging.CRITICAL)
    with quiet(), warnings.catch_warnings(action="ignore"):
        import tf2onnx

        model = keras.saving.load_model(source)
        signature = tf.TensorSpec(model.input_shape, name="pixels")
        forward = tf.function(lambda pixels: {"probabilities": model(pixels)}, autograph=False)
        converted, _ = tf2onnx.convert.from_function(forward, [signature], opset=17)
    converted.metadata_props.add(key="classes", value=json.dumps(classes))
    target.write_bytes(converted.SerializeToString())


def to_litert(source: Path, target: Path) -> None:
    with quiet(), redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        model = keras.saving.load_model(source)
        target.write_bytes(tf.lite.TFLiteConverter.from_keras_model(model).convert())
