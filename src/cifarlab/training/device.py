"""Threads, memory and precision for this machine. Call `configure` before any computation."""

import ctypes
import functools
import os
import platform

from cifarlab.base.backend import tf
from cifarlab.base.parallel import cpu_has
from cifarlab.training.settings import Precision

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


@functools.cache
def configure(threads: int) -> None:
    # Up to two cores, a core for each replica beats sharing every operation between them.
    tf.config.threading.set_intra_op_parallelism_threads(threads if threads > 2 else 1)
    tf.config.threading.set_inter_op_parallelism_threads(min(threads, 2))
    for gpu in tf.config.list_physical_devices("GPU"):
        tf.config.experimental.set_memory_growth(gpu, True)
    tf.random.set_seed(0)  # Determinism insists on one. Each run sets its own later.
    tf.config.experimental.enable_op_determinism()
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each step returns its large buffers to the kernel and faults them in again.
        for option in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, 1 << 30)


def best_precision() -> Precision:
    if gpus := tf.config.list_physical_devices("GPU"):
        details = tf.config.experimental.get_device_details(gpus[0])
        return "bfloat16" if details.get("compute_capability", (0, 0)) >= (8, 0) else "float16"
    # Without these instructions bfloat16 is emulated, and slower than float32.
    return "bfloat16" if _uses("avx512_bf16") else "float32"


def has_amx() -> bool:
    """Whether bfloat16 runs on Intel's matrix units, which make multiplications cheap."""
    limit = os.getenv("ONEDNN_MAX_CPU_ISA", "DEFAULT").upper()
    return _uses("amx_bf16") and (limit in ("DEFAULT", "ALL") or "AMX" in limit)


def _uses(flag: str) -> bool:
    return cpu_has(flag) and os.getenv("TF_ENABLE_ONEDNN_OPTS") != "0"


def strategy() -> tf.distribute.Strategy:
    if len(tf.config.list_logical_devices("GPU")) > 1:
        return tf.distribute.MirroredStrategy()
    return tf.distribute.get_strategy()


def describe() -> str:
    gpus = len(tf.config.list_logical_devices("GPU"))
    return f"{gpus} GPU" if gpus else "CPU"
