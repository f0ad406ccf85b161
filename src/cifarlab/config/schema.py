"""All of params.yaml: finding mistakes in it before any work is done, and writing it out."""

import json
import re
from pathlib import Path
from typing import Annotated

from pydantic import Field, field_validator

from cifarlab.audit.settings import AuditSettings
from cifarlab.base.errors import UserError
from cifarlab.base.files import Json
from cifarlab.base.workspace import PARAMS_FILE, SHIPPED, find_file
from cifarlab.data.public.manifest import read_manifest
from cifarlab.data.settings import DataSettings, PreprocessSettings
from cifarlab.models import architecture, backbone_of, options_of
from cifarlab.params import Settings, key, read_yaml, validate
from cifarlab.training.settings import AugmentSettings, Job, TrainSettings

FROM_SCRATCH = ["fast", "basic", "strided", "deeper", "two_block", "vgg", "batchnorm", "resnet20"]
PRETRAINED = ["dinov2_small", "resnet18", "resnet50"]
HEADING = "# Try a value with: dvc exp run -S train.epochs=30\n"


class Params(Settings):
    models: list[str] = key(FROM_SCRATCH, "any under `arch`", min_length=1)
    seeds: list[Annotated[int, Field(ge=0, lt=2**32, strict=True)]] = key(
        [0], "each model trains once per seed", min_length=1
    )
    data: DataSettings = Field(default_factory=DataSettings)
    preprocess: PreprocessSettings = Field(default_factory=PreprocessSettings)
    audit: AuditSettings = Field(default_factory=AuditSettings)
    train: TrainSettings = Field(default_factory=TrainSettings)
    augment: AugmentSettings = Field(default_factory=AugmentSettings)
    arch: Json = {}

    @field_validator("models", "seeds")
    @classmethod
    def _each_once(cls, values: list[object]) -> list[object]:
        if len(set(values)) < len(values):
            raise ValueError("list each one once")
        return values

    def options(self, model: str) -> Settings:
        return options_of(model, self.arch.get(model))

    def job(self, model: str, seed: int) -> Job:
        return Job(
            model=model,
            seed=seed,
            arch=self.options(model).model_dump(mode="json"),
            train=self.train,
            augment=self.augment,
            folds=self.preprocess.folds,
        )

    def in_full(self) -> Json:
        """With every key, since `dvc exp run -S` refuses one that the file lacks."""
        names = dict.fromkeys([*FROM_SCRATCH, *PRETRAINED, *self.arch, *self.models])
        arch = {name: self.options(name).model_dump(mode="json") for name in names}
        return self.model_dump(mode="json") | {"arch": arch}


def read_params(root: Path = Path()) -> Params:
    return check_params(read_yaml(root / PARAMS_FILE))


def check_params(values: Json) -> Params:
    params = validate(Params, values)
    for model in params.models:
        params.options(model)
    for model in params.arch:
        architecture(model, key="arch")
        params.options(model)
    if params.audit.model != "none" and not backbone_of(params.audit.model, key="audit.model"):
        raise UserError(f"audit.model: give none, or one of {', '.join(PRETRAINED)}")
    for name in ("shift", "cutout"):
        if getattr(params.augment, name) >= params.preprocess.image_size:
            raise UserError(f"augment.{name}: it must be less than preprocess.image_size")
    return params


def check_source(data: DataSettings) -> Path:
    source = find_file(data.source)
    if not source.exists():
        manifests = [*Path("datasets").glob("*.yaml"), *(SHIPPED / "datasets").glob("*.yaml")]
        public = ", ".join(sorted({f"datasets/{path.name}" for path in manifests}))
        raise UserError(
            f"data.source: {source} does not exist. Give a folder, an archive, or one of {public}."
        )
    if data.is_manifest:
        read_manifest(source)
    return source


def render(params: Params) -> str:
    """The text of params.yaml. Each comment stands once."""
    values, said = params.in_full(), set()

    def lines(kind: type[Settings], section: Json, indent: str) -> str:
        text = ""
        for name, value in section.items():
            comment = kind.model_fields[name].description
            remark = f" # {comment}" if comment and comment not in said else ""
            said.add(comment)
            text += f"{indent}{name}: {_yaml(value)}{remark}\n"
        return text

    arch = values.pop("arch")
    text = HEADING + lines(Params, {name: values.pop(name) for name in ("models", "seeds")}, "")
    for name, section in values.items():
        kind = type(getattr(params, name))
        notes = "".join(f"# {line.strip()}\n" for line in (kind.__doc__ or "").strip().splitlines())
        text += f"\n{notes}{name}:\n{lines(kind, section, '  ')}"
    text += "\narch:\n"
    for name, options in arch.items():
        body = lines(architecture(name).Options, options, "    ")
        text += f"  {name}:\n{body}" if "#" in body else f"  {name}: {_yaml(options)}\n"
    return text


def _yaml(value: object) -> str:
    """On one line. JSON is YAML, so it serves wherever a bare word might be misread."""
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_yaml(k)}: {_yaml(v)}" for k, v in value.items()) + "}"
    bare = r"(?!(true|false|null|yes|no|on|off)$)[a-z/][\w/.-]*"
    if isinstance(value, str) and re.fullmatch(bare, value, re.IGNORECASE):
        return value
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)
