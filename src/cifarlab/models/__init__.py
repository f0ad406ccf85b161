"""One file per architecture, named as in params.yaml.

Each defines `Options`, its keys under `arch`, and `build(images, classes, options)`, which returns
logits. `build` imports Keras itself, so that options can be checked without loading TensorFlow.
"""

import importlib
import pkgutil
from types import ModuleType
from typing import Annotated, Any, Literal

from pydantic import Field

from cifarlab.base.errors import UserError

Tensor = Any  # keras.KerasTensor
Activation = Literal["relu", "gelu", "silu", "tanh", "sigmoid"]
Pooling = Literal["max", "average"]
DropoutRate = Annotated[float, Field(ge=0, lt=1)]


def available() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__)]


def architecture(name: str, key: str = "models") -> ModuleType:
    if name not in available():
        raise UserError(f"{key}: unknown model {name!r}; the choices are {', '.join(available())}")
    return importlib.import_module(f"{__name__}.{name}")


def pool(x: Tensor, kind: Pooling) -> Tensor:
    from keras import layers

    return (layers.MaxPooling2D if kind == "max" else layers.AveragePooling2D)(2)(x)
