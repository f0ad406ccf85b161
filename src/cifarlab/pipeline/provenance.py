"""Which code and which DVC experiment a run came from."""

import os
import re
from pathlib import Path

from cifarlab.base.errors import warn
from cifarlab.base.workspace import git, real_root
from cifarlab.runs.records import Provenance
from cifarlab.version import VERSION

CODE = ("src", "stages", "architectures", "dvc.yaml")


def provenance(code: str) -> Provenance:
    commit = os.getenv("DVC_EXP_BASELINE_REV") or git("rev-parse", "HEAD")
    changed = git("diff", "--name-only", commit, "--", *CODE) if commit else "everything"
    added = git("ls-files", "--others", "--exclude-standard", "--", *CODE)
    return Provenance(
        commit=commit or None,
        uncommitted_code=bool(changed or added),
        experiment=os.getenv("DVC_EXP_NAME"),
        version=VERSION,
        code=code,
        project=git("rev-list", "--max-parents=0", "HEAD").rpartition("\n")[2] or None,
    )


def warn_if_detached() -> None:
    """DVC detaches HEAD during an experiment, and a killed one never puts it back."""
    if git("branch", "--show-current") or Path.cwd().resolve() != real_root():
        return
    moves = git("reflog", "-100", "--format=%gs")
    left = re.search(r"^checkout: moving from (?![0-9a-f]{40}|HEAD )(\S+)", moves, re.MULTILINE)
    log, start = (
        Path(git("rev-parse", "--git-path", name))
        for name in ("logs/HEAD", "refs/exps/exec/EXEC_MERGE")
    )
    if not left:
        return
    if (
        os.getenv("DVC_EXP_NAME")
        and start.exists()
        and log.stat().st_mtime >= start.stat().st_mtime
    ):
        return  # HEAD moved after this experiment began, so it will move back.
    warn(
        "git is on a detached HEAD, as a killed experiment leaves it. To go back and keep your "
        f"changes, run `git switch {left[1]}` when this has ended."
    )
