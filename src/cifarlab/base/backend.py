"""Imports TensorFlow and Keras quickly and quietly, for the rest of the package."""

import gc
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

__all__ = ["cpu_only", "keras", "quiet", "tf"]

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


@contextmanager
def quiet(repeat: bool = True) -> Iterator[None]:
    """Hold back what native code prints, which ignores every log level, unless the block fails."""
    terminal = os.dup(2)
    with tempfile.TemporaryFile() as held:
        os.dup2(held.fileno(), 2)
        try:
            yield
        except Exception:
            held.seek(0)
            os.write(terminal, held.read() if repeat else b"")
            raise
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)


def cpu_only() -> None:
    """TensorFlow takes most of a GPU's memory once it touches it, and training needs that."""
    with suppress(RuntimeError):  # This process has begun to compute, and keeps its devices.
        tf.config.set_visible_devices([], "GPU")


with quiet(), _lean_import():
    import keras
    import tensorflow as tf

    tf.config.list_physical_devices()  # Reports a missing CUDA driver as an error.
tf.get_logger().setLevel("ERROR")
