"""The same operations as ONNX Runtime's fused kernels, with dense layers in int8."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from cifarlab.models.pretrained.backbone import Backbone, PretrainedOptions, Weights
from cifarlab.models.pretrained.bicubic import bicubic

FUSED = "com.microsoft"


def frozen_graph(
    backbone: Backbone, weights: Weights, size: int, options: PretrainedOptions
) -> bytes:
    """0-255 `pixels` in, and `features` and `patches` out."""
    ops = OnnxOps()
    mean, std = (np.array(v, np.float32)[:, None, None] for v in (backbone.mean, backbone.std))
    planes = ops.node("Transpose", "pixels", perm=[0, 3, 1, 2])
    images = ops.node("Div", ops.node("Sub", planes, mean), std)
    names = ("features", "patches")
    found = backbone.features(ops, images, weights, size, options)
    ops.nodes += [helper.make_node("Identity", [x], [n]) for x, n in zip(found, names, strict=True)]
    graph = helper.make_graph(
        ops.nodes,
        "frozen",
        [helper.make_tensor_value_info("pixels", TensorProto.FLOAT, [1, size, size, 3])],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names],
        ops.constants,
    )
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
    return bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())


class OnnxOps:
    """A tensor is its name. Images have their channels first, and come one at a time."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def node(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = []
        for given in inputs:
            if not isinstance(given, str):
                self.constants.append(numpy_helper.from_array(given, f"c{len(self.constants)}"))
            names.append(given if isinstance(given, str) else self.constants[-1].name)
        output = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def resize(self, x: str, old: int, new: int) -> str:
        mix = bicubic(old, new).astype(np.float32)
        return self.node("MatMul", self.node("MatMul", mix, x), mix.T)

    def convolve(self, x: str, name: str, kernel: np.ndarray, stride: int, pad: int) -> str:
        return self.node("Conv", x, kernel, strides=[stride] * 2, pads=[pad] * 4)

    def batch_norm(self, x: str, *weights: np.ndarray) -> str:
        return self.node("BatchNormalization", x, *weights, epsilon=1e-5)

    def relu(self, x: str) -> str:
        return self.node("Relu", x)

    def max_pool(self, x: str) -> str:
        return self.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)

    def add(self, x: str, y: str) -> str:
        return self.node("Add", x, y)

    def tokens(self, x: str) -> str:
        return self.node("Transpose", self.node("Reshape", x, np.array([0, 0, -1])), perm=[0, 2, 1])

    def embed(self, x: str, offsets: np.ndarray) -> str:
        return self.node("Add", self.node("Pad", x, np.array([0, 1, 0, 0, 0, 0])), offsets)

    def dense(self, x: str, name: str, kernel: np.ndarray, bias: np.ndarray) -> str:
        scale = np.maximum(np.abs(kernel).max(axis=1), 1e-12) / 127
        steps = np.rint(kernel / scale[:, None]).astype(np.int8).T
        return self.node("DynamicQuantizeMatMul", x, steps, scale, "", bias, domain=FUSED)

    def layer_norm(self, x: str, name: str, scale: np.ndarray, shift: np.ndarray) -> str:
        return self.node("LayerNormalization", x, scale, shift, epsilon=1e-6)

    def gelu(self, x: str) -> str:
        return self.node("Gelu", x, domain=FUSED)

    def attend(self, x: str, heads: int) -> str:
        parts = [f"{x}_{role}" for role in "qkv"]
        self.nodes.append(helper.make_node("Split", [x], parts, axis=2))
        return self.node("MultiHeadAttention", *parts, num_heads=heads, domain=FUSED)

    def class_and_patches(self, x: str) -> tuple[str, str]:
        one, end = np.array([1]), np.array([2**31])
        return self.node("Gather", x, np.array(0), axis=1), self.node("Slice", x, one, end, one)

    def mean(self, x: str) -> str:
        return self.node("ReduceMean", x, axes=[1], keepdims=0)

    def join(self, parts: list[str]) -> str:
        return self.node("Concat", *parts, axis=-1)
