"""The SQLite store inside a project."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote

import sqlalchemy
from filelock import FileLock
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

from cifarlab.base.files import atomic

PATH_COLUMNS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


def artifact_root(database: Path) -> Path:
    return database.parent / "mlruns"


def prepare(database: Path, lock: Path) -> str:
    """Create the store or follow it to its new place, and return its URI."""
    with FileLock(lock):  # Two processes that create it at once corrupt it.
        if not database.exists():
            with atomic(database) as draft:
                SqlAlchemyStore(_uri(draft), artifact_root(database).as_uri()).engine.dispose()
        _follow_move(database)
    return _uri(database)


def _uri(database: Path) -> str:
    return sqlalchemy.URL.create("sqlite", database=str(database)).render_as_string()


def _follow_move(database: Path) -> None:
    """MLflow stores absolute paths, and has no call that changes them."""
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        for (old,) in connection.execute("SELECT artifact_location FROM experiments").fetchall():
            if not (match := re.fullmatch(r"(?:file://)?(/.*mlruns/([^/]+))", old)):
                continue
            was, new = Path(unquote(match[1])), artifact_root(database) / unquote(match[2])
            if was == new or (was.exists() and not new.exists()):
                continue
            for table, column in PATH_COLUMNS.items():
                connection.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                    {"old": old, "new": new.as_uri()},
                )
