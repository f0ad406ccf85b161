"""Where a project keeps things. Paths are relative to its folder, as in dvc.yaml."""

import os
import subprocess
from pathlib import Path

from cifarlab.base.errors import UserError

RAW = Path("data/raw")
PROCESSED = Path("data/processed")
LEDGER = Path("data/files.csv")
MODELS = Path("models")
EVALUATIONS = Path("evaluations")
METRICS = Path("metrics")
DATA_FIGURES = Path("reports/data")
FIGURES = Path("reports/figures")
PAGE = Path("reports/index.html")


def find_project() -> Path:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / "dvc.yaml").exists() and (folder / "params.yaml").exists():
            return folder
    raise UserError("This is not a project's folder. Go to one, or run `cifarlab init FOLDER`.")


def real_root() -> Path:
    """The project itself. A queued experiment runs in a copy that DVC then deletes."""
    return Path(os.getenv("DVC_ROOT") or find_project()).resolve()


def state_folder(name: str) -> Path:
    folder = real_root() / ".cifarlab" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def git(*arguments: str | Path) -> str:
    """Its output, which is empty if git has no answer."""
    result = subprocess.run(["git", *arguments], capture_output=True, check=False)
    return os.fsdecode(result.stdout).strip() if result.returncode == 0 else ""
