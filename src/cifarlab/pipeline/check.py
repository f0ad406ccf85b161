"""Writes each stage's stamp, which is all that DVC knows of its code, settings and source.

It runs every time, since DVC sees neither the installed library nor what is behind a link. So
while nothing has changed it repeats its last answer, and imports next to nothing.
"""

import json
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from cifarlab.base.code import imported, model_folders
from cifarlab.base.errors import UserError
from cifarlab.base.files import Json, fingerprint, read_json, sha256, write_text
from cifarlab.base.workspace import PACKAGE, PARAMS_FILE, STAMPS, state_folder
from cifarlab.data.fingerprint import source_digest


def run() -> None:
    memo = state_folder("check") / "last.json"
    stamps = None
    with suppress(OSError, ValueError, KeyError, TypeError):
        last = read_json(memo)
        if last["state"] == _state(last["code"]) and last["files"] == _digests(last["files"]):
            stamps = last["stamps"]
    if not stamps:
        write_text(memo, json.dumps(last := _work_out()))
        stamps = last["stamps"]
    shutil.rmtree(STAMPS, ignore_errors=True)
    STAMPS.mkdir(parents=True)
    for name, stamp in stamps.items():
        (STAMPS / name).write_text(json.dumps(stamp, indent=1, sort_keys=True))


def _work_out() -> Json:
    from cifarlab.config.schema import read_params
    from cifarlab.pipeline.plan import plan

    before = _state([])
    params = read_params()
    _check_out(params.data.source)
    tasks = plan(params)
    used = {name: list(map(str, task.files())) for name, task in tasks.items()}
    files = _digests({path: None for paths in used.values() for path in paths})
    stamps = {
        name: task.stamp() | {"files": [files[path] for path in used[name]]}
        for name, task in tasks.items()
    }
    code = list(map(str, imported({m for task in tasks.values() for m in task.modules}).values()))
    state = _state(code) if _state([]) == before else None  # Else it was edited meanwhile.
    return {"state": state, "code": code, "files": files, "stamps": stamps}


def _check_out(source: Path) -> None:
    """A queued experiment's copy of the project gets the data as `dvc add` last recorded it."""
    pointers = (Path(f"{path}.dvc") for path in (source, *source.parents))
    if not source.exists() and (pointer := next(filter(Path.is_file, pointers), None)):
        print(f"Taking {source} as {pointer} records it.", flush=True)
        command = [sys.executable, "-m", "dvc", "checkout", "--quiet", "--", str(pointer)]
        if subprocess.run(command, check=False).returncode:
            raise UserError(f"DVC's cache lacks {source}. Run `dvc pull {pointer}`.")


def _state(code: list[str]) -> str:
    """Of all that could change the stamps, besides the content of the files that they name."""
    own = [path for folder in model_folders()[:2] for path in folder.rglob("*.*")]
    paths = {*map(Path, code), *PACKAGE.rglob("*.py"), *own, *Path("datasets").glob("*")}
    stats = {str(path): path.stat() for path in paths if path.suffix != ".pyc" and path.exists()}
    times = {
        path: (seen.st_size, seen.st_mtime_ns, seen.st_ctime_ns) for path, seen in stats.items()
    }
    return fingerprint([str(Path.cwd()), sha256(PARAMS_FILE), times])


def _digests(paths: Json) -> Json:
    state = state_folder("check")
    return {p: source_digest(Path(p), state) if Path(p).exists() else None for p in paths}
