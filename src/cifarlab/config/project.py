"""Makes a new project from the repository's own files, which the wheel carries."""

import shutil
import subprocess
import tomllib
from pathlib import Path

from cifarlab.base.errors import UserError
from cifarlab.base.files import atomic
from cifarlab.base.workspace import git
from cifarlab.params import PARAMS_FILE

PACKAGE = Path(__file__).parents[1]


def create_project(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} is not empty, and nothing is overwritten. Name a new folder.")
    if not shutil.which("git"):
        raise UserError("A project needs git. Install it.")
    source, names = _template()
    clutter = shutil.ignore_patterns("__pycache__", "template")
    folder = folder.resolve()
    with atomic(folder / ".git") as repository:
        draft = repository.with_name("project")
        # The project gets the code too, so that DVC can version it and the user can edit it.
        shutil.copytree(PACKAGE, draft / "src/cifarlab", ignore=clutter)
        for name in names:
            (draft / name).parent.mkdir(exist_ok=True)
            if (source / name).is_dir():
                shutil.copytree(source / name, draft / name, ignore=clutter)
            else:
                shutil.copyfile(source / name, draft / name)
        shutil.copyfile(source / "recipes/default.yaml", draft / PARAMS_FILE)
        start_repository(draft)
        for path in draft.iterdir():  # One by one, since the user's shell may be inside `folder`.
            path.rename(repository if path.name == ".git" else folder / path.name)


def _template() -> tuple[Path, list[str]]:
    """In a checkout, the files that the wheel would carry."""
    if (packed := PACKAGE / "template").exists():
        return packed, [path.name for path in packed.iterdir()]
    root = PACKAGE.parents[1]
    build = tomllib.loads((root / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    return root, list(build["targets"]["wheel"]["force-include"])


def start_repository(folder: str | Path) -> None:
    """Experiments need one commit, and an author even where git knows none."""
    command: list[str | Path] = ["git", "-C", folder]
    subprocess.run([*command, "init", "--quiet"], check=True)
    for key, stand_in in (("user.name", "cifarlab"), ("user.email", "cifarlab@localhost")):
        if not git("-C", folder, "config", key):
            subprocess.run([*command, "config", key, stand_in], check=True)
    if not git("-C", folder, "rev-parse", "--verify", "HEAD"):
        subprocess.run([*command, "add", "--all"], check=True)
        subprocess.run(
            [*command, "commit", "--quiet", "--message", "Start the project"], check=True
        )
