"""The `train` and `augment` sections of params.yaml."""

import math
from typing import Annotated, Literal

from pydantic import Field

from cifarlab.base.files import Json
from cifarlab.params import Settings, key

Fraction = Annotated[float, Field(ge=0, lt=1)]
Precision = Literal["float32", "bfloat16", "float16"]
Views = Literal["none", "flip", "flip_shift"]

USUAL_BATCH = 128
USUAL_RATES = {"muon": 0.06, "adam": 0.001, "adamw": 0.001, "rmsprop": 0.001, "sgd": 0.05}


class TrainSettings(Settings):
    """A pretrained model first fits a head on frozen features, which heeds only class_weights and
    max_images. The other keys, and `augment`, govern its fine-tuning if arch.MODEL.fine_tune is on.
    """

    epochs: float = key(5, "may be fractional", gt=0, le=100_000)
    batch_size: Annotated[int, Field(ge=2)] | Literal["auto"] = key(
        "auto", "128, or less for a small data set"
    )
    optimizer: Literal["auto", "muon", "adam", "adamw", "rmsprop", "sgd"] = key(
        "auto", "muon, adam, adamw, rmsprop or sgd; auto is muon, or adamw for loaded weights"
    )
    learning_rate: Annotated[float, Field(gt=0)] | Literal["auto"] = key(
        "auto", "the optimizer's usual rate, or less for loaded weights"
    )
    schedule: Literal["constant", "linear", "cosine"] = key(
        "linear", "constant, or linear or cosine decay to zero"
    )
    hold: Fraction = key(0.3, "share of the steps before the decay starts")
    weight_decay: float = key(0, "decoupled; adamw needs it above 0 to differ from adam", ge=0)
    label_smoothing: Fraction = key(0.1, "share of each label spread over all classes")
    class_weights: bool = key(False, "true makes every class count equally")
    max_images: int = key(0, "train on a random part of this size; 0 takes all", ge=0)
    skip_easy: Fraction = key(0, "share of images, mostly easy ones, left out of later epochs")
    validate_from: int = key(1, "the first epoch that is validated; the last always is", ge=1)
    patience: int = key(0, "stop after this many epochs without a better one; 0 never does", ge=0)
    initializer: Literal["identity", "glorot_uniform", "he_normal"] = key(
        "identity", "or glorot_uniform or he_normal, for convolutions that name none"
    )
    batchnorm_momentum: Fraction = key(0.85, "Keras's 0.99 lags behind a short run")
    tta: Views = key("none", "test-time augmentation in the saved model: none, flip or flip_shift")
    replicas: int = key(2, "parts of each batch that run side by side", ge=1, le=64)
    precision: Precision | Literal["auto"] = key(
        "auto", "float32, bfloat16 or float16; auto takes the fastest here"
    )

    def resolve(
        self, images: int, machine_precision: Precision, gentle_rate: float | None = None
    ) -> TrainSettings:
        """Replace every `auto`. `gentle_rate` is Adam's, for weights that were loaded."""
        batch = self.batch_size
        if batch == "auto":  # A small data set still gets some 16 steps in each epoch.
            largest = USUAL_BATCH // 4 if gentle_rate else USUAL_BATCH
            batch = min(largest, 2 ** int(math.log2(max(images / 16, 8))))
        batch = min(batch, images)
        optimizer = self.optimizer
        if optimizer == "auto":
            optimizer = "adamw" if gentle_rate else "muon"
        rate = self.learning_rate
        if rate == "auto":
            rate = USUAL_RATES[optimizer]
            if optimizer == "muon":
                rate = round(rate * math.sqrt(batch / USUAL_BATCH), 4)
            if gentle_rate:
                rate = round(rate * gentle_rate / USUAL_RATES["adam"], 8)
        resolved = {
            "batch_size": batch,
            "optimizer": optimizer,
            "learning_rate": rate,
            "replicas": max(1, min(self.replicas, batch // 4)),
            "precision": machine_precision if self.precision == "auto" else self.precision,
        }
        return self.model_copy(update=resolved)


class AugmentSettings(Settings):
    flip: bool = key(True, "left to right")
    flip_vertical: bool = key(False, "for pictures that have no top, such as slides and surfaces")
    shift: float = key(0, "pixels, or a share of the side if below 1", ge=0, le=224)
    rotation: float = key(0, "degrees", ge=0, le=180)
    shear: float = key(0, "degrees", ge=0, lt=90)
    zoom: Fraction = key(0, "0.1 scales each axis by 0.9 to 1.1")
    crop: Fraction = key(0, "random resized crop: the largest share of the area to cut away")
    colour: Fraction = key(0, "0.2 varies brightness, contrast and saturation by up to a fifth")
    fill_mode: Literal["nearest", "reflect", "wrap", "constant"] = key(
        "reflect", "beyond the edge: nearest, reflect, wrap or constant"
    )
    interpolation: Literal["nearest", "bilinear"] = key(
        "nearest", "nearest keeps shifts sharp; bilinear suits rotation, zoom and crop"
    )
    cutout: int = key(0, "side of a blanked square, in pixels", ge=0, le=224)
    mixup: float = key(0, "alpha of the beta distribution; 0.2 is usual", ge=0)


class Job(Settings):
    """All that decides a model's weights, besides the data and the code."""

    model: str
    seed: int
    arch: Json
    train: TrainSettings
    augment: AugmentSettings
    folds: int | Literal["auto"] = 0

    @property
    def name(self) -> str:
        return f"{self.model}-{self.seed}"
