"""Tells one source from another."""

import os
from pathlib import Path

from cifarlab.base.workspace import enclosing_project, find_file
from cifarlab.data.public.manifest import read_manifest
from cifarlab.data.settings import DataSettings


def identity(settings: DataSettings) -> str:
    """The same however the path was spelled, and in a queued experiment's copy of the project."""
    path = find_file(settings.source)
    if settings.is_manifest:
        return read_manifest(path).name
    # A tracked archive may be a link into DVC's cache, under a name that changes with it.
    path = path.parent.resolve() / path.name if path.is_file() else path.resolve()
    for home in filter(None, [enclosing_project(), os.getenv("DVC_ROOT")]):
        if path.is_relative_to(root := Path(home).resolve()):
            path = path.relative_to(root)
            break
    return path.as_posix().encode(errors="backslashreplace").decode()
