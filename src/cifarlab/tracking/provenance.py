"""Which code and which DVC experiment a run came from."""

import os
import re
from pathlib import Path

from cifarlab.errors import warn
from cifarlab.files import Json
from cifarlab.workspace import git, real_root

CODE = ("src", "stages", "dvc.yaml")


def provenance() -> Json:
    commit = os.getenv("DVC_EXP_BASELINE_REV") or git("rev-parse", "HEAD")
    changed = git("diff", "--name-only", commit, "--", *CODE) if commit else "everything"
    added = git("ls-files", "--others", "--exclude-standard", "--", *CODE)
    return {
        "commit": commit or None,
        "uncommitted_code": bool(changed or added),
        "experiment": os.getenv("DVC_EXP_NAME"),
    }


def warn_if_detached() -> None:
    """DVC detaches HEAD during an experiment, and a killed one never puts it back."""
    if git("branch", "--show-current") or Path.cwd().resolve() != real_root():
        return
    for age, entry in enumerate(git("reflog", "-100", "--format=%gs").splitlines()):
        if left := re.match(r"checkout: moving from (?![0-9a-f]{40}|HEAD )(\S+)", entry):
            if age or not os.getenv("DVC_EXP_NAME"):  # Otherwise it is this experiment's doing.
                warn(
                    "git is on a detached HEAD, as a killed experiment leaves it. To go back and "
                    f"keep your changes, run `git switch {left[1]}` when this has ended."
                )
            return
