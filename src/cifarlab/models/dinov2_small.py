"""DINOv2's small vision transformer, pretrained without labels on 142 million images."""

import math
from typing import Any

import numpy as np

from cifarlab.models.pretrained.backbone import Backbone, Ops, PretrainedOptions, Weights
from cifarlab.models.pretrained.bicubic import bicubic

Options = PretrainedOptions

BLOCKS, HEADS, WIDTH, PATCH = 12, 6, 384, 14
READ_BLOCKS = 4  # Earlier blocks keep more of texture, and later ones more of the object.


def define(ops: Ops, images: Any, weights: Weights, size: int) -> tuple[Any, Any]:
    def pair(name: str) -> tuple[np.ndarray, np.ndarray]:
        return weights[f"{name}.weight"], weights[f"{name}.bias"]

    def scaled(name: str, scale: str) -> tuple[np.ndarray, np.ndarray]:
        (kernel, bias), factors = pair(name), weights[f"{scale}.lambda1"]
        return kernel * factors[:, None], bias * factors

    kernel, bias = pair("embeddings.patch_embeddings.projection")
    first, *grid = weights["embeddings.position_embeddings"][0]
    positions = _resampled(np.array(grid), size // PATCH) + bias
    offsets = np.vstack([first + weights["embeddings.cls_token"][0], positions])
    x = ops.embed(ops.tokens(ops.convolve(images, "stem", kernel, PATCH, 0)), offsets)

    read = []
    for number in range(BLOCKS):
        at, name = f"encoder.layer.{number}", f"block{number}"
        roles = (pair(f"{at}.attention.attention.{role}") for role in ("query", "key", "value"))
        y = ops.layer_norm(x, f"{name}_norm1", *pair(f"{at}.norm1"))
        y = ops.dense(y, f"{name}_qkv", *map(np.concatenate, zip(*roles, strict=True)))
        projection = scaled(f"{at}.attention.output.dense", f"{at}.layer_scale1")
        x = ops.add(x, ops.dense(ops.attend(y, HEADS), f"{name}_mix", *projection))
        y = ops.layer_norm(x, f"{name}_norm2", *pair(f"{at}.norm2"))
        y = ops.gelu(ops.dense(y, f"{name}_up", *pair(f"{at}.mlp.fc1")))
        x = ops.add(x, ops.dense(y, f"{name}_down", *scaled(f"{at}.mlp.fc2", f"{at}.layer_scale2")))
        if number >= BLOCKS - READ_BLOCKS:
            normed = ops.layer_norm(x, f"{name}_read", *pair("layernorm"))
            read.append(ops.class_and_patches(normed))
    patches = ops.join([patches for _, patches in read])
    return ops.join([*(token for token, _ in read), ops.mean(patches)]), patches


def _resampled(grid: np.ndarray, side: int) -> np.ndarray:
    """A square of position vectors at another size."""
    old = math.isqrt(len(grid))
    mix = bicubic(old, side)
    square = np.einsum("ia,abw,jb->ijw", mix, grid.reshape(old, old, -1), mix, optimize=True)
    return square.reshape(side * side, -1).astype(np.float32)


_HALF = READ_BLOCKS * WIDTH  # The class tokens come first, then the means of the patches.
BACKBONE = Backbone(
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    credit="DINOv2 by Oquab et al. of Meta AI (2023), under the Apache 2.0 licence",
    define=define,
    blocks=BLOCKS,
    choices={
        "the last block": [range(_HALF - WIDTH, _HALF), range(2 * _HALF - WIDTH, 2 * _HALF)],
        "the last four blocks": [range(2 * _HALF)],
    },
    fine_tuning_rate=2e-5,
    patch=PATCH,
)
