"""Where downloads are kept, and things that are slow to compute but can be computed again."""

import os
import shutil
import sqlite3
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import platformdirs

MOST_BYTES = 2 << 30


def cache_folder() -> Path:
    return Path(os.getenv("CIFARLAB_CACHE") or platformdirs.user_cache_dir("cifarlab")).expanduser()


def recall(keys: Sequence[str]) -> list[bytes | None]:
    """None stands for what is missing or damaged."""
    found = _with_store(lambda store: [store.get(key) for key in keys]) or [None] * len(keys)
    return [value[4:] if value and value[:4] == _checksum(value[4:]) else None for value in found]


def remember(values: dict[str, bytes]) -> None:
    def put(store: Any) -> None:
        with store.transact():
            for key, value in values.items():
                store.set(key, _checksum(value) + value)

    _with_store(put)


def cached(key: str, make: Callable[[], bytes]) -> bytes:
    (value,) = recall([key])
    if value is None:
        remember({key: (value := make())})
    return value


def _checksum(value: bytes) -> bytes:
    return zlib.crc32(value).to_bytes(4)


def _with_store[T](action: Callable[[Any], T]) -> T | None:
    """The oldest entries make room for new ones. A store that fails costs only time."""
    import diskcache

    folder = cache_folder() / "computed"
    try:
        with diskcache.Cache(folder, size_limit=MOST_BYTES) as store:
            return action(store)
    except sqlite3.OperationalError, diskcache.Timeout, OSError:  # Busy, full or read-only.
        return None
    except sqlite3.DatabaseError:
        shutil.rmtree(folder, ignore_errors=True)
        return None
