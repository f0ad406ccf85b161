"""What each stage uses. It is called with just that, and reruns when that changes."""

import importlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from cifarlab.base.code import code_digest, named_files
from cifarlab.base.files import Json
from cifarlab.base.workspace import find_file
from cifarlab.config.schema import Params, check_source
from cifarlab.models import backbone_of
from cifarlab.runs.results import run_names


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
    data, source = params.data, check_source(params.data)
    manifest = [source] if data.is_manifest else []
    settings = params.preprocess.model_copy(update={"folds": 0})  # Folds are indices, made later.
    augmented = any(not backbone_of(m) or params.job(m, 0).arch["fine_tune"] for m in params.models)
    auditor = None if params.audit.model == "none" else params.audit.model
    auditing = {"model": auditor, "options": auditor and params.options(auditor)}
    names = run_names(params.models, params.seeds)
    tasks = {
        "download": Task("download", {"source": data.source if manifest else None}, [], manifest),
        "preprocess": Task(
            "preprocess",
            {"data": data, "settings": settings},
            [],
            [source, find_file(data.corrections)],
        ),
        "explore": Task("explore", {"augment": params.augment if augmented else None}),
        "audit": Task("audit", auditing, [auditor] if auditor else []),
        "report": Task("report", {"names": names, "audited": bool(auditor)}),
    }
    for job in (params.job(model, seed) for model in params.models for seed in params.seeds):
        tasks[f"train@{job.name}"] = Task("train", {"job": job}, [job.model])
        tasks[f"evaluate@{job.name}"] = Task("evaluate", {"name": job.name})
    return tasks
