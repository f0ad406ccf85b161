"""Tells whether a source has changed. It runs on every `dvc repro`, so it imports little."""

import hashlib
import json
import os
import stat
import time
from contextlib import suppress
from pathlib import Path

from cifarlab.base.files import read_json, write_text
from cifarlab.data.own.walk import list_files

# A file this young may change again within one tick of its disk's clock, and keep its times.
SETTLED_NANOSECONDS = 2 * 10**9


def source_digest(path: Path, state: Path) -> str:
    """Of the names and contents. A file is read only if its size or its times have changed."""
    cache = state / f"{hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:20]}.json"
    known: dict[str, str] = {}
    with suppress(OSError, ValueError, TypeError):
        known = dict(read_json(cache))
    settled, kept, whole = time.time_ns() - SETTLED_NANOSECONDS, {}, hashlib.sha256()
    root = str(path)
    for name in list_files(path) if path.is_dir() else [""]:
        file, content = f"{root}/{name}" if name else root, "unreadable"
        with suppress(OSError):  # Preprocessing names such a file.
            seen = os.stat(file)  # noqa: PTH116 (A Path costs more than the call.)
            key = f"{name}/{seen.st_ino}/{seen.st_size}/{seen.st_mtime_ns}/{seen.st_ctime_ns}"
            if stat.S_ISREG(seen.st_mode):
                content = known.get(key) or _content_digest(file)
                if seen.st_ctime_ns < settled:
                    kept[key] = content
        whole.update(os.fsencode(f"{name}\0{content}\0"))
    if kept != known:
        write_text(cache, json.dumps(kept))
    return whole.hexdigest()[:20]


def _content_digest(path: str) -> str:
    digest = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        while piece := file.read(1 << 16):  # `file_digest` clears a large buffer for each file.
            digest.update(piece)
    return digest.hexdigest()[:20]
