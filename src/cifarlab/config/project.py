"""A project on disk: a few small files, on the installed library."""

import shutil
import subprocess
from pathlib import Path

from cifarlab.base.errors import UserError
from cifarlab.base.files import atomic, write_text
from cifarlab.base.workspace import ARCHITECTURES, PARAMS_FILE, PIN, SHIPPED, git
from cifarlab.config.recipes import read_recipe, source_from
from cifarlab.config.schema import Params, check_params, check_source, render
from cifarlab.params import nest
from cifarlab.version import VERSION

COPIED = (".dvc/config", ".dvc/.gitignore", ".dvcignore", ".gitignore", "my-data/.gitkeep")
PLOTS = (".dvc/plots/curves.json", ".dvc/plots/confusion.json")
TEXTS = Path(__file__).with_name("texts")


def create_project(folder: Path, data: Path | None = None) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} is not empty, and nothing is overwritten. Name a new folder.")
    if not shutil.which("git"):
        raise UserError("A project needs git. Install it.")
    folder, params = folder.resolve(), Params()
    if data:
        source = {"data.source": source_from(folder, data)}
        params = check_params(nest(read_recipe("photos", SHIPPED) | source))
        if folder.is_relative_to(check_source(params.data).resolve()):
            raise UserError(f"{folder} is inside {data}. Make the project in another place.")
    with atomic(folder / ".git") as repository:
        draft = repository.with_name("project")
        files = {name: (SHIPPED / name).read_text("utf-8") for name in COPIED}
        for name, text in (files | starting_files() | managed_files(params)).items():
            write_text(draft / name, text)
        start_repository(draft)
        for path in draft.iterdir():  # One by one, since the user's shell may be inside `folder`.
            path.rename(repository if path.name == ".git" else folder / path.name)


def managed_files(params: Params) -> dict[str, str]:
    """Those that follow the installed version."""
    pipeline = (SHIPPED / "dvc.yaml").read_text("utf-8")
    return {name: (SHIPPED / name).read_text("utf-8") for name in PLOTS} | {
        "dvc.yaml": pipeline.replace("python -m stages", "python -m cifarlab.pipeline"),
        str(PARAMS_FILE): render(params),
        str(PIN): f"{VERSION}\n",
    }


def starting_files() -> dict[str, str]:
    """Those that are the user's from then on."""
    return {
        "README.md": (TEXTS / "project.md").read_text("utf-8"),
        f"{ARCHITECTURES}/README.md": (TEXTS / "architectures.md").read_text("utf-8"),
        "corrections.csv": "file,label\n",
    }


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
