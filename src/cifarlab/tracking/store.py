"""The project's MLflow store, and runs in it that can be found again by their key."""

import colorsys
import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import mlflow
import sqlalchemy
from filelock import FileLock, Timeout
from mlflow.entities import Experiment, Metric, Param, Run, RunTag, ViewType
from mlflow.exceptions import MlflowException
from mlflow.store.db.db_types import DATABASE_ENGINES
from mlflow.utils.uri import get_uri_scheme
from sqlalchemy.exc import SQLAlchemyError

from cifarlab.base.errors import UserError
from cifarlab.base.files import Json, fingerprint
from cifarlab.base.workspace import real_root, state_folder
from cifarlab.runs.records import Start
from cifarlab.tracking import embedded, location
from cifarlab.tracking.artifacts import relocate
from cifarlab.tracking.names import OWNER_TAG, candidates, claim

KEY_TAG = "cifarlab.key"
COUNT_TAG = "cifarlab.runs"
NOTE_TAG = "mlflow.note.content"
EXPERIMENT_TAGS = {
    "mlflow.experimentKind": "custom_model_development",
    NOTE_TAG: "Choose by `val_accuracy` or `saved_val_accuracy`, and report `test_accuracy`.",
}

logging.getLogger("urllib3").setLevel(logging.ERROR)
logging.getLogger("mlflow.store").setLevel(logging.CRITICAL)  # It logs failures with their SQL.


@contextmanager
def open_store() -> Iterator[Store]:
    location.require_reachable()
    try:
        yield Store()
    except (MlflowException, SQLAlchemyError, sqlite3.Error) as error:
        raise UserError(location.explain(error)) from None


class Store:
    def __init__(self) -> None:
        self.artifacts: Path | None = None  # A server chooses its own place.
        self.is_new = False
        self._experiments: dict[str, str] = {}
        self._markers = state_folder(f"running/{fingerprint(location.server_uri())}")
        self.rebuild_note = self._markers / "rebuild"
        self.uri = location.server_uri() or ""
        if self.uri and get_uri_scheme(self.uri) not in DATABASE_ENGINES:
            self._connect()
        else:
            # Two processes that create a database at once corrupt it.
            with FileLock(state_folder("locks") / "store"):
                self._prepare_database()
                self._connect()
        self._settle()

    def lock(self, name: str) -> FileLock:
        return FileLock(state_folder("locks") / fingerprint(name), is_singleton=True)

    def experiment(self, start: Start) -> str:
        known = fingerprint([start.data.name, claim("", start)])
        if known not in self._experiments:
            with self.lock("experiments"):
                found = self._find_experiment(start)
            if found.lifecycle_stage != "active":
                raise UserError(
                    f"The MLflow experiment {found.name!r} was deleted. Set MLFLOW_EXPERIMENT_NAME,"
                    f" or run `mlflow experiments restore -x {found.experiment_id}`."
                )
            self._experiments[known] = found.experiment_id
        return self._experiments[known]

    def run(
        self, experiment: str, key: str, name: str, started: float, tags: Json | None = None
    ) -> Run:
        """The run with this key, which is made if there is none. A deleted run stays deleted."""
        with self.lock("runs"):
            query = f"tags.`{KEY_TAG}` = '{key}'"
            if found := self.client.search_runs([experiment], query, ViewType.ALL, max_results=1):
                return found[0]
            count = int(self.client.get_experiment(experiment).tags.get(COUNT_TAG, 0))
            self.client.set_experiment_tag(experiment, COUNT_TAG, count + 1)
            tags = {KEY_TAG: key, "mlflow.runColor": _colour(count), **(tags or {})}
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

    def _prepare_database(self) -> None:
        # MLflow's default is in the working folder, which DVC deletes after a --temp experiment.
        self.artifacts, shared = real_root() / "mlruns", bool(self.uri)
        if not shared:
            database = embedded.database_file(real_root())
            embedded.set_aside_if_damaged(database, self.rebuild_note)
            self.is_new = not database.exists()
            if self.is_new:
                embedded.create(database)
            self.uri, self.artifacts = embedded.uri_of(database), database.parent / "mlruns"
        try:
            waits = {} if shared else {"timeout": 60}
            engine = sqlalchemy.create_engine(
                self.uri, poolclass=sqlalchemy.NullPool, connect_args=waits
            )
        except ModuleNotFoundError as error:
            raise UserError(
                f"MLFLOW_TRACKING_URI needs the driver {error.name}. Install it. For PostgreSQL, "
                "use cifarlab's `postgres` extra and postgresql+psycopg2://."
            ) from None
        with engine.begin() as connection:  # MLflow would retry a refused login for 100 seconds.
            relocate(connection, self.artifacts, shared)

    def _connect(self) -> None:
        # Downloads read MLflow's global address. Setting it also overwrites the user's variable.
        given = os.getenv("MLFLOW_TRACKING_URI")
        mlflow.set_tracking_uri(self.uri)
        os.environ.pop("MLFLOW_TRACKING_URI", None)
        os.environ.update({"MLFLOW_TRACKING_URI": given} if given else {})
        self.client = mlflow.MlflowClient(self.uri)

    def _find_experiment(self, start: Start) -> Experiment:
        chosen = os.getenv("MLFLOW_EXPERIMENT_NAME")
        names = candidates(chosen or start.data.name)
        while True:
            name = next(names)
            if not (found := self.client.get_experiment_by_name(name)):
                place = (self.artifacts / fingerprint(name)).as_uri() if self.artifacts else None
                made = self.client.create_experiment(name, place, EXPERIMENT_TAGS)
                found = self.client.get_experiment(made)
            owner = found.tags.get(OWNER_TAG, "")
            if (claimed := owner if chosen else claim(owner, start)) is not None:
                break
        if claimed != owner and found.lifecycle_stage == "active":
            self.client.set_experiment_tag(found.experiment_id, OWNER_TAG, claimed)
        return found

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


def _colour(number: int) -> str:
    """Steps of the golden angle keep any few neighbours far apart in hue."""
    shades = colorsys.hls_to_rgb((0.6 + number * 0.381966) % 1, (0.45, 0.32, 0.6)[number % 3], 0.7)
    return "#" + bytes(round(255 * shade) for shade in shades).hex()


def metrics_at(
    values: Json, seconds: float, step: int = 0, model: str | None = None
) -> list[Metric]:
    """MLflow ignores a metric that it already has with the same time, step and value."""
    return [
        Metric(name, value, int(seconds * 1000), step, model_id=model)
        for name, value in values.items()
        if isinstance(value, int | float)
    ]
