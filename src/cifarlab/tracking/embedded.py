"""The SQLite store inside a project."""

import os
import shutil
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

import mlflow
import sqlalchemy

from cifarlab.base.cache import cache_folder
from cifarlab.base.errors import UserError, warn
from cifarlab.base.files import atomic
from cifarlab.tracking.location import SQLITE


def database_file(root: Path) -> Path:
    """A relative path starts at the project, not at a queued experiment's temporary copy."""
    address = sqlalchemy.make_url(os.getenv("MLFLOW_TRACKING_URI") or SQLITE)
    return root / (address.database or "mlflow.db")


def uri_of(database: Path) -> str:
    return sqlalchemy.URL.create("sqlite", database=str(database)).render_as_string()


def set_aside_if_damaged(database: Path, note: Path) -> None:
    """`note` stays until the new store has been filled, whichever process does that."""
    if not database.exists() or _is_sound(database):
        return
    note.touch()
    aside = f"{database}.damaged-{time.time_ns():x}"
    for ending in ("-journal", "-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            Path(f"{database}{ending}").rename(aside + ending)
    warn(
        f"{database.name} was damaged, and is kept as {Path(aside).name}. "
        "A new one is filled from DVC's outputs."
    )


def create(database: Path) -> None:
    """MLflow's migrations take over a second, so their empty result is kept for the next time."""
    empty = cache_folder() / f"mlflow-{mlflow.__version__}.db"
    with atomic(database) as draft:
        if empty.exists() and _is_sound(empty):
            shutil.copyfile(empty, draft)
            return
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

        SqlAlchemyStore(uri_of(draft), "file:///nowhere/mlruns").engine.dispose()
        with suppress(OSError, UserError), atomic(empty) as copy:
            shutil.copyfile(draft, copy)


def _is_sound(database: Path) -> bool:
    try:
        with closing(sqlite3.connect(database, timeout=60)) as connection:
            verdict = connection.execute("PRAGMA quick_check(1)").fetchone()
    except UnicodeDecodeError:  # SQLite's message quotes the damage.
        return False
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return False
        raise  # A locked or unreadable file may well be whole.
    return verdict == ("ok",) and database.stat().st_size > 1  # SQLite takes less for a new one.
