"""`cifarlab sweep`, from the file to the winning recipe."""

import functools
import itertools
import logging
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml
from distributed import Client, LocalCluster
from filelock import FileLock, Timeout
from rich.console import Console
from rich.live import Live

from cifarlab.base.code import code_digest
from cifarlab.base.errors import UserError
from cifarlab.base.files import Json, fingerprint, write_text
from cifarlab.base.workspace import PROCESSED, find_file, state_folder
from cifarlab.config import recipes
from cifarlab.data.dataset import Dataset
from cifarlab.data.folds import partition
from cifarlab.params import PARAMS_FILE, flatten, nest, read_yaml
from cifarlab.pipeline.provenance import provenance
from cifarlab.runs.records import Start
from cifarlab.sweep import remote
from cifarlab.sweep.driver import Driver
from cifarlab.sweep.parcels import code_parcel, data_parcel
from cifarlab.sweep.records import Records
from cifarlab.sweep.search import Search
from cifarlab.sweep.space import Space
from cifarlab.tracking.live import Logbook

CONNECT_SECONDS = 8
# Quiet, and with Dask's status pages on loopback only.
PRIVATE_CLUSTER: Json = {
    "silence_logs": logging.CRITICAL,
    "dashboard_address": None,
    "worker_dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
}


def run_sweep(root: Path, path: Path, trials: int | None, scheduler: str | None) -> None:
    params = read_yaml(root / PARAMS_FILE)
    space = Space(path if path.exists() else find_file(path), params)
    with _cluster(scheduler) as client:
        data = _current_data(root, space.base["preprocess.folds"])
        modules = ["cifarlab.sweep.trial", *(f"cifarlab.models.{name}" for name in space.models)]
        parcels = code_parcel(root, modules, list(space.base.values())), data_parcel(data)

        def prepare(worker: str) -> Callable[[Json, str], Json]:
            if not scheduler:
                return functools.partial(remote.run_trial, str(root), str(data.folder))
            code, arrays = (parcel.deliver(client, worker) for parcel in parcels)
            return functools.partial(remote.run_trial, code, arrays)

        identity = [space.file.model_dump(exclude={"trials"}), params, [p.name for p in parcels]]
        with _journal(f"{path.stem}-{fingerprint(identity)}") as journal:
            search = Search(space, trials or space.file.trials, journal)
            parent = Start(
                **search.study.user_attrs,
                name=f"sweep-{path.stem}",
                versions={},
                job={"space": space.file.space},
                data=data.info,
                provenance=provenance(code_digest(modules)),
            )
            logbook, console = Logbook(), Console(markup=False, highlight=False, soft_wrap=True)
            with logbook.training(parent), Live(console=console, auto_refresh=False) as live:
                records = Records(search, parent, logbook, live)
                Driver(client, search, prepare).run(records.update)
                records.update()
                if not (best := search.best()):
                    raise UserError("Every trial failed, as said above. Change the ranges.")
                outcome = best.user_attrs["outcome"]
                heading = f"{best.value:.2%} on validation, with {outcome['threads']} threads"
                recipe = _write_recipe(root, path.stem, heading, space.params(best.params))
                records.close(best, recipe)
    print(f"Trial {best.number} wins: {heading}. Train and test it: cifarlab run {recipe.stem}")


@contextmanager
def _cluster(scheduler: str | None) -> Iterator[Client]:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    if scheduler:
        try:
            client = Client(scheduler, timeout=CONNECT_SECONDS)
        except (OSError, ValueError, TypeError) as error:
            raise UserError(
                f"No Dask scheduler at {scheduler}: {error}. "
                "Check the address and, for tls://, the certificates in Dask's configuration."
            ) from error
        with client:
            yield client
        return
    # One worker with every core, so that the winner trains to the same weights under DVC.
    options = {"n_workers": 1, "threads_per_worker": 1, "memory_limit": None, "processes": False}
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(**options, **PRIVATE_CLUSTER, local_directory=folder) as cluster,
        Client(cluster) as client,
    ):
        yield client


def _current_data(root: Path, folds: int) -> Dataset:
    command = [sys.executable, "-m", "dvc", "repro", "--quiet", "preprocess"]
    if subprocess.run(command, cwd=root, check=False).returncode:
        raise UserError("The data could not be prepared. `dvc repro preprocess` says more.")
    data = Dataset(root / PROCESSED)
    if not len(partition(data, folds)[0].held_out):
        raise UserError("Trials are judged on validation data. Set preprocess.validation_fraction.")
    return data


@contextmanager
def _journal(name: str) -> Iterator[Path]:
    folder = state_folder("sweeps")
    try:
        with FileLock(folder / f"{name}.driver", blocking=False):
            (folder / f"{name}.log.lock").unlink(missing_ok=True)  # Optuna's, left by a kill.
            yield folder / f"{name}.log"
    except Timeout as error:
        raise UserError("This sweep is already running. Wait for it, or stop it.") from error


def _write_recipe(root: Path, stem: str, heading: str, params: Json) -> Path:
    default, kept = recipes.default_values(root), recipes.OF_THE_SOURCE
    chosen = {k: v for k, v in flatten(params).items() if k.startswith(kept) or default.get(k) != v}
    text = f"# The winner of the sweep {stem}: {heading}.\n"
    text += yaml.safe_dump(nest(chosen), sort_keys=False, allow_unicode=True)
    names = (f"{stem}-best{f'-{n}' if n > 1 else ''}.yaml" for n in itertools.count(1))
    paths = (root / recipes.FOLDER / name for name in names)
    path = next(p for p in paths if not p.exists() or p.read_text(encoding="utf-8") == text)
    write_text(path, text)
    return path
