"""Named sets of parameters, and the `dvc exp run` command that tries one."""

import json
from pathlib import Path

from cifarlab.base.errors import UserError
from cifarlab.base.files import Json
from cifarlab.config.check import check_params
from cifarlab.params import PARAMS_FILE, flatten, nest, parse_value, read_yaml

FOLDER = Path("recipes")
KEPT = ("data.source", "preprocess.image_size")


def recipe_values(name: str, root: Path) -> Json:
    """Flat keys: the recipe over the default one, with the workspace's data unless it names any."""
    path = root / FOLDER / f"{name}.yaml"
    if not path.is_file():
        path = Path(name)
    if not path.is_file():
        choices = ", ".join(sorted(known.stem for known in (root / FOLDER).glob("*.yaml")))
        raise UserError(f"There is no recipe {name!r}. The choices are {choices}.")
    default_file, current = root / FOLDER / "default.yaml", flatten(read_yaml(root / PARAMS_FILE))
    default = flatten(read_yaml(default_file))
    own_models = {k: v for k, v in current.items() if k.startswith("arch.") and k not in default}
    values = default | own_models | {key: current[key] for key in KEPT if key in current}
    return values if path.samefile(default_file) else values | flatten(read_yaml(path))


def overrides(name: str, settings: list[str], root: Path) -> list[str]:
    """The -S arguments that turn the workspace's parameters into the recipe's."""
    values, swept = recipe_values(name, root), []
    for setting in settings:
        key, equals, text = setting.partition("=")
        if not equals:
            raise UserError(f"-S {setting}: write it as key=value.")
        if key == "data.source":
            values[key] = text[1:-1] if text[:1] in "'\"" else str(Path(text).expanduser())
        elif (
            text.startswith(("range(", "choice("))
            or ("," in text and text[0] not in "[{")
            or "],[" in text
        ):
            swept.append(setting)  # DVC's own grid, for --queue.
        else:
            values |= flatten({key.lstrip("+"): parse_value(text)})
    check_params(nest(values))  # Before DVC writes a mistake into params.yaml.

    current = flatten(read_yaml(root / PARAMS_FILE))
    stray = [f"~{key}" for key in current if key not in values and not key.startswith("arch.")]
    changed = [f"++{k}={_for_dvc(v)}" for k, v in values.items() if current.get(k, ...) != v]
    return [word for setting in stray + changed + swept for word in ("-S", setting)]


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
