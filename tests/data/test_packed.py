import io
import json

import numpy as np
import pyarrow
import pytest
from PIL import Image
from pyarrow import parquet

from cifarlab.base.errors import UserError
from cifarlab.data.dataset import Preparation
from cifarlab.data.images import resize
from cifarlab.data.preprocess import labelled_images
from cifarlab.data.settings import DataSettings

SEEDS = np.random.default_rng(0).integers(256, size=(12, 3, 3, 3), dtype=np.uint8)
IMAGES = np.stack([resize(seed, 32) for seed in SEEDS])
GREY = IMAGES[..., 0]
LABELS = np.arange(12) % 3
PARTS = {"train": slice(9), "test": slice(9, 12)}


def keras_arrays(root):
    arrays = {f"x_{split}": IMAGES[rows] for split, rows in PARTS.items()}
    np.savez(root / "a.npz", **arrays, **{f"y_{s}": LABELS[r, None] for s, r in PARTS.items()})
    return IMAGES


def planes_and_one_hot(root):
    for split, rows in PARTS.items():
        np.savez(root / f"{split}.npz", IMAGES[rows].transpose(0, 3, 1, 2), np.eye(3)[LABELS[rows]])
    return IMAGES


def fractions_in_npy_files(root):
    for split, rows in PARTS.items():
        np.save(root / f"{split}_images.npy", GREY[rows] / 255)
        np.save(root / f"{split}_labels.npy", LABELS[rows])
    return GREY


def pixel_columns(root, header=True):
    names = ",".join(["label", *(f"pixel{n}" for n in range(1024))]) if header else ""
    for split, rows in PARTS.items():
        table = np.column_stack([LABELS, GREY.reshape(12, -1)])[rows]
        np.savetxt(root / f"{split}.csv", table, "%d", ",", header=names, comments="")
    return GREY


def pixel_columns_without_a_header(root):
    return pixel_columns(root, header=False)


def pixels_in_one_cell(root):
    lines = (
        f"{LABELS[n]},{' '.join(map(str, GREY[n].flat))},{'Training' if n < 9 else 'PublicTest'}\n"
        for n in range(12)
    )
    (root / "faces.csv").write_text("emotion,pixels,Usage\n" + "".join(lines))
    return GREY


def hugging_face(root):
    def cell(pixels):
        Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
        return {"bytes": file.getvalue(), "path": None}

    described = {"info": {"features": {"label": {"names": ["2", "1", "0"]}}}}
    for split, rows in PARTS.items():
        columns = {"image": list(map(cell, IMAGES[rows])), "label": 2 - LABELS[rows]}
        table = pyarrow.table(columns, metadata={"huggingface": json.dumps(described)})
        parquet.write_table(table, root / f"{split}-00000-of-00001.parquet")
    return IMAGES


def read(source, scratch):
    return list(labelled_images(DataSettings(source=source), 32, Preparation(), scratch))


@pytest.mark.parametrize(
    "write",
    [
        keras_arrays,
        planes_and_one_hot,
        fractions_in_npy_files,
        pixel_columns,
        pixel_columns_without_a_header,
        pixels_in_one_cell,
        hugging_face,
    ],
)
def test_every_form_gives_its_pixels_labels_and_splits(write, tmp_path):
    (source := tmp_path / "source").mkdir()
    expected = write(source).reshape(12, 32, 32, -1)
    found = {file: (label, pixels) for _, file, label, _, pixels in read(source, tmp_path)}
    names = [f"{split}/{n}" for split, rows in PARTS.items() for n in range(len(LABELS[rows]))]
    assert sorted(found) == sorted(names)
    for name, label, pixels in zip(names, LABELS, expected, strict=True):
        assert found[name][0] == str(label)
        assert (found[name][1] == pixels).all()


def test_one_file_is_a_source_and_its_objects_are_never_unpickled(tmp_path):
    keras_arrays(tmp_path)
    assert len(read(tmp_path / "a.npz", tmp_path)) == 12
    np.savez(tmp_path / "a.npz", x=IMAGES, y=np.array([{}] * 12))
    with pytest.raises(UserError, match=r"a\.npz cannot be read"):
        read(tmp_path / "a.npz", tmp_path)
