"""Work on every core."""

import functools
import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cifarlab.base.errors import UserError


def cores() -> int:
    """Those that this process may use, which on a cluster are fewer than the machine has."""
    return os.process_cpu_count() or 1


@functools.cache
def cpu_has(flag: str) -> bool:
    """False where the system does not say."""
    facts = Path("/proc/cpuinfo")
    return facts.exists() and flag in facts.read_text()


def tune_process() -> None:
    """For a command, before it imports NumPy."""
    gc.set_threshold(100_000)  # Most objects come from imports, and stay.
    # Our threads are coarser. OpenBLAS's own wait by spinning, 20 times slower on a busy machine.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def usual_threads() -> int:
    chosen = os.getenv("CIFARLAB_THREADS", "")
    if chosen and not (chosen.isdigit() and int(chosen)):
        raise UserError(f"CIFARLAB_THREADS is {chosen!r}. Set it to a whole number above 0.")
    return int(chosen or cores())


@contextmanager
def process_pool(jobs: int) -> Iterator[futures.Executor]:
    """It gives way at once to an error or to Ctrl-C."""
    workers = max(1, min(jobs, cores()))
    # Python's default imports everything again in each worker, which takes half a second.
    start = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
    pool = futures.ProcessPoolExecutor(workers, start, initializer=_leave_signals_to_parent)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def side_by_side[T](work: Callable[[Any], T], values: Iterable[Any]) -> list[T]:
    """For a few jobs that spend their time in NumPy."""
    with futures.ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(work, values))


def _leave_signals_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
