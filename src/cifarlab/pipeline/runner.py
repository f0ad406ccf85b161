"""Runs one stage for DVC. Logging is wired in here, so that no stage depends on it."""

import gc
import os
from pathlib import Path

from cifarlab.base.errors import UserError, short_errors
from cifarlab.base.parallel import tune_process
from cifarlab.base.workspace import PIN
from cifarlab.version import VERSION


def main(stage: str, *run: str) -> None:
    """`run` is a model and a seed, in the stages that have them."""
    tune_process()
    with short_errors():
        require_pinned_version(Path())
        if stage == "check":
            from cifarlab.pipeline import check

            check.run()
        else:
            _run(stage, *run)
    gc.freeze()  # Taking them apart at the exit would cost up to a second.


def require_pinned_version(root: Path) -> None:
    pinned = (root / PIN).read_text("utf-8-sig").strip() if (root / PIN).exists() else VERSION
    if pinned != VERSION:
        raise UserError(
            f"This project is pinned to cifarlab {pinned} in {PIN}, and {VERSION} is installed. "
            f"Run `cifarlab upgrade`, or install cifarlab {pinned}."
        )


def _run(stage: str, model: str = "", seed: str = "0") -> None:
    from cifarlab.config.schema import Params
    from cifarlab.params import read_yaml, validate
    from cifarlab.pipeline.plan import task_of

    task = task_of(validate(Params, read_yaml()), stage, model, int(seed))
    if stage not in ("train", "report"):
        task.run()
        return
    from cifarlab.base.code import code_digest
    from cifarlab.pipeline.provenance import provenance, warn_if_detached
    from cifarlab.runs.results import Result
    from cifarlab.tracking.live import Logbook

    logbook = Logbook()
    if stage == "train":
        source = provenance(code_digest(task.modules))
        logbook.finished(task.run(source=source, logging=logbook.training))
    else:
        logbook.prepare()
        ending = task.run()
        results = [Result.read(Path(), name) for name in task.arguments["names"]]
        logbook.sync(results, os.getenv("DVC_EXP_NAME"))
        print("\n".join(ending))
        warn_if_detached()
