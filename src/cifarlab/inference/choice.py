"""Finds the model that a user means."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from cifarlab.base.errors import UserError
from cifarlab.base.workspace import PARAMS_FILE, PROCESSED, find_project
from cifarlab.data.dataset import DataInfo
from cifarlab.data.settings import DataSettings
from cifarlab.params import read_yaml, validate
from cifarlab.runs.ranking import best
from cifarlab.runs.results import Result, run_names, stored_names


def choose(model: str | Path | None, keep: ExitStack) -> tuple[Path, str]:
    """Its file, which lasts as long as `keep`, and what to call it."""
    name = "" if model is None else str(model)
    if name.startswith(("models:/", "runs:/")):
        from cifarlab.tracking.models import fetch_model
        from cifarlab.tracking.store import open_store

        folder = Path(keep.enter_context(tempfile.TemporaryDirectory()))
        with open_store() as store:
            return fetch_model(store, name, folder), name
    for path in (Path(name), Path(name, "model.keras"), Path(name, "data/model.keras")):
        if name and path.is_file():
            return path, str(path)
    if name.endswith(".keras") or name.startswith(("/", "./", "../", "models/")):
        raise UserError(f"There is no model at {name}. Check the path.")

    root, where = find_project(), ""
    params, stored = read_yaml(root / PARAMS_FILE), stored_names(root)
    current = [run for run in run_names(params["models"], params["seeds"]) if run in stored]
    if not name:
        result = _leader(root, current, validate(DataSettings, params.get("data", {}), "data"))
    elif named := _called(name, current) or _called(name, stored):
        result = _first([Result.read(root, run) for run in named])
    else:
        from cifarlab.runs.experiments import open_experiment

        experiment, _, name = name.partition(":")
        results = keep.enter_context(open_experiment(root, experiment))
        if results is None:
            raise UserError(
                f"There is no model or experiment {experiment!r}. Choose with --model from "
                f"{', '.join(stored) or 'a path'}, or from `dvc exp list`."
            )
        names, where = [result.name for result in results], f" of {experiment}"
        if not (named := _called(name, names) if name else names):
            raise UserError(f"{experiment} has no model {name!r}. It has {', '.join(names)}.")
        result = _first([result for result in results if result.name in named])
    data, score = result.training.data, result.val_accuracy
    title = f"{result.name}{where}, trained on {data.source or data.name}"
    return result.model_file, title + ("" if score is None else f" ({score:.1%} on validation)")


def _called(name: str, runs: list[str]) -> list[str]:
    return [run for run in runs if name in (run, run.rpartition("-")[0])]


def _leader(root: Path, runs: list[str], source: DataSettings) -> Result:
    """A failed run leaves the models of an earlier one behind, perhaps of other data."""
    from cifarlab.data.sources import identity

    if not runs:
        stored = ", ".join(stored_names(root))
        other = f" Or choose an earlier one with --model from: {stored}." if stored else ""
        raise UserError(
            f"No model is trained yet. Run `dvc repro`, or `dvc pull` in a clone.{other}"
        )
    results, wanted = [Result.read(root, run) for run in runs], identity(source)

    def is_of_source(data: DataInfo) -> bool:
        if data.source:
            return data.source == wanted
        return data.name in (Path(wanted).name, Path(wanted).name.partition(".")[0])  # Format 1.

    fitting = [result for result in results if is_of_source(result.training.data)]
    if (path := root / PROCESSED / "dataset.json").exists():
        latest = DataInfo.read(path).digest
        fitting = [result for result in fitting if result.training.data.digest == latest]
    if not fitting:
        old = results[0].training.data
        what = "an earlier state of it" if is_of_source(old) else old.source or old.name
        raise UserError(
            f"data.source is {source.source}, but the models here were trained on {what}. "
            f"Run `dvc repro`, or use one anyway with --model {results[0].name}."
        )
    return _first(fitting)


def _first(results: list[Result]) -> Result:
    if len({result.training.data.digest for result in results}) == 1:
        if found := best(results):
            return found
        if len(results) == 1:
            return results[0]
    names = ", ".join(result.name for result in results)
    raise UserError(f"Validation ranks no model first. Choose with --model from: {names}.")
