"""Imports TensorFlow and Keras quickly and quietly, for the rest of the package."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from cifarlab.base.errors import quiet
from cifarlab.base.parallel import cpu_has

__all__ = ["cpu_only", "keras", "tf"]

# Keras imports these if it can, for features that are not used here. They cost seconds.
UNUSED = ("sklearn", "pandas", "matplotlib", "scipy")


@contextmanager
def _lean_import() -> Iterator[None]:
    hidden = [name for name in UNUSED if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    gc.disable()  # The import makes a million objects that stay, so collecting only costs time.
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        for name in hidden:
            del sys.modules[name]


def cpu_only() -> None:
    """TensorFlow takes most of a GPU's memory once it touches it, and training needs that."""
    with suppress(RuntimeError):  # This process has begun to compute, and keeps its devices.
        tf.config.set_visible_devices([], "GPU")


if cpu_has("avx2"):  # TensorFlow waits for a newer CPU, but oneDNN doubles the speed here too.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")

with quiet(), _lean_import():
    import keras
    import tensorflow as tf

    tf.config.list_physical_devices()  # Reports a missing CUDA driver as an error.
tf.get_logger().setLevel("ERROR")
