"""Readers that turn each published form into the same pixels and labels."""

import codecs
import gzip
import io
import pickle
from pathlib import Path
from typing import Any

import numpy as np

from cifarlab.data.public.manifest import Form

Labelled = tuple[np.ndarray, np.ndarray]
CIFAR_BYTES = 3 * 32 * 32


def read(form: Form, folder: Path) -> Labelled:
    """The training images, then the test images."""
    paths = [folder / name for name in form.train + form.test]
    if form.format == "scikit-learn-digits":
        parts = [_digits()]
    elif form.format == "idx":
        parts = [(_idx(x), _idx(y)) for x, y in zip(paths[::2], paths[1::2], strict=True)]
    else:
        reader = {"cifar-binary": _binary, "cifar-python": _python, "parquet": _parquet}
        parts = [reader[form.format](path, form.label) for path in paths]
    images, labels = (np.concatenate(column) for column in zip(*parts, strict=True))
    return np.ascontiguousarray(images, np.uint8), labels.astype(np.int64)


def _from_planes(rows: np.ndarray) -> np.ndarray:
    return rows.reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)


def _binary(path: Path, label: str) -> Labelled:
    header = 2 if label == "fine_label" else 1  # CIFAR-100 puts a coarse label first.
    rows = np.fromfile(path, np.uint8).reshape(-1, header + CIFAR_BYTES)
    return _from_planes(rows[:, header:]), rows[:, header - 1]


class _ArraysOnly(pickle.Unpickler):
    """A pickle may name any function to call. This one may only rebuild NumPy arrays."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("_codecs", "encode"):
            return lambda text, encoding: codecs.encode(text, "latin-1")
        allowed = {"_reconstruct": np.empty(0).__reduce__()[0], "ndarray": np.ndarray}
        allowed |= {"dtype": np.dtype}
        if module.partition(".")[0] != "numpy" or name not in allowed:
            raise pickle.UnpicklingError(f"it asks to run {module}.{name}")
        return allowed[name]


def _python(path: Path, label: str) -> Labelled:
    batch = _ArraysOnly(io.BytesIO(path.read_bytes()), encoding="bytes").load()
    return _from_planes(batch[b"data"]), np.array(batch[f"{label}s".encode()])


def _parquet(path: Path, label: str) -> Labelled:
    from PIL import Image
    from pyarrow import parquet

    table = parquet.read_table(path, columns=["img", label])
    files = (io.BytesIO(row["bytes"]) for row in table["img"].to_pylist())
    images = [np.asarray(Image.open(file, formats=["PNG"]).convert("RGB")) for file in files]
    return np.stack(images), table[label].to_numpy()


def _idx(path: Path) -> np.ndarray:
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    shape = np.frombuffer(content, ">u4", count=content[3], offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + shape.nbytes).reshape(shape)


def _digits() -> Labelled:
    from sklearn.datasets import load_digits

    digits = load_digits()
    return np.rint(digits.images * 255 / 16), digits.target
