"""The `train` and `augment` sections of params.yaml."""

import math
from typing import Annotated, Literal

from pydantic import Field

from cifarlab.base.files import Json
from cifarlab.params import Settings

Fraction = Annotated[float, Field(ge=0, lt=1)]
Precision = Literal["float32", "bfloat16", "float16"]
Views = Literal["none", "flip", "flip_shift"]

USUAL_BATCH = 128
USUAL_RATES = {"muon": 0.06, "adam": 0.001, "adamw": 0.001, "rmsprop": 0.001, "sgd": 0.05}


class TrainSettings(Settings):
    epochs: float = Field(gt=0, le=100_000)
    batch_size: Annotated[int, Field(ge=2)] | Literal["auto"]
    optimizer: Literal["muon", "adam", "adamw", "rmsprop", "sgd"]
    learning_rate: Annotated[float, Field(gt=0)] | Literal["auto"]
    schedule: Literal["constant", "linear", "cosine"]
    hold: Fraction
    weight_decay: float = Field(ge=0)
    label_smoothing: Fraction
    class_weights: bool
    skip_easy: Fraction
    validate_from: int = Field(ge=1)
    patience: int = Field(ge=0)
    initializer: Literal["identity", "glorot_uniform", "he_normal"]
    batchnorm_momentum: Fraction
    tta: Views
    replicas: int = Field(ge=1, le=64)
    precision: Precision | Literal["auto"]

    def resolve(self, images: int, machine_precision: Precision) -> "TrainSettings":
        """Replace every `auto`."""
        batch = self.batch_size
        if batch == "auto":  # A small data set still gets some 16 steps in each epoch.
            batch = min(USUAL_BATCH, 2 ** int(math.log2(max(images / 16, 8))))
        batch = min(batch, images)
        rate = self.learning_rate
        if rate == "auto":
            rate = USUAL_RATES[self.optimizer]
            if self.optimizer == "muon":
                rate = round(rate * math.sqrt(batch / USUAL_BATCH), 4)
        resolved = {
            "batch_size": batch,
            "learning_rate": rate,
            "replicas": max(1, min(self.replicas, batch // 4)),
            "precision": machine_precision if self.precision == "auto" else self.precision,
        }
        return self.model_copy(update=resolved)


class AugmentSettings(Settings):
    flip: bool
    shift: float = Field(ge=0, le=224)
    rotation: float = Field(ge=0, le=180)
    shear: float = Field(ge=0, lt=90)
    zoom: Fraction
    fill_mode: Literal["nearest", "reflect", "wrap", "constant"]
    interpolation: Literal["nearest", "bilinear"]
    cutout: int = Field(ge=0, le=224)
    mixup: float = Field(ge=0)


class Job(Settings):
    """All that decides a model's weights, besides the data and the code."""

    model: str
    seed: int
    arch: Json
    train: TrainSettings
    augment: AugmentSettings

    @classmethod
    def from_params(cls, params: Json, model: str, seed: int) -> "Job":
        sections = {"train": params["train"], "augment": params["augment"]}
        return cls(model=model, seed=seed, arch=params["arch"][model], **sections)

    @property
    def name(self) -> str:
        return f"{self.model}-{self.seed}"
