"""Named sets of parameters, and the `dvc exp run` command that tries one."""

import json
import logging
import os
from pathlib import Path

from cifarlab.base.errors import UserError
from cifarlab.base.files import Json
from cifarlab.base.workspace import PARAMS_FILE, SHIPPED
from cifarlab.config.schema import Params, check_params, check_source
from cifarlab.params import flatten, nest, parse_value, read_yaml

FOLDER = Path("recipes")
# These describe the data, so they stay while the source does, and go when it changes.
OF_THE_SOURCE = ("data.", "preprocess.image_size")


def read_recipe(name: str, root: Path) -> Json:
    """Flat keys. A project's own recipe takes the place of a shipped one."""
    folders = (root / FOLDER, SHIPPED / FOLDER)
    for path in (*(folder / f"{name}.yaml" for folder in folders), Path(name)):
        if path.is_file():
            return flatten(read_yaml(path))
    choices = ", ".join(sorted({path.stem for folder in folders for path in folder.glob("*.yaml")}))
    raise UserError(f"There is no recipe {name!r}. The choices are {choices}.")


def default_values(root: Path) -> Json:
    return flatten(Params().in_full()) | read_recipe("default", root)


def recipe_values(name: str, root: Path, changes: Json | None = None) -> Json:
    """The recipe over the default one, with the workspace's data unless another is named."""
    default, current = default_values(root), flatten(read_yaml(root / PARAMS_FILE))
    asked = ({} if name == "default" else read_recipe(name, root)) | (changes or {})
    kept = {k: v for k, v in current.items() if k.startswith("arch.") and k not in default}
    kept |= {k: v for k, v in current.items() if k.startswith("arch.") and k.endswith(".weights")}
    source = current.get("data.source")
    if Path(str(asked.get("data.source", source))) == Path(str(source)):
        kept |= {k: v for k, v in current.items() if k.startswith(OF_THE_SOURCE) and k in default}
    return default | kept | asked


def parse_settings(settings: list[str]) -> tuple[Json, list[str]]:
    """Each key=value as a flat key, and apart from those the grids that DVC expands for --queue."""
    values: Json = {}
    grids = []
    for setting in settings:
        key, equals, text = setting.lstrip("+").partition("=")
        if not equals:
            raise UserError(f"-S {setting}: write it as key=value.")
        if key.startswith("data.") and not (key == "data.exclude" and text.startswith("[")):
            text = text[1:-1] if text[:1] in ("'", '"') else text  # Names, which are text as typed.
            values[key] = [text] if key == "data.exclude" else text
        elif (
            text.startswith(("range(", "choice("))
            or ("," in text and text[0] not in "[{")
            or "],[" in text
        ):
            grids.append(setting)
        else:
            values |= flatten({key: parse_value(text)})
    return values, grids


def overrides(name: str, settings: list[str], root: Path) -> list[str]:
    """The -S arguments that turn the workspace's parameters into the recipe's."""
    changes, grids = parse_settings(settings)
    if "data.source" in changes:
        changes["data.source"] = source_from(root, Path(changes["data.source"]))
    values = recipe_values(name, root, changes)
    check_source(check_params(nest(values)).data)  # Before DVC writes a mistake into params.yaml.

    current = flatten(read_yaml(root / PARAMS_FILE))
    stray = [f"~{key}" for key in current if key not in values and not key.startswith("arch.")]
    changed = [f"++{k}={_for_dvc(v)}" for k, v in values.items() if current.get(k, ...) != v]
    return [word for setting in stray + changed + grids for word in ("-S", setting)]


def source_from(root: Path, typed: Path) -> str:
    """A path that was typed in any folder, as the project's root sees it."""
    typed = typed.expanduser()
    if typed.is_absolute() or not typed.exists():
        return str(typed)
    path = Path(os.path.normpath(Path.cwd() / typed))
    return str(path.relative_to(root) if path.is_relative_to(root) else path)


def run_dvc(*arguments: str) -> int:
    from dvc.cli import main

    def worth_saying(record: logging.LogRecord) -> bool:
        """DVC warns of each output that has not been made yet."""
        return not str(record.msg).startswith("No file hash info")

    for name in ("dvc_data.index.checkout", "dvc_data.hashfile.checkout"):
        logging.getLogger(name).addFilter(worth_saying)
    return int(main(list(arguments)))


def require_plain_cache_path(root: Path) -> None:
    """DVC writes its cache's path into each temporary copy as ASCII, and crashes on an accent."""
    from dvc.repo import Repo

    with Repo(str(root)) as repository:
        path = repository.cache.local_cache_dir
    if not path.isascii():
        raise UserError(
            "DVC cannot queue experiments while its cache has an accent in its path. Move "
            ".dvc/cache to a plain PATH, and run `dvc cache dir --local PATH`."
        )


def _for_dvc(value: object) -> str:
    """DVC's grammar needs quotes around accents, spaces and brackets in text."""
    if isinstance(value, list):
        return f"[{','.join(map(_for_dvc, value))}]"
    if isinstance(value, str):
        return "'{}'".format(value.replace("'", "\\'"))
    return json.dumps(value)
