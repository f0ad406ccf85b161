"""Turns a Keras model into an ONNX graph."""

import logging
import os
import warnings
from typing import Any

import numpy as np

from cifarlab.base.backend import keras, tf
from cifarlab.base.errors import UserError, quiet
from cifarlab.runtime.graph import Graph


def to_onnx(model: keras.Model, outputs: dict[str, Any]) -> bytes:
    """`outputs` names tensors that follow from the model's input. The graph is known to run."""
    logging.getLogger("tf2onnx").setLevel(logging.CRITICAL)
    # Or it copies the whole graph for each of its passes: gigabytes, for a pretrained network.
    os.environ["TF2ONNX_CATCH_ERRORS"] = "FALSE"
    named = keras.Model(model.input, outputs)
    try:
        with quiet(repeat=False), warnings.catch_warnings(action="ignore"):
            import tf2onnx.handler

            tf2onnx.handler.tf_op("Erfc")(_Erfc)
            converted, _ = tf2onnx.convert.from_function(
                tf.function(lambda pixels: named(pixels), autograph=False),
                [tf.TensorSpec(model.input_shape, name="pixels")],
                opset=17,
            )
        content = bytes(converted.SerializeToString())
        Graph(content)(np.zeros((1, *model.input_shape[1:])))
    except Exception as error:  # Each library has its own errors for an operation that it lacks.
        raise UserError(f"This model has no ONNX form: {str(error)[:300]}") from error
    return content


class _Erfc:
    """Keras writes exact GELU with it. ONNX has only Erf."""

    @classmethod
    def version_9(cls, graph: Any, node: Any, **_: Any) -> None:
        one = graph.make_const(f"{node.name}_one", np.array(1, np.float32))
        erf = graph.make_node("Erf", node.input[:1])
        node.type = "Sub"
        graph.replace_inputs(node, [one.output[0], erf.output[0]])
