"""Work on every core."""

import os
import signal
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

from cifarlab.base.errors import UserError


def cores() -> int:
    """Those that this process may use, which on a cluster are fewer than the machine has."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return allowed or 1


def usual_threads() -> int:
    chosen = os.getenv("CIFARLAB_THREADS", "")
    if chosen and not (chosen.isdigit() and int(chosen)):
        raise UserError(f"CIFARLAB_THREADS is {chosen!r}. Set it to a whole number above 0.")
    return int(chosen or cores())


@contextmanager
def process_pool(jobs: int) -> Iterator[ProcessPoolExecutor]:
    """It gives way at once to an error or to Ctrl-C."""
    pool = ProcessPoolExecutor(max(1, min(jobs, cores())), initializer=_leave_signals_to_parent)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _leave_signals_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
