"""A sweep's file: ranges and choices over the keys of params.yaml."""

import json
from pathlib import Path
from typing import Any, Self, cast

from optuna import Trial
from pydantic import Field, model_validator

from cifarlab.base.errors import UserError
from cifarlab.base.files import Json
from cifarlab.config.schema import check_params
from cifarlab.params import Settings, flatten, nest, read_yaml, validate

MODEL = "models"


class Range(Settings):
    """Two whole numbers give whole numbers."""

    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("low must be below high, and above 0 when log is true")
        return self


class SweepFile(Settings):
    trials: int = Field(20, ge=1)
    prune: bool = True
    seed: int = Field(0, ge=0, lt=2**31)
    space: Json = Field(min_length=1)


class Space:
    def __init__(self, path: Path, params: Json) -> None:
        self.base = flatten(params := check_params(params).in_full())
        self.dimensions: dict[str, Range | list[Any]] = {}
        try:
            self.file = validate(SweepFile, read_yaml(path))
            self._read(self.file.space, "")
            self.dimensions.setdefault(MODEL, params["models"])
        except UserError as error:
            raise UserError(f"In {path}: {error}") from error

    @property
    def models(self) -> list[str]:
        return cast(list[str], self.dimensions[MODEL])

    def _read(self, entries: Json, prefix: str) -> None:
        for name, entry in entries.items():
            key = MODEL if f"{prefix}{name}" == "model" else f"{prefix}{name}"
            if isinstance(entry, dict) and entry and not entry.keys() & {"low", "high"}:
                self._read(entry, f"{key}.")
                continue
            if key.partition(".")[0] in ("data", "preprocess", "seeds", "audit"):
                raise UserError(
                    f"{key}: trials share the workspace's value. Set it in params.yaml."
                )
            if isinstance(entry, dict):
                span = self.dimensions[key] = validate(Range, entry, key)
                extremes = [span.low, span.high]
                if any(isinstance(end, float) for end in extremes):
                    extremes.append(span.low + (span.high - span.low) * 0.0123)
            else:
                extremes = self.dimensions[key] = entry if isinstance(entry, list) else [entry]
            if not extremes:
                raise UserError(f"{key}: the list is empty. Give at least one choice.")
            for value in extremes:
                self._check(key, value)

    def _check(self, key: str, value: object) -> None:
        check_params(nest(self.base | {key: [value] if key == MODEL else value}))

    def draw(self, trial: Trial) -> None:
        """Fill `trial.params`. An architecture's options are drawn only along with it."""
        model = json.loads(_suggest(trial, MODEL, self.dimensions[MODEL]))
        for key, dimension in self.dimensions.items():
            if not key.startswith("arch.") or key.split(".")[1] == model:
                _suggest(trial, key, dimension)

    def values(self, drawn: Json) -> Json:
        return {k: json.loads(v) if isinstance(v, str) else v for k, v in drawn.items()}

    def params(self, drawn: Json) -> Json:
        """A whole params.yaml for one trial."""
        values = self.values(drawn)
        return nest(self.base | values | {MODEL: [values[MODEL]], "seeds": self.base["seeds"][:1]})

    def job(self, drawn: Json) -> Json:
        """Under the names that a pipeline's run logs, so that MLflow compares the two."""
        params = self.params(drawn)
        model, seed = params["models"][0], params["seeds"][0]
        sections = {name: params[name] for name in ("train", "augment")}
        return flatten({"model": model, "seed": seed, "arch": params["arch"][model], **sections})


def _suggest(trial: Trial, key: str, dimension: Range | list[Any]) -> Any:
    if isinstance(dimension, list):  # As JSON, since Optuna cannot store a list as a choice.
        return trial.suggest_categorical(key, list(dict.fromkeys(map(json.dumps, dimension))))
    if isinstance(dimension.low, int) and isinstance(dimension.high, int):
        return trial.suggest_int(key, dimension.low, dimension.high, log=dimension.log)
    return trial.suggest_float(key, dimension.low, dimension.high, log=dimension.log)
