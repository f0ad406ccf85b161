"""Saves a frozen network as a Keras file, without loading TensorFlow after the first time.

Two such files differ only in the head's weights, so one is kept and the head is written into it.
"""

import io
import json
import tempfile
import zipfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from cifarlab.base.cache import cached
from cifarlab.base.code import code_digest
from cifarlab.base.files import Json, fingerprint
from cifarlab.data.dataset import Dataset
from cifarlab.training.settings import Job

WEIGHTS, SIZES = "model.weights.h5", "sizes.json"


def save_frozen(
    job: Job, data: Dataset, graph: str, head: tuple[np.ndarray, np.ndarray], path: Path
) -> Json:
    identity = [graph, head[0].shape, version("keras"), code_digest([__name__])]
    content = cached(fingerprint(identity), lambda: _template(job, data, head))

    def fill(name: str, node: Any) -> None:
        if node.attrs.get("name") == "head":
            node["0"][...], node["1"][...] = head

    with zipfile.ZipFile(io.BytesIO(content)) as template, zipfile.ZipFile(path, "w") as archive:
        weights = io.BytesIO(template.read(WEIGHTS))
        with h5py.File(weights, "r+") as file:
            file.visititems(fill)
        for name in template.namelist():
            if name != SIZES:
                archive.writestr(
                    name, weights.getbuffer() if name == WEIGHTS else template.read(name)
                )
        return dict(json.loads(template.read(SIZES)))


def _template(job: Job, data: Dataset, head: tuple[np.ndarray, np.ndarray]) -> bytes:
    from cifarlab.base.backend import cpu_only
    from cifarlab.training import shipping
    from cifarlab.training.network import pretrained_network

    cpu_only()
    # The data's statistics change with every new photo, and the network has no use for them.
    raw = Dataset(data.folder)
    raw.mean, raw.std = np.zeros(3, np.float32), np.ones(3, np.float32)
    network = pretrained_network(job, raw, *map(np.zeros_like, head))
    with tempfile.TemporaryDirectory() as folder:
        sizes = shipping.save(network, raw, "none", 1, path := Path(folder, "model.keras"))
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr(SIZES, json.dumps(sizes))
        return path.read_bytes()
