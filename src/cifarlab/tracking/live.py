"""Logging from inside a stage, where a failing store must never cost the work."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from cifarlab.base.errors import warn
from cifarlab.base.files import Json
from cifarlab.tracking.location import redact
from cifarlab.tracking.runs import log_epochs, log_start, run_of
from cifarlab.tracking.store import Store


class Logbook:
    """After its first failure it warns, and does nothing more."""

    def __init__(self) -> None:
        self._store: Store | None = None
        self._failed = False

    def write(self, action: Callable[[Store], object]) -> None:
        if self._failed:
            return
        try:
            self._store = self._store or Store()
            action(self._store)
        except Exception as error:
            self._failed = True
            cause = redact(error).partition("\n")[0][:300]
            warn(f"Going on without MLflow. `cifarlab sync` completes the record later. {cause}")

    @contextmanager
    def training(self, record: Json) -> Iterator[Callable[[list[Json]], None]]:
        """Open the run, and yield a function that logs the history's new epochs."""
        run: Any = None
        logged = 0

        def start(store: Store) -> None:
            nonlocal run
            run = run_of(store, record)
            alive.enter_context(store.running(run))
            log_start(store, run, record)

        def on_epoch(history: list[Json]) -> None:
            nonlocal logged
            self.write(lambda store: log_epochs(store, run, record["started"], history[logged:]))
            logged = len(history)

        with ExitStack() as alive:
            self.write(start)
            try:
                yield on_epoch
            except BaseException as error:
                status = "FAILED" if isinstance(error, Exception) else "KILLED"
                self.write(lambda store: store.client.set_terminated(run.info.run_id, status))
                raise
