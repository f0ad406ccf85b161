"""Outputs that appear whole or not at all, even after a power cut."""

import errno
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cifarlab.base.errors import UserError

Json = dict[str, Any]

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a draft to make a file or folder at. It replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".draft-{path.name[:40]}-"
    with tempfile.TemporaryDirectory(prefix=prefix, dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        try:
            yield draft
            for written in (*draft.rglob("*"), draft):
                _flush(written)
        except OSError as error:
            if error.errno not in (*NO_ROOM, None):  # The block reads files as well.
                raise
            raise UserError(
                f"Could not write {path}: {error}. Check the disk's free space."
            ) from error
        if draft.is_dir() and path.is_dir():
            path.rename(Path(scratch, ".replaced"))
        draft.replace(path)
        _flush(path.parent)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=1, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(value: object) -> str:
    """A short, stable name for any JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def remove_drafts(path: Path) -> None:
    """Those that a killed process left beside `path`."""
    for folder in path.parent.glob(f".draft-{path.name}-*"):
        shutil.rmtree(folder)
