"""Outputs that appear whole or not at all, and the version of what they hold."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cifarlab.base.errors import UserError

FORMAT_VERSION = 1

Json = dict[str, Any]


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a draft to make a file or folder at. It replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(
        prefix=f".draft-{path.name[:40]}-", dir=path.parent
    ) as scratch:
        draft = Path(scratch, path.name)
        try:
            yield draft
        except OSError as error:
            raise UserError(
                f"Could not write {path}: {error}. Check the disk's free space and permissions."
            ) from error
        if draft.is_dir() and path.is_dir():
            path.rename(Path(scratch, ".replaced"))
        draft.replace(path)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=1, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def read_record(path: Path) -> Json:
    """Read a stored result that carries `format_version`."""
    return require_known_format(read_json(path), path)


def require_known_format(record: Json, path: Path) -> Json:
    if record["format_version"] > FORMAT_VERSION:
        raise UserError(f"{path} was written by a newer cifarlab. Upgrade cifarlab to open it.")
    return record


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
