"""What a run holds. A tag notes each part once it is whole, so logging twice is harmless."""

import json
import math
import time
from pathlib import Path

from mlflow.entities import Dataset, DatasetInput, InputTag, Run

from cifarlab.base.files import fingerprint, read_json, sha256
from cifarlab.base.workspace import EVALUATIONS, FIGURES, MODELS
from cifarlab.params import flatten
from cifarlab.runs.records import Comparison, Epoch, Start
from cifarlab.runs.results import Result
from cifarlab.tracking.artifacts import local_path
from cifarlab.tracking.champion import PREDICTIONS, offer_champion
from cifarlab.tracking.models import MODEL_TAG, log_model, usage
from cifarlab.tracking.store import NOTE_TAG, Store, metrics_at

LOGGED = "cifarlab.logged"
EXPERIMENT_TAG = "dvc.experiment"
NAME_TAG = "cifarlab.run"


def run_of(store: Store, start: Start) -> Run:
    return store.run(store.experiment(start), start.key, start.name, start.started)


def log_start(store: Store, run: Run, start: Start) -> None:
    data, source, run_id = start.data, start.provenance, run.info.run_id
    params = flatten(start.job | {"preprocess": data.settings})
    params |= {"data.name": data.name, "data.digest": data.digest}
    tags = {
        "mlflow.source.git.commit": source.commit,
        "git.uncommitted_code": str(source.uncommitted_code).lower(),
        "cifarlab.version": source.version,
        EXPERIMENT_TAG: source.experiment,
        NAME_TAG: start.name,
        "device": start.device,
        "threads": start.threads,
    }
    earlier = run.data.tags.get(EXPERIMENT_TAG)  # A killed experiment may have begun the run.
    if earlier and not source.experiment:
        store.client.delete_tag(run_id, EXPERIMENT_TAG)
    if earlier != source.experiment or NAME_TAG not in run.data.tags:
        tags["mlflow.runName"] = _title(store, run, start)
    store.log(run, params={k: v for k, v in params.items() if v != {}}, tags=tags)
    if not (run.inputs and run.inputs.dataset_inputs):
        profile = {"num_rows": sum(data.counts.values()), "classes": len(data.classes)}
        place = json.dumps({"uri": data.source or "data/processed"})
        version = (data.version or data.digest)[:36]
        dataset = Dataset(data.name, version, "local", place, profile=json.dumps(profile))
        use = InputTag("mlflow.data.context", "training")
        store.client.log_inputs(run_id, [DatasetInput(dataset, [use])])


def _title(store: Store, run: Run, start: Start) -> str:
    """MODEL-SEED with its experiment, or with the start of its key where it has a namesake."""
    if start.provenance.experiment:
        return f"{start.name} ({start.provenance.experiment})"
    query = f"attributes.run_name = {start.name!r}"
    namesakes = store.client.search_runs([run.info.experiment_id], query, max_results=2)
    alone = all(other.info.run_id == run.info.run_id for other in namesakes)
    return start.name if alone else f"{start.name} ({start.key[:4]})"


def log_epochs(store: Store, run: Run, started: float, rows: list[Epoch]) -> None:
    points = []
    for row in rows:
        # Nothing is called plain "accuracy", since people would sort by it.
        curves = row.model_dump(include={"loss", "val_accuracy", "val_loss"})
        curves["train_accuracy"] = row.accuracy
        points += metrics_at(curves, started + row.seconds, row.epoch)
    store.log(run, points)


def end_curve_at(
    store: Store, run: Run, history: list[Epoch], name: str, saved: float | None
) -> None:
    """MLflow's table shows a curve's last point, which must be the saved model's."""
    last = getattr(history[-1], name) if history else None
    if last is not None and saved is not None and not math.isclose(last, saved, abs_tol=1e-5):
        store.log(run, metrics_at({name: saved}, time.time(), history[-1].epoch + 1))


def log_result(store: Store, result: Result, update: bool = True) -> tuple[Run, bool]:
    """Add whatever the store lacks of one model, and say whether that was anything.

    With `update`, a part that the store has in another version is replaced.
    """
    with store.lock(result.training.key):
        run = run_of(store, result.training)
        if run.info.lifecycle_stage != "active":
            return run, False
        training = result.root / MODELS / result.name / "training.json"
        evaluation = result.root / EVALUATIONS / result.name / "evaluation.json"
        parts = {
            "training": (_log_training, read_json(training)),
            "evaluation": (_log_evaluation, result.evaluation and read_json(evaluation)),
            "figures": (_log_figures, [sha256(path) for path in _figures_of(result)]),
        }
        logged, added = {} if _files_are_gone(store, run) else run.data.tags, False
        for part, (log, content) in parts.items():
            held = logged.get(f"{LOGGED}.{part}")
            if content and (held != fingerprint(content) if update else not held):
                log(store, run, result)
                store.log(run, tags={f"{LOGGED}.{part}": fingerprint(content)})
                added = True
                if part == "training":  # Later parts need its model.
                    run = store.client.get_run(run.info.run_id)
        return run, added


def sync(
    store: Store, results: list[Result], experiment: str | None = None, update: bool = True
) -> list[str]:
    """Return the names that needed logging. `experiment` is noted on the runs that it reuses."""
    logged = {result.name: log_result(store, result, update) for result in results}
    added = [name for name, (_, new) in logged.items() if new]
    runs = {name: run for name, (run, _) in logged.items() if run.info.lifecycle_stage == "active"}
    results = [result for result in results if result.name in runs]
    for result in results:
        users = runs[result.name].data.tags.get("dvc.reused_by", "").split()
        if experiment and experiment not in (result.training.provenance.experiment, *users):
            latest = " ".join([*users, experiment][-100:])  # A tag's length is limited.
            store.log(runs[result.name], tags={"dvc.reused_by": latest})
    if update or added:
        oldest_first = sorted(results, key=lambda result: result.training.started)
        for digest in dict.fromkeys(result.training.data.digest for result in oldest_first):
            offer_champion(store, [r for r in results if r.training.data.digest == digest], runs)
    return added


def _files_are_gone(store: Store, run: Run) -> bool:
    folder = local_path(run.info.artifact_uri)
    ours = folder and store.artifacts and folder.is_relative_to(store.artifacts)
    return bool(folder and ours and not (folder / "layers.txt").exists())


def _log_training(store: Store, run: Run, result: Result) -> None:
    record, run_id = result.training, run.info.run_id
    ended = record.started + record.train_seconds
    log_start(store, run, record)
    log_epochs(store, run, record.started, record.history)
    end_curve_at(store, run, record.history, "val_loss", record.best.val_loss)
    totals = record.model_dump(include={"best_epoch", "parameters", "train_seconds"})
    totals["best_val_accuracy"] = record.best.val_accuracy
    totals["best_val_loss"] = record.best.val_loss
    note = run.data.tags.get(NOTE_TAG) or usage(result, f"runs:/{run_id}/model")
    store.log(run, metrics_at(totals, ended), tags={NOTE_TAG: note})
    log_model(store, store.client.get_run(run_id), result)
    table = [("layer", "type", "output", "parameters"), *record.layers]
    lines = (
        f"{name:<28}{kind:<24}{shape!s:<18}{count:>10}\n" for name, kind, shape, count in table
    )
    store.client.log_text(run_id, "".join(lines), "layers.txt")
    store.client.set_terminated(run_id, "FINISHED", int(ended * 1000))


def _log_evaluation(store: Store, run: Run, result: Result) -> None:
    scores = result.scores.model_dump(exclude={"val_accuracy", "format_version"})
    scores["saved_val_accuracy"] = result.val_accuracy
    store.log(run, metrics_at(scores, time.time(), model=run.data.tags[MODEL_TAG]))
    end_curve_at(store, run, result.training.history, "val_accuracy", result.val_accuracy)
    # Class names go in a file: a metric's name refuses many characters.
    named = {"classes": result.training.data.classes} | result.scores.model_dump(mode="json")
    store.client.log_dict(run.info.run_id, named, "evaluation.json")
    for name in ("predictions.csv", PREDICTIONS):
        if (path := result.root / EVALUATIONS / result.name / name).exists():
            _log_file(store, run, path)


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
    row = Comparison.read(note).summary
    over_seeds = row.model_dump(include={"test_ci_low", "test_ci_high", "p_vs_leader"}) | {
        "mean_val_accuracy": row.val_accuracy,
        "mean_test_accuracy": row.test_accuracy,
        "std_test_accuracy": row.test_accuracy_std,
    }
    store.log(run, metrics_at(over_seeds, time.time()))
    folders = {note.parent.name: "figures", "data": "figures/data"}
    for path in figures:
        _log_file(store, run, path, folders.get(path.parent.name, "figures/comparison"))


def _log_file(store: Store, run: Run, path: Path, folder: str = "") -> None:
    # A copy of one of DVC's files is read-only like it, so could not be overwritten.
    if local := local_path(run.info.artifact_uri):
        (local / folder / path.name).unlink(missing_ok=True)
    store.client.log_artifact(run.info.run_id, str(path), folder or None)
