"""Where a project keeps things. Paths are relative to its folder, as in dvc.yaml."""

import os
import subprocess
from pathlib import Path

from cifarlab.base.errors import UserError

PARAMS_FILE = Path("params.yaml")
PIN = Path(".cifarlab-version")
ARCHITECTURES = Path("architectures")
STAMPS = Path("data/stamps")
RAW = Path("data/raw")
PROCESSED = Path("data/processed")
LEDGER = Path("data/files.csv")
READING = Path("data/reading.json")
MODELS = Path("models")
EVALUATIONS = Path("evaluations")
METRICS = Path("metrics")
DATA_FIGURES = Path("reports/data")
FIGURES = Path("reports/figures")
AUDIT = Path("reports/audit.csv")
PAGE = Path("reports/index.html")

PACKAGE = Path(__file__).parents[1]
# The recipes, manifests and project files: a wheel carries them, and a checkout has them on top.
SHIPPED = PACKAGE / "template" if (PACKAGE / "template").exists() else PACKAGE.parents[1]


def enclosing_project() -> Path | None:
    folders = (Path.cwd(), *Path.cwd().parents)
    return next(
        (f for f in folders if (f / "dvc.yaml").exists() and (f / PARAMS_FILE).exists()), None
    )


def find_project() -> Path:
    if root := enclosing_project():
        return root
    raise UserError("This is not a project's folder. Go to one, or run `cifarlab init FOLDER`.")


def real_root() -> Path:
    """The project itself. A queued experiment runs in a copy that DVC then deletes."""
    return Path(os.getenv("DVC_ROOT") or find_project()).resolve()


def find_file(path: Path) -> Path:
    """A path that parameters name: in the project, beyond a queued copy of it, or shipped."""
    path = path.expanduser()
    homes = [enclosing_project() or Path(), Path(os.getenv("DVC_ROOT", ""))]
    if path.parts[:1] in (("datasets",), ("recipes",), ("sweeps",)):
        homes.append(SHIPPED)
    found = next((home / path for home in homes if (home / path).exists()), path)
    return path if found == Path.cwd() / path else found


def state_folder(name: str) -> Path:
    folder = real_root() / ".cifarlab" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def git(*arguments: str | Path) -> str:
    """Its output, which is empty if git has no answer."""
    result = subprocess.run(["git", *arguments], capture_output=True, check=False)
    return os.fsdecode(result.stdout).strip() if result.returncode == 0 else ""
