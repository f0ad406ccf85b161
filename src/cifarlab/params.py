"""Reads YAML and validates it against the settings that each folder defines."""

import re
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator
from ruamel.yaml import YAML, YAMLError

from cifarlab.base.errors import UserError
from cifarlab.base.files import Json
from cifarlab.base.workspace import PARAMS_FILE


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @field_validator("*", mode="before")
    @classmethod
    def _true_is_not_a_number(cls, value: Any, info: ValidationInfo) -> Any:
        expected = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and bool not in (expected, *get_args(expected)):
            raise ValueError("true and false are not among this key's values")
        return value


def key(default: Any, comment: str = "", **limits: Any) -> Any:
    """A setting's default, the comment beside it in params.yaml, and its limits."""
    return Field(default, description=comment, **limits)


def read_yaml(path: Path = PARAMS_FILE) -> Json:
    """Parse as DVC does: UTF-8 and YAML 1.2, where 1e-3 is a number and no key may repeat."""
    try:
        text = path.read_text(encoding="utf-8")
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text, which DVC needs. Save it as UTF-8.") from error
    for number, line in enumerate(text.split("\n"), 1):
        # YAML would take these for a part of the key or the value, and say nothing.
        if re.match(r"[ -]*([\w.]+: *)?[^\S \t]|[^#'\"]*[^\S \t] *(#|$)", line):
            raise UserError(f"{path}, line {number} has a no-break space. Type an ordinary one.")
    try:
        content = YAML(typ="safe").load(text)
    except YAMLError as error:
        cures = {"'\\t'": "Type spaces for its tabs", "'`'": "Remove its ``` lines"}
        cures["#x0000"] = "Save it as UTF-8"
        cure = next((cure for sign, cure in cures.items() if sign in str(error)), "Correct it")
        raise UserError(f"{path} is not valid YAML. {cure}:\n{error}") from error
    if not isinstance(content, dict):
        raise UserError(f"{path} must hold `key: value` lines.")
    return content


def parse_value(text: str) -> Any:
    try:
        return YAML(typ="safe").load(text)
    except YAMLError as error:
        raise UserError(f"{text!r} is not a number, a word or a [list]. Correct it.") from error


def validate[S: Settings](kind: type[S], values: object, prefix: str = "") -> S:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problems: dict[str, list[str]] = {}
        for problem in error.errors():
            keys, owner = _locate(kind, problem["loc"])
            if problem["type"] == "extra_forbidden":
                text = f"unknown key; the choices are {', '.join(owner.model_fields) or 'none'}"
            elif problem["type"] == "missing":
                text = "this key is missing; add it"
            else:
                text = f"{problem['msg'].removeprefix('Value error, ')} (got {problem['input']!r})"
            problems.setdefault(".".join(filter(None, [prefix, *keys])), []).append(text)
        lines = (f"{key}: {' or '.join(texts)}".lstrip(": ") for key, texts in problems.items())
        raise UserError("\n".join(lines)) from error


def _locate(kind: type[Settings], location: tuple[Any, ...]) -> tuple[list[str], type[Settings]]:
    """The keys in an error's location, without pydantic's names for the members of a union."""
    keys = []
    for part in location:
        keys.append(str(part))
        inner = kind.model_fields[part].annotation if part in kind.model_fields else None
        if not (isinstance(inner, type) and issubclass(inner, Settings)):
            break
        kind = inner
    return keys, kind


def flatten(values: Json, prefix: str = "") -> Json:
    """Nested keys as DVC writes them: {"train": {"epochs": 3}} is {"train.epochs": 3}."""
    flat: Json = {}
    for key, value in values.items():
        if isinstance(value, dict) and value:
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def nest(flat: Json) -> Json:
    nested: Json = {}
    for key, value in flat.items():
        *parents, leaf = key.split(".")
        branch = nested
        for parent in parents:
            branch = branch.setdefault(parent, {})
            if not isinstance(branch, dict):
                raise UserError(f"{key}: unknown key; {parent} has a value, not keys of its own")
        branch[leaf] = value
    return nested
