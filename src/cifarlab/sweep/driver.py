"""Keeps every worker of a cluster busy, with a thread for each."""

import queue
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

from distributed import Client, KilledWorker
from optuna import Trial

from cifarlab.base.errors import UserError, warn
from cifarlab.base.files import Json
from cifarlab.sweep.search import Search

POLL_SECONDS = 0.2
PATIENCE_SECONDS = 5

# Makes a worker ready, and returns its task: a function of the parameters and a topic for epochs.
Prepare = Callable[[str], Callable[[Json, str], Json]]


class Driver:
    def __init__(self, client: Client, search: Search, prepare: Prepare) -> None:
        self.client, self.search, self.prepare = client, search, prepare
        self.topic = f"cifarlab-{uuid.uuid4().hex}"
        self.alive: set[str] = set()
        self.inboxes: dict[str, queue.Queue[Json | None]] = {}
        self.faults: list[Exception] = []

    def run(self, on_change: Callable[[], None]) -> None:
        self.client.subscribe_topic(self.topic, self._on_epoch)
        threads: dict[str, threading.Thread] = {}
        warn_at: float | None = time.monotonic() + PATIENCE_SECONDS
        try:
            while not self.search.done():
                if self.faults:
                    raise UserError(f"A worker cannot run trials: {self.faults[0]!r}")
                self.alive = self._workers()
                for worker in self.alive:
                    if worker not in threads or not threads[worker].is_alive():
                        threads[worker] = threading.Thread(
                            target=self._feed, args=[worker], daemon=True
                        )
                        threads[worker].start()
                if not self.alive and warn_at and time.monotonic() > warn_at:
                    warn("The scheduler has no workers yet. Start one with `dask worker`.")
                    warn_at = None
                on_change()
                time.sleep(POLL_SECONDS)
        finally:
            self.alive = set()

    def _workers(self) -> set[str]:
        try:
            return set(self.client.nthreads())
        except Exception as error:  # Dask has many ways to say so.
            raise UserError(
                f"Lost the scheduler ({error!r}). Start it and run the same command to go on."
            ) from error

    def _on_epoch(self, event: tuple[float, Any]) -> None:
        if inbox := self.inboxes.get(event[1]["task"]):
            inbox.put(event[1]["row"])

    def _feed(self, worker: str) -> None:
        try:
            task = self.prepare(worker)
            while worker in self.alive:
                if not (trial := self.search.next()):
                    time.sleep(POLL_SECONDS)  # A lost worker's trial may yet come back.
                elif outcome := self._attempt(worker, task, trial):
                    self.search.finish(trial, outcome)
                elif self.client.status == "running":
                    self.search.give_back(trial)
                    return
        except Exception as error:
            time.sleep(PATIENCE_SECONDS)
            if worker in self.alive:  # Otherwise it only died while it was being prepared.
                self.faults.append(error)

    def _attempt(self, worker: str, task: Callable[..., Json], trial: Trial) -> Json | None:
        """The outcome, or None if the worker was lost."""
        key, params = f"trial-{uuid.uuid4().hex}", self.search.space.params(trial.params)
        inbox = self.inboxes[key] = queue.Queue()
        history, started = [], time.time()
        future = self.client.submit(task, params, self.topic, key=key, workers=[worker])
        future.add_done_callback(lambda _: inbox.put(None))
        try:
            while worker in self.alive:
                try:
                    row = inbox.get(timeout=POLL_SECONDS)
                except queue.Empty:
                    continue
                if row:
                    history.append(row)
                    if not self.search.is_weak(trial, row):
                        continue
                outcome = {} if row else future.result(timeout=PATIENCE_SECONDS)
                times = {"started": started, "seconds": time.time() - started}
                return {"history": history, "worker": worker} | times | outcome
        except KilledWorker, CancelledError, OSError:
            pass
        finally:
            del self.inboxes[key]
            future.cancel()
        return None
