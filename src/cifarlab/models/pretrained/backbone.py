"""What the pipeline knows of a pretrained network, and the keys that all of them take."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from cifarlab.params import Settings, key

Weights = dict[str, Any]  # NumPy arrays, by their published names.
Ops = Any  # KerasOps or OnnxOps
SMALLEST_SIZE = 140  # Tiny images are enlarged, since these networks learned from photos.


class PretrainedOptions(Settings):
    fine_tune: Annotated[int, Field(ge=0)] | Literal["all"] = key(
        0, "how many of the last blocks to train after the head, or all"
    )
    size: Annotated[int, Field(ge=32, le=448)] | Literal["auto"] = key(
        "auto", f"what the network sees; auto is image_size, but at least {SMALLEST_SIZE}"
    )
    weights: str = key("hub", "hub, or a folder that holds its model.safetensors")


@dataclass(frozen=True)
class Backbone:
    repository: str  # On the Hugging Face hub.
    revision: str
    sha256: str
    credit: str
    # Returns each image's features, and the vectors at each position that the last are means of.
    define: Callable[[Ops, Any, Weights, int], tuple[Any, Any]]
    blocks: int  # `define` starts the names of a block's layers with "block<N>_".
    choices: dict[str, list[range]]  # Sets of features, of which validation picks one.
    fine_tuning_rate: float
    patch: int = 1
    mean: tuple[float, ...] = (123.675, 116.28, 103.53)
    std: tuple[float, ...] = (58.395, 57.12, 57.375)

    def features(
        self, ops: Ops, pixels: Any, weights: Weights, image_size: int, options: PretrainedOptions
    ) -> tuple[Any, Any]:
        """From pixels that are normalized by `mean` and `std`."""
        wanted = max(image_size, SMALLEST_SIZE) if options.size == "auto" else options.size
        size = round(wanted / self.patch) * self.patch
        images = pixels if size == image_size else ops.resize(pixels, image_size, size)
        return self.define(ops, images, weights, size)
