"""The registered model of each data set, and which run holds its alias."""

import json
import re
import tempfile
from pathlib import Path

from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.exceptions import MlflowException

from cifarlab.base.errors import UserError
from cifarlab.base.files import fingerprint
from cifarlab.evaluation.comparison import Answers, pair
from cifarlab.runs.ranking import best
from cifarlab.runs.records import Predictions
from cifarlab.runs.results import Result
from cifarlab.tracking.models import MODEL_TAG, usage
from cifarlab.tracking.names import OWNER_TAG, candidates, claim
from cifarlab.tracking.store import Store

ALIAS = "champion"
PREDICTIONS = "predictions.npz"


def offer_champion(store: Store, results: list[Result], runs: dict[str, Run]) -> None:
    """Offer the leader of these results, which are on the same data."""
    if not (leader := best(results)):
        return
    seeds = [result for result in results if result.model == leader.model and result.evaluation]
    ids = {result.name: runs[result.name].info.run_id for result in results}
    seed_ids, reason = [ids[seed.name] for seed in seeds], ""
    with store.lock("champion"):
        registered = _registered_model(store, leader)
        if version := registered.aliases.get(ALIAS):
            holder = store.client.get_model_version(registered.name, version)
            held = holder.tags.get("seeds", holder.run_id or "").split()
            if holder.run_id == ids[leader.name]:
                if set(seed_ids) - set(held):
                    store.client.set_model_version_tag(
                        registered.name, version, "seeds", " ".join(seed_ids)
                    )
                return
            if holder.run_id in ids.values():
                reason = "it leads the last one in this report"
            elif ids[leader.name] not in held:  # A fellow seed of the holder has lost before.
                reason = _why_better(store, seeds, holder, held)
            if not reason:
                return
        try:
            _crown(store, registered.name, leader, runs[leader.name], seed_ids)
        except MlflowException as error:
            if error.error_code != "PERMISSION_DENIED":
                raise
            raise UserError(
                f"The runs are in MLflow, but you may not edit models:/{registered.name}, so its "
                "champion stays. Ask its owner for that right."
            ) from None
    if reason or registered.name != _plain_name(leader):
        reason = reason or f"the name {_plain_name(leader)} is taken"
        print(f"{leader.name} is now models:/{registered.name}@{ALIAS}: {reason}.")


def _why_better(store: Store, seeds: list[Result], holder: ModelVersion, held: list[str]) -> str:
    """Empty if the holder stays. Both count by their mean over seeds, as on the leaderboard."""
    data = seeds[0].training.data
    started = max(seed.training.started for seed in seeds)
    newer = started > float(holder.tags.get("started", holder.creation_timestamp / 1000))
    if holder.tags.get("classes", fingerprint(data.classes)) != fingerprint(data.classes):
        return "it is newer, and the last one has other classes" if newer else ""
    mine = [found.validation for seed in seeds if (found := seed.predictions()) is not None]
    theirs = _validation(store, held) if mine else []
    if (
        theirs
        and (paired := pair(Answers(data.classes, mine), Answers(data.classes, theirs))).images
    ):
        ours, last, images = paired.first.mean(), paired.second.mean(), paired.images
        same_images = images == len(mine[0]) == len(theirs[0])
    elif holder.tags.get("val_digest") == data.digests["val"]:  # Format 1 kept no predictions.
        ours = sum(seed.val_accuracy or 0 for seed in seeds) / len(seeds)
        last, images, same_images = float(holder.tags["val_accuracy"]), data.counts["val"], True
    else:
        unknown = "it is newer, and no validation image is known to be held out by both"
        return unknown if newer else ""
    if ours > last or (ours == last and newer and not same_images):
        return f"{ours:.1%} against {last:.1%} on {images:,} validation images that both held out"
    return ""


def _validation(store: Store, run_ids: list[str]) -> list[Predictions]:
    try:
        with tempfile.TemporaryDirectory() as folder:
            return [
                Predictions.load(
                    Path(store.client.download_artifacts(run_id, PREDICTIONS, folder))
                ).validation
                for run_id in run_ids
                if PREDICTIONS in {file.path for file in store.client.list_artifacts(run_id)}
            ]
    except UserError:
        return []
    except MlflowException as error:
        if error.error_code == "RESOURCE_DOES_NOT_EXIST":
            return []
        raise  # A failing server must not cost the holder its alias.


def _crown(store: Store, name: str, result: Result, run: Run, seed_ids: list[str]) -> None:
    client, data, model_id = store.client, result.training.data, run.data.tags[MODEL_TAG]
    tags = {
        "run": result.name,
        "val_accuracy": result.val_accuracy,
        "val_digest": data.digests["val"],
        "classes": fingerprint(data.classes),
        "started": result.training.started,
        "seeds": " ".join(seed_ids),
    }
    source = f"models:/{model_id}"
    version = client.create_model_version(
        name, source, run.info.run_id, tags, description=usage(result, source), model_id=model_id
    ).version
    client.set_registered_model_alias(name, ALIAS, version)
    # The model's own page knows of its registration by this tag alone.
    registration = json.dumps([{"name": name, "version": version}])
    client.set_logged_model_tags(model_id, {"mlflow.modelVersions": registration})
    described = client.get_registered_model(name).description
    if not described or described.startswith("Takes RGB"):  # The user may have written their own.
        client.update_registered_model(name, usage(result, f"models:/{name}@{ALIAS}"))


def _plain_name(result: Result) -> str:
    return re.sub(r"[^\w.-]+", "-", result.training.data.name)


def _registered_model(store: Store, result: Result) -> RegisteredModel:
    """A name that other data or another tool has taken is left alone."""
    client, names = store.client, candidates(_plain_name(result))
    while True:
        name = next(names)
        try:
            found = client.get_registered_model(name)
        except MlflowException as error:
            if error.error_code not in ("RESOURCE_DOES_NOT_EXIST", "PERMISSION_DENIED"):
                raise
            tags = {OWNER_TAG: claim("", result.training)}
            try:
                return client.create_registered_model(
                    name, tags, usage(result, f"models:/{name}@{ALIAS}")
                )
            except MlflowException as refusal:
                if refusal.error_code != "RESOURCE_ALREADY_EXISTS":
                    raise
                continue
        ours = OWNER_TAG in found.tags or any("val_digest" in v.tags for v in found.latest_versions)
        owner = found.tags.get(OWNER_TAG, "")
        if ours and (claimed := claim(owner, result.training)) is not None:
            if claimed != owner:
                client.set_registered_model_tag(name, OWNER_TAG, claimed)
            return found
