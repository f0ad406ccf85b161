"""The ImageNet ResNets of He et al. (2016), under the names that timm gives their weights."""

from typing import Any

from cifarlab.models.pretrained.backbone import Ops, Weights

CREDIT = (
    "ResNet by He et al. (2016), trained on ImageNet by Wightman et al. (2021), "
    "under the Apache 2.0 licence"
)
STATISTICS = ("weight", "bias", "running_mean", "running_var")


def define(ops: Ops, images: Any, weights: Weights, size: int) -> tuple[Any, Any]:
    def convolve(x: Any, name: str, conv: str, norm: str, stride: int) -> Any:
        kernel = weights[f"{conv}.weight"]
        x = ops.convolve(x, name, kernel, stride, kernel.shape[-1] // 2)
        return ops.batch_norm(x, *(weights[f"{norm}.{part}"] for part in STATISTICS))

    x = ops.max_pool(ops.relu(convolve(images, "stem", "conv1", "bn1", 2)))
    blocks = sorted(name[: -len(".conv1.weight")] for name in weights if ".conv1." in name)
    for number, at in enumerate(blocks):
        stride = 2 if at.endswith(".0") and number else 1
        shortcut = x
        if f"{at}.downsample.0.weight" in weights:
            parts = f"{at}.downsample.0", f"{at}.downsample.1"
            shortcut = convolve(x, f"block{number}_shortcut", *parts, stride)
        steps = [n for n in (1, 2, 3) if f"{at}.conv{n}.weight" in weights]
        for n in steps:  # The last but one strides: the first 3x3, in either kind of block.
            step = stride if n == len(steps) - 1 else 1
            x = convolve(x, f"block{number}_conv{n}", f"{at}.conv{n}", f"{at}.bn{n}", step)
            x = ops.relu(ops.add(x, shortcut) if n == len(steps) else x)
    patches = ops.tokens(x)
    return ops.mean(patches), patches
