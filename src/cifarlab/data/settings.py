"""The `data` and `preprocess` sections of params.yaml."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from cifarlab.params import Settings, key


class DataSettings(Settings):
    source: Path = key(
        Path("datasets/cifar10.yaml"), "a manifest, a folder of images or an archive"
    )
    labels: str = key("auto", "auto, folders, names, or a table's path inside the source")
    label_column: str = key("auto")
    group_column: str = key("auto", "images of one group share a split; none says there are none")
    exclude: list[str] = key([], "glob patterns of files that are no examples")
    splits: list[Annotated[str, Field(pattern=r"^.+:(train|val|test|none)$")]] = key(
        [], "what unusual names of splits mean, as in [phase2:test]"
    )
    masks: Literal["auto", "keep"] = key("auto", "auto leaves segmentation masks out")
    corrections: Path = key(Path("corrections.csv"), "your table of file,label, if there is one")

    @property
    def is_manifest(self) -> bool:
        return self.source.suffix.lower() in (".yaml", ".yml")


class PreprocessSettings(Settings):
    image_size: int = key(32, "32 to 224 pixels", ge=32, le=224)
    fit: Literal["squeeze", "crop", "pad"] = key("squeeze", "to a square: squeeze, crop or pad")
    validation_fraction: float = key(0.1, "0 trains on everything and ranks nothing", ge=0, le=0.9)
    test_fraction: float = key(0.2, "used when the data has no test set of its own", gt=0, le=0.9)
    folds: Annotated[int, Field(ge=2, le=20)] | Literal[0, "auto"] = key(
        0, "cross-validation folds; auto is 5 for up to 5,000 images, else 0"
    )
    normalize: Literal["standard", "unit"] = key(
        "standard", "standard (mean 0, deviation 1) or unit (0-1)"
    )
    store: Literal["normalized", "bytes"] = key(
        "normalized", "the .npy files hold normalized floats, or bytes in a quarter of the room"
    )
    seed: int = key(0, "decides the splits", ge=0, lt=2**32)
