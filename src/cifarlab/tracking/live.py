"""Logging from inside a stage, where a failing store must never cost the work.

Importing MLflow takes seconds, so nothing here does it before there is something to write.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from cifarlab.base.errors import warn
from cifarlab.runs.records import Epoch, Start
from cifarlab.runs.results import Result
from cifarlab.tracking.location import explain, require_reachable

if TYPE_CHECKING:
    from mlflow.entities import Run

    from cifarlab.tracking.store import Store

type Action = Callable[[Store], object]


class Logbook:
    """After its first failure it warns, and does nothing more."""

    def __init__(self) -> None:
        self._store: Store | None = None
        self._opening = threading.Lock()
        self._failure: Exception | None = None
        self._warned = False
        self._waiting: list[Action] = []  # What goes before the next write.

    def prepare(self) -> None:
        """Open the store in the background."""
        threading.Thread(target=self._open, daemon=True).start()

    def write(self, action: Action) -> None:
        if store := self._open():
            try:
                while self._waiting:
                    self._waiting.pop()(store)
                action(store)
            except Exception as error:
                self._failure = error
        if self._failure and not self._warned:
            self._warned = True
            warn(f"{explain(self._failure)} Going on; `cifarlab sync` completes the record later.")

    def finished(self, result: Result) -> None:
        """Log a trained model now if that is cheap. Otherwise the report does."""
        if self._store:
            from cifarlab.tracking.runs import log_result

            self.write(lambda store: log_result(store, result))

    def sync(self, results: list[Result], experiment: str | None) -> None:
        def action(store: Store) -> None:
            from cifarlab.tracking.history import sync_history
            from cifarlab.tracking.runs import sync

            if store.rebuild_note.exists():
                sync_history(store)
            sync(store, results, experiment)

        self.write(action)

    @contextmanager
    def training(self, start: Start) -> Iterator[Callable[[list[Epoch]], None]]:
        """Yield a function that logs the history's new epochs. The first write opens the run."""
        run: Run | None = None
        logged = 0

        def begin(store: Store) -> None:
            nonlocal run
            from cifarlab.tracking.runs import log_start, run_of

            run = run_of(store, start)
            alive.enter_context(store.running(run))
            log_start(store, run, start)

        def on_epoch(history: list[Epoch]) -> None:
            def action(store: Store) -> None:
                nonlocal logged
                from cifarlab.tracking.runs import log_epochs

                assert run
                log_epochs(store, run, start.started, history[logged:])
                logged = len(history)

            self.write(action)

        def end(status: str) -> None:
            def action(store: Store) -> None:
                assert run
                store.client.set_terminated(run.info.run_id, status)

            self.write(action)

        with ExitStack() as alive:
            self._waiting.append(begin)
            alive.callback(self._waiting.clear)
            try:
                yield on_epoch
            except BaseException as error:
                if isinstance(error, Exception):
                    end("FAILED")
                elif run:
                    end("KILLED")
                raise

    def _open(self) -> Store | None:
        with self._opening:
            if not self._store and not self._failure:
                try:
                    require_reachable()  # First, since a dead server then costs no import.
                    from cifarlab.tracking.store import Store

                    self._store = Store()
                except Exception as error:
                    self._failure = error
            return None if self._failure else self._store
