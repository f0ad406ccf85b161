"""Where the files of a store lie, when no MLflow server keeps them."""

import re
from pathlib import Path
from urllib.parse import unquote

import sqlalchemy as sql

PATH_COLUMNS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


def local_path(uri: str) -> Path | None:
    return Path(unquote(uri.removeprefix("file://"))) if re.match("(file://)?/", uri) else None


def relocate(connection: sql.Connection, root: Path, shared: bool) -> None:
    """Follow a moved project, and leave the folder of a --temp experiment, which DVC deletes.

    MLflow stores absolute paths, and has no call that changes them.
    """
    if not sql.inspect(connection).has_table("experiments"):
        return
    for (old,) in connection.execute(sql.text("SELECT artifact_location FROM experiments")).all():
        if not (was := local_path(old)) or was.parent.name != root.name:
            continue
        new = root / was.name
        moved = not shared and was != new and (new.exists() or not was.exists())
        if not moved and "/.dvc/tmp/exps/" not in old:
            continue
        for table, name in PATH_COLUMNS.items():
            path = sql.column(name, sql.String)
            change = sql.update(sql.table(table, path))
            change = change.where((path + "/").startswith(f"{old}/", autoescape=True))
            connection.execute(change.values({name: sql.func.replace(path, old, new.as_uri())}))
