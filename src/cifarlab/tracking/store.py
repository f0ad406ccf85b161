"""The project's MLflow store, and runs in it that can be found again by their key."""

import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import mlflow
from filelock import FileLock, Timeout
from mlflow.entities import Metric, Param, Run, RunTag, ViewType
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from cifarlab.base.errors import UserError
from cifarlab.base.files import Json, fingerprint
from cifarlab.base.workspace import real_root, state_folder
from cifarlab.tracking import embedded, location

KEY_TAG = "cifarlab.key"

logging.getLogger("urllib3").setLevel(logging.ERROR)


@contextmanager
def open_store() -> Iterator["Store"]:
    try:
        yield Store()
    except (MlflowException, SQLAlchemyError, sqlite3.Error) as error:
        raise UserError(f"MLflow failed: {location.redact(error)}") from None


class Store:
    def __init__(self) -> None:
        location.require_reachable()
        self.artifacts: Path | None = None  # A server chooses its own place.
        if uri := location.server_uri():
            self.uri = uri
        else:
            database = location.database_file(real_root())
            self.uri = embedded.prepare(database, state_folder("locks") / "store")
            self.artifacts = embedded.artifact_root(database)
        mlflow.set_tracking_uri(self.uri)  # Artifact downloads read the global one.
        self.client = mlflow.MlflowClient()
        self._markers = state_folder(f"running/{fingerprint(location.server_uri())}")
        self._settle()

    def lock(self, name: str) -> FileLock:
        return FileLock(state_folder("locks") / fingerprint(name), is_singleton=True)

    def experiment(self, dataset: str) -> str:
        name = os.getenv("MLFLOW_EXPERIMENT_NAME") or dataset
        with self.lock("experiments"):
            if not (found := self.client.get_experiment_by_name(name)):
                place = (self.artifacts / fingerprint(name)).as_uri() if self.artifacts else None
                training_view = {"mlflow.experimentKind": "custom_model_development"}
                return self.client.create_experiment(name, place, training_view)
        if found.lifecycle_stage != "active":
            raise UserError(
                f"The MLflow experiment {name!r} was deleted. Set MLFLOW_EXPERIMENT_NAME, or run "
                f"`mlflow experiments restore -x {found.experiment_id}`."
            )
        return str(found.experiment_id)

    def run(
        self, dataset: str, key: str, name: str, started: float, tags: Json | None = None
    ) -> Run:
        """The run with this key, which is made if there is none. A deleted run stays deleted."""
        experiment = self.experiment(dataset)
        with self.lock("runs"):
            query = f"tags.`{KEY_TAG}` = '{key}'"
            if found := self.client.search_runs([experiment], query, ViewType.ALL, max_results=1):
                return found[0]
            tags = {KEY_TAG: key, **(tags or {})}
            return self.client.create_run(experiment, int(started * 1000), tags, name)

    def log(
        self,
        run: Run,
        metrics: list[Metric] | None = None,
        params: Json | None = None,
        tags: Json | None = None,
    ) -> None:
        self.client.log_batch(
            run.info.run_id,
            metrics or [],
            [Param(key, str(value)) for key, value in (params or {}).items()],
            [RunTag(key, str(value)) for key, value in (tags or {}).items() if value is not None],
        )

    @contextmanager
    def running(self, run: Run) -> Iterator[None]:
        """Mark a run as alive. The system frees the lock however the process ends."""
        marker = self._markers / f"{run.info.run_id}.run"
        with FileLock(marker.with_suffix(".lock")):
            marker.touch()
            self.client.update_run(run.info.run_id, status="RUNNING")
            yield

    def _settle(self) -> None:
        """End the runs whose process died before it could."""
        for marker in self._markers.glob("*.run"):
            try:
                with FileLock(marker.with_suffix(".lock"), blocking=False):
                    self._end_if_running(marker.stem)
                    marker.unlink(missing_ok=True)
                    marker.with_suffix(".lock").unlink(missing_ok=True)
            except Timeout:
                continue

    def _end_if_running(self, run_id: str) -> None:
        try:
            info = self.client.get_run(run_id).info
        except MlflowException as error:
            if error.error_code == "RESOURCE_DOES_NOT_EXIST":  # The store was replaced.
                return
            raise
        if (info.status, info.lifecycle_stage) == ("RUNNING", "active"):
            self.client.set_terminated(run_id, "KILLED")


def metrics_at(
    values: Json, seconds: float, step: int = 0, model: str | None = None
) -> list[Metric]:
    """MLflow ignores a metric that it already has with the same time, step and value."""
    return [
        Metric(name, value, int(seconds * 1000), step, model_id=model)
        for name, value in values.items()
        if isinstance(value, int | float)
    ]
