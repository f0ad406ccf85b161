"""What each stage uses. It is called with just that, and reruns when that changes."""

import importlib
import itertools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from cifarlab.base.code import code_digest, named_files
from cifarlab.base.errors import UserError
from cifarlab.base.files import Json
from cifarlab.base.workspace import find_file
from cifarlab.config.schema import Params, check_source
from cifarlab.models import stays_frozen

ONCE = ("download", "preprocess", "explore", "audit", "report")


@dataclass(frozen=True)
class Task:
    stage: str  # A module of this package, with a function `run`.
    arguments: Json
    models: list[str] = field(default_factory=list)
    inputs: list[Path] = field(default_factory=list)  # Those that are no other stage's outputs.

    @property
    def modules(self) -> list[str]:
        return [f"cifarlab.pipeline.{self.stage}", *(f"cifarlab.models.{m}" for m in self.models)]

    def files(self) -> list[Path]:
        job = self.arguments.get("job")
        return [*self.inputs, *named_files(self.modules, job.arch.values() if job else ())]

    def stamp(self) -> Json:
        """The same on every machine."""
        return {"code": code_digest(self.modules), "settings": to_jsonable_python(self.arguments)}

    def run(self, **more: Any) -> Any:
        return importlib.import_module(self.modules[0]).run(**self.arguments, **more)


def plan(params: Params) -> dict[str, Task]:
    """By DVC's name for each stage."""
    tasks = {name: task_of(params, name) for name in ONCE}
    for stage, model, seed in itertools.product(("train", "evaluate"), params.models, params.seeds):
        tasks[f"{stage}@{model}-{seed}"] = task_of(params, stage, model, seed)
    return tasks


def task_of(params: Params, stage: str, model: str = "", seed: int = 0) -> Task:
    data, auditor = params.data, None if params.audit.model == "none" else params.audit.model
    match stage:
        case "download" if data.is_manifest:
            return Task(stage, {"source": data.source}, inputs=[check_source(data)])
        case "download":
            return Task(stage, {"source": None})
        case "preprocess":
            settings = params.preprocess.model_copy(update={"folds": 0})  # Those are made later.
            inputs = [check_source(data), find_file(data.corrections)]
            return Task(stage, {"data": data, "settings": settings}, inputs=inputs)
        case "explore":
            frozen = all(stays_frozen(name, params.arch.get(name)) for name in params.models)
            return Task(stage, {"augment": None if frozen else params.augment})
        case "train":
            return Task(stage, {"job": params.job(model, seed)}, [model])
        case "evaluate":
            return Task(stage, {"name": f"{model}-{seed}"})
        case "audit" if auditor:
            options = params.options(auditor).model_copy(update={"fine_tune": 0})
            return Task(stage, {"model": auditor, "options": options}, [auditor])
        case "audit":
            return Task(stage, {"model": None, "options": None})
        case "report":
            names = [f"{model}-{seed}" for model in params.models for seed in params.seeds]
            return Task(stage, {"names": names, "audited": bool(auditor)})
    raise UserError(f"There is no stage {stage!r}. Run `dvc repro`.")
