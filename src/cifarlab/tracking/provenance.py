"""Which code and which DVC experiment a run came from."""

import os

from cifarlab.files import Json
from cifarlab.workspace import git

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
