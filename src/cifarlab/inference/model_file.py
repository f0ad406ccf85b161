"""Finds the model file that a user means, and reads what it says about itself."""

import json
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cifarlab.base.errors import UserError
from cifarlab.base.files import Json, require_known_format
from cifarlab.base.workspace import find_project
from cifarlab.params import PARAMS_FILE, read_yaml
from cifarlab.runs.results import Result, best_on_validation, run_names, stored_names


def read_card(path: Path) -> Json:
    """The classes and the image size."""
    try:
        with zipfile.ZipFile(path) as archive:
            return require_known_format(json.loads(archive.read("cifarlab.json")), path)
    except (zipfile.BadZipFile, KeyError) as error:
        raise UserError(
            f"{path} is not a cifarlab model. Give a model.keras from models/."
        ) from error


@contextmanager
def locate(model: str | Path | None) -> Iterator[Path]:
    """`model` is a name, a path or an MLflow URI. None means the best on validation."""
    if model is not None and str(model).startswith(("models:/", "runs:/")):
        from cifarlab.tracking.models import fetch_model
        from cifarlab.tracking.store import open_store

        with tempfile.TemporaryDirectory() as folder:
            with open_store() as store:
                fetched = fetch_model(store, str(model), Path(folder))
            yield fetched
        return
    if model is not None:
        for path in (Path(model), Path(model, "model.keras"), Path(model, "data/model.keras")):
            if path.is_file():
                yield path
                return
        if Path(model).suffix or len(Path(model).parts) > 1:
            raise UserError(f"There is no model at {model}. Check the path.")
    yield _in_workspace(None if model is None else str(model)).model_file


def _in_workspace(name: str | None) -> Result:
    root = find_project()
    stored, current = stored_names(root), run_names(read_yaml(root / PARAMS_FILE))
    if not stored:
        raise UserError("No model is trained yet. Run `dvc repro`, or `dvc pull` in a clone.")
    named = [run for run in stored if name in (run, run.rpartition("-")[0])]
    # What earlier experiments left behind, perhaps on other data, counts only when it is named.
    runs = [run for run in (named if name else stored) if run in current] or named
    results = [Result.read(root, run) for run in runs]
    if len({result.training["data"]["digest"] for result in results}) == 1:
        if best := best_on_validation(results):
            return best
        if len(results) == 1:
            return results[0]
    problem = (
        f"There is no model {name!r}" if name and not runs else "Validation ranks no model first"
    )
    raise UserError(f"{problem}. Choose with --model from: {', '.join(stored)}.")
