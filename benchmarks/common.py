"""What the benchmarks share."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from cifarlab.base.cache import cache_folder
from cifarlab.base.files import Json, fingerprint
from cifarlab.base.workspace import state_folder
from cifarlab.config.recipes import recipe_values
from cifarlab.config.schema import Params, check_params
from cifarlab.data.dataset import Dataset
from cifarlab.data.preprocess import preprocess
from cifarlab.data.public.download import download
from cifarlab.data.public.manifest import read_manifest
from cifarlab.params import nest


def recipe(name: str, changes: Json | None = None) -> Json:
    cifar10 = {"data.source": "datasets/cifar10.yaml", "preprocess.image_size": 32}
    return nest(recipe_values(name, Path()) | cifar10 | (changes or {}))


def dataset(params: Json) -> Dataset:
    """Kept apart from data/, so that a benchmark leaves the workspace as it is."""
    checked: Params = check_params(params)
    folder = state_folder("benchmarks") / fingerprint([params["data"], params["preprocess"]])
    if not (folder / "processed").exists():
        download(read_manifest(checked.data.source), cache_folder(), folder / "raw")
        preprocess(checked.data, folder / "raw", checked.preprocess, folder / "processed")
    return Dataset(folder / "processed")


def measure(module: str, *arguments: object) -> Json:
    """In a new process, so that no contender inherits another's threads or warm graphs."""
    return last_json([sys.executable, "-m", f"benchmarks.{module}", *map(str, arguments)])


def last_json(command: list[str]) -> Json:
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return dict(json.loads(output.splitlines()[-1]))


def quickest(action: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return min(times)
