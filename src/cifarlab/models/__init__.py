"""One file per architecture, named as in params.yaml. A project's own files join this package.

Each defines `Options`, its keys under `arch`, and `build(images, classes, options)`, which returns
logits. `build` imports Keras itself, so that options can be checked without loading TensorFlow.
It may define `start(network, images)`, which sets first weights from some training images.
A pretrained one defines `BACKBONE` in place of `build`.
"""

import importlib
import pkgutil
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, Literal

from pydantic import Field

from cifarlab.base.code import model_folders
from cifarlab.base.errors import UserError, quiet
from cifarlab.base.workspace import ARCHITECTURES
from cifarlab.models.pretrained.backbone import Backbone
from cifarlab.params import validate

Tensor = Any  # keras.KerasTensor
Network = Any  # keras.Model
Activation = Literal["relu", "gelu", "silu", "tanh", "sigmoid"]
Pooling = Literal["max", "average"]
DropoutRate = Annotated[float, Field(ge=0, lt=1)]


def model_files() -> dict[str, Path]:
    """Helpers too."""
    __path__[:] = map(str, model_folders())
    importlib.invalidate_caches()
    files: dict[str, Path] = {}
    for folder in __path__:
        for module in pkgutil.iter_modules([folder]):
            name = f"{module.name}/__init__.py" if module.ispkg else f"{module.name}.py"
            files.setdefault(module.name, Path(folder, name))
    return files


def available() -> list[str]:
    return sorted(name for name, path in model_files().items() if b"Options" in path.read_bytes())


def architecture(name: str, key: str = "models") -> ModuleType:
    if name not in available():
        raise UserError(
            f"{key}: unknown model {name!r}; the choices are {', '.join(available())}. "
            f"Your own needs `Options` and `build` in {ARCHITECTURES}/NAME.py, and `git add` "
            "before a queued or temporary experiment."
        )
    with _blame(name), quiet(repeat=False):  # It may import TensorFlow.
        return importlib.import_module(f"{__name__}.{name}")


def pool(x: Tensor, kind: Pooling) -> Tensor:
    from keras import layers

    return (layers.MaxPooling2D if kind == "max" else layers.AveragePooling2D)(2)(x)


def backbone_of(name: str, key: str = "models") -> Backbone | None:
    return getattr(architecture(name, key), "BACKBONE", None)


def options_of(name: str, values: object) -> Any:
    return validate(architecture(name).Options, values or {}, f"arch.{name}")


def stays_frozen(name: str, values: object) -> bool:
    return bool(backbone_of(name)) and not options_of(name, values).fine_tune


def build_network(name: str, options: object, size: int, classes: int) -> Network:
    """An architecture that defines `build`, from normalized images to logits."""
    from cifarlab.base.backend import keras

    images = keras.Input((size, size, 3), name="normalized")
    with _blame(name):
        logits = architecture(name).build(images, classes, options_of(name, options))
        network = keras.Model(images, logits, name=name)
        keras.saving.serialize_keras_object(network)  # Or saving would fail after the training.
    if network.output_shape != (None, classes):
        raise UserError(f"{name}: `build` must return {classes} logits, not {logits.shape[1:]}.")
    return network


@contextmanager
def _blame(name: str) -> Iterator[None]:
    """A fault in an architecture is told by its line there."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [f for f in frames if f.filename != __file__ and f.filename.startswith((*__path__,))]
        place = f"{own[-1].filename}, line {own[-1].lineno}" if own else f"the model {name}"
        raise UserError(f"Correct {place}. {type(error).__name__}: {error}") from error
