"""What a run holds. A tag notes each part once it is whole, so logging twice is harmless."""

import json
import time
from pathlib import Path

from mlflow.entities import Dataset, DatasetInput, Run

from cifarlab.base.files import fingerprint, read_json, sha256
from cifarlab.base.workspace import EVALUATIONS, FIGURES, MODELS
from cifarlab.params import flatten
from cifarlab.runs.ranking import best
from cifarlab.runs.records import Comparison, Epoch, Start
from cifarlab.runs.results import Result
from cifarlab.tracking.models import MODEL_TAG, log_model, offer_as_champion
from cifarlab.tracking.store import Store, metrics_at

CURVES = {"accuracy", "loss", "val_accuracy", "val_loss"}
LOGGED = "cifarlab.logged"


def run_of(store: Store, record: Start) -> Run:
    return store.run(record.data.name, record.key, record.name, record.started)


def log_start(store: Store, run: Run, record: Start) -> None:
    data, source = record.data, record.provenance
    params = flatten(record.job | {"preprocess": data.settings})
    params |= {"data.name": data.name, "data.digest": data.digest}
    tags = {
        "mlflow.source.git.commit": source.commit,
        "git.uncommitted_code": str(source.uncommitted_code).lower(),
        "dvc.experiment": source.experiment,
        "device": record.device,
        "threads": record.threads,
    }
    store.log(run, params={k: v for k, v in params.items() if v != {}}, tags=tags)
    dataset = Dataset(data.name, data.digest, "local", json.dumps({"uri": "data/processed"}))
    store.client.log_inputs(run.info.run_id, [DatasetInput(dataset)])


def log_epochs(store: Store, run: Run, started: float, rows: list[Epoch]) -> None:
    points = [
        metric
        for row in rows
        for metric in metrics_at(row.model_dump(include=CURVES), started + row.seconds, row.epoch)
    ]
    store.log(run, points)


def log_result(store: Store, result: Result) -> bool:
    """Add whatever the store lacks of one model, and say whether that was anything."""
    with store.lock(result.training.key):
        run = run_of(store, result.training)
        if run.info.lifecycle_stage != "active":
            return False
        figures = _figures_of(result)
        parts = {
            "training": (
                _log_training,
                read_json(result.root / MODELS / result.name / "training.json"),
            ),
            "evaluation": (
                _log_evaluation,
                result.evaluation
                and read_json(result.root / EVALUATIONS / result.name / "evaluation.json"),
            ),
            "figures": (_log_figures, [sha256(path) for path in figures]),
        }
        added = False
        for part, (log, content) in parts.items():
            if content and run.data.tags.get(f"{LOGGED}.{part}") != fingerprint(content):
                log(store, run, result)
                store.log(run, tags={f"{LOGGED}.{part}": fingerprint(content)})
                run, added = store.client.get_run(run.info.run_id), True
        return added


def sync(store: Store, results: list[Result], experiment: str | None = None) -> list[str]:
    """Return the names that needed logging. `experiment` is noted on the runs that it reuses."""
    added = [result.name for result in results if log_result(store, result)]
    runs = {result.name: run_of(store, result.training) for result in results}
    results = [result for result in results if runs[result.name].info.lifecycle_stage == "active"]
    for result in results:
        if experiment and experiment != result.training.provenance.experiment:
            store.log(
                runs[result.name], tags={"dvc.reused_by": _extend(runs[result.name], experiment)}
            )
    newest_first = sorted(results, key=lambda result: -result.training.started)
    for digest in dict.fromkeys(result.training.data.digest for result in newest_first):
        comparable = [result for result in results if result.training.data.digest == digest]
        if leader := best(comparable):
            offer_as_champion(store, runs[leader.name], leader)
    return added


def _extend(run: Run, experiment: str) -> str:
    names = dict.fromkeys([*run.data.tags.get("dvc.reused_by", "").split(), experiment])
    return " ".join(list(names)[-100:])  # A tag's length is limited.


def _log_training(store: Store, run: Run, result: Result) -> None:
    record = result.training
    ended = record.started + record.train_seconds
    log_start(store, run, record)
    log_epochs(store, run, record.started, record.history)
    totals = record.model_dump(include={"best_epoch", "parameters", "train_seconds"})
    totals |= {"best_val_accuracy": record.best.val_accuracy, "best_val_loss": record.best.val_loss}
    store.log(run, metrics_at(totals, ended))
    table = [("layer", "type", "output", "parameters"), *record.layers]
    lines = (
        f"{name:<28}{kind:<24}{shape!s:<18}{count:>10}\n" for name, kind, shape, count in table
    )
    store.client.log_text(run.info.run_id, "".join(lines), "layers.txt")
    log_model(store, run, result)
    store.client.set_terminated(run.info.run_id, "FINISHED", int(ended * 1000))


def _log_evaluation(store: Store, run: Run, result: Result) -> None:
    scores = {
        k: v
        for k, v in result.scores.model_dump().items()
        if k not in ("val_accuracy", "format_version")
    }
    scores["saved_val_accuracy"] = result.val_accuracy
    store.log(run, metrics_at(scores, time.time(), model=run.data.tags[MODEL_TAG]))
    # Class names go in a file: a metric's name refuses many characters.
    named = {"classes": result.training.data.classes} | result.scores.model_dump(mode="json")
    store.client.log_dict(run.info.run_id, named, "evaluation.json")


def _figures_of(result: Result) -> list[Path]:
    """The report's files for this run. There are none if the report is of another training."""
    folder = result.root / FIGURES
    note = folder / result.name / "comparison.json"
    if not note.exists() or Comparison.read(note).key != result.training.key:
        return []
    places = (note.parent, folder, folder / "data")
    return [note, *(path for place in places for path in sorted(place.glob("*.png")))]


def _log_figures(store: Store, run: Run, result: Result) -> None:
    note, *figures = _figures_of(result)
    row = Comparison.read(note).summary.model_dump()
    over_seeds = {
        "mean_val_accuracy": row["val_accuracy"],
        "mean_test_accuracy": row["test_accuracy"],
        "std_test_accuracy": row["test_accuracy_std"],
    }
    over_seeds |= {name: row[name] for name in ("test_ci_low", "test_ci_high", "p_vs_leader")}
    store.log(run, metrics_at(over_seeds, time.time()))
    folders = {note.parent.name: "figures", "data": "figures/data"}
    for path in figures:
        folder = folders.get(path.parent.name, "figures/comparison")
        store.client.log_artifact(run.info.run_id, str(path), folder)
