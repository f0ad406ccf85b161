"""One file per architecture, named as in params.yaml. A project's own files join this package.

Each defines `Options`, its keys under `arch`, and `build(images, classes, options)`, which returns
logits. `build` imports Keras itself, so that options can be checked without loading TensorFlow.
It may define `start(network, images)`, which sets first weights from some training images.
A pretrained one defines `BACKBONE` in place of `build`.
"""

import importlib
import pkgutil
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, Literal

from pydantic import Field

from cifarlab.base.errors import UserError
from cifarlab.base.workspace import ARCHITECTURES, enclosing_project

Tensor = Any  # keras.KerasTensor
Network = Any  # keras.Model
Activation = Literal["relu", "gelu", "silu", "tanh", "sigmoid"]
Pooling = Literal["max", "average"]
DropoutRate = Annotated[float, Field(ge=0, lt=1)]

BUILT_IN = Path(__file__).parent


def model_files() -> dict[str, Path]:
    """Helpers too. A project's file takes the place of a built-in one of its name."""
    root = enclosing_project() or Path.cwd()
    __path__[:] = map(str, (root / ARCHITECTURES, root / "src/cifarlab/models", BUILT_IN))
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
    return importlib.import_module(f"{__name__}.{name}")


def pool(x: Tensor, kind: Pooling) -> Tensor:
    from keras import layers

    return (layers.MaxPooling2D if kind == "max" else layers.AveragePooling2D)(2)(x)
