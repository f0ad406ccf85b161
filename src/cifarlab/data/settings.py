"""The `data` and `preprocess` sections of params.yaml."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from cifarlab.params import Settings


class DataSettings(Settings):
    source: Path

    @property
    def is_manifest(self) -> bool:
        return self.source.suffix.lower() in (".yaml", ".yml")


class PreprocessSettings(Settings):
    image_size: int = Field(ge=32, le=224)
    validation_fraction: float = Field(ge=0, le=0.9)
    test_fraction: float = Field(gt=0, le=0.9)
    normalize: Literal["standard", "unit"]
    seed: int = Field(ge=0, lt=2**32)
