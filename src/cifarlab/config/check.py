"""Finds mistakes in params.yaml before any work is done."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, field_validator

from cifarlab.base.errors import UserError
from cifarlab.base.files import Json
from cifarlab.base.workspace import git, real_root
from cifarlab.data.public.manifest import read_manifest
from cifarlab.data.settings import DataSettings, PreprocessSettings
from cifarlab.models import architecture
from cifarlab.params import Settings, validate
from cifarlab.training.settings import AugmentSettings, TrainSettings


class Params(Settings):
    models: list[str] = Field(min_length=1)
    seeds: list[Annotated[int, Field(ge=0, lt=2**32, strict=True)]] = Field(min_length=1)
    data: DataSettings
    preprocess: PreprocessSettings
    train: TrainSettings
    augment: AugmentSettings
    arch: Json

    @field_validator("models", "seeds")
    @classmethod
    def _each_once(cls, values: list[object]) -> list[object]:
        if len(set(values)) < len(values):
            raise ValueError("list each one once")
        return values


def check_params(values: Json) -> Params:
    params = validate(Params, values)
    for model in params.models:
        architecture(model)
        if model not in params.arch:
            raise UserError(
                f"arch.{model}: this key is missing; add it, as {{}} if it has no options"
            )
    for model, options in params.arch.items():
        validate(architecture(model, key="arch").Options, options, f"arch.{model}")
    for key in ("shift", "cutout"):
        if getattr(params.augment, key) >= params.preprocess.image_size:
            raise UserError(f"augment.{key}: it must be less than preprocess.image_size")
    return params


def check_source(data: DataSettings) -> None:
    source, root = data.source, real_root()
    if not source.exists():
        if (root / source).exists():
            raise UserError(
                f"data.source: a queued or temporary experiment has no copy of {source}. "
                f"Give its absolute path, {(root / source).resolve()}."
            )
        public = ", ".join(sorted(path.as_posix() for path in Path("datasets").glob("*.yaml")))
        raise UserError(
            f"data.source: {source} does not exist. Give a folder, an archive, or one of {public}."
        )
    if data.is_manifest:
        read_manifest(source)
    elif source.suffix.lower() in (".csv", ".tsv"):
        raise UserError(f"data.source: give the folder that holds {source.name} and the images.")
    elif git("--literal-pathspecs", "ls-files", "--others", "--exclude-standard", "--", source):
        # DVC commits what a stage depends on, and `dvc exp push` would publish it.
        raise UserError(
            f"data.source: {source} has files that git neither ignores nor tracks, and an "
            "experiment would commit them. Move it into my-data/, or add it to .gitignore."
        )
