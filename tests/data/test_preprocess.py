import csv
import shutil
import tarfile
import zipfile

import numpy as np
import pytest
from helpers import colour_folders, picture, prepared

from cifarlab.base.errors import UserError
from cifarlab.data import limits
from cifarlab.data.ledger import describe, write_ledger


@pytest.fixture
def source(tmp_path):
    return colour_folders(tmp_path / "photos")


def test_statistics_come_from_the_training_split_alone(source, tmp_path):
    data, _ = prepared(source, tmp_path / "out")
    train = data.split("train").images
    assert (train.dtype, train.shape) == (np.float32, (42, 32, 32, 3))
    assert np.allclose(train.mean(axis=(0, 1, 2), dtype=float), 0, atol=1e-5)
    assert np.allclose(train.std(axis=(0, 1, 2), dtype=float), 1, atol=1e-5)
    test = data.split("test")
    strongest = data.pixels(test.images).mean(axis=(1, 2)).argmax(axis=1)
    assert [data.classes[label] for label in test.labels] == [
        ["red", "green", "blue"][c] for c in strongest
    ]


def test_unit_scaling_holds_the_same_pixels(source, tmp_path):
    standard, _ = prepared(source, tmp_path / "standard", image_size=48)
    unit, _ = prepared(source, tmp_path / "unit", image_size=48, normalize="unit")
    assert np.allclose(
        unit.split("val").images, standard.pixels(standard.split("val").images) / 255
    )


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_gives_what_its_folder_gives(kind, source, tmp_path):
    archive = shutil.make_archive(tmp_path / "photos", kind, tmp_path, "photos")
    assert prepared(archive, tmp_path / "a")[0].info == prepared(source, tmp_path / "b")[0].info


def test_an_archive_cannot_write_outside_its_folder(source, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("../../escaped", "x")
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.add(source / "red/0.png", "../../escaped")
    with tarfile.open(tmp_path / "link.tar", "w") as archive:
        (tmp_path / "link").symlink_to(source)
        archive.add(tmp_path / "link", "link")
        archive.add(source / "red/0.png", "link/escaped")
    for name in ("a.zip", "a.tar", "link.tar"):
        with pytest.raises(UserError, match="leads outside"):
            prepared(tmp_path / name, tmp_path / "out")
    assert not list(tmp_path.rglob("escaped"))


def test_every_file_is_accounted_for(source, tmp_path):
    shutil.copy(source / "red/0.png", source / "red/copy.png")
    shutil.copy(source / "red/1.png", source / "blue/wrong.png")
    (source / "red/broken.jpg").write_text("?")
    (source / "red/notes.txt").write_text("?")
    picture(source / "=loose.png", 7)
    data, items = prepared(source, tmp_path / "out")
    write_ledger(items, tmp_path / "files.csv")
    rows = list(csv.DictReader((tmp_path / "files.csv").read_text().splitlines()))
    assert {row["file"]: row["status"] for row in rows if row["status"] != "used"} == {
        "'=loose.png": "unlabelled",
        "blue/wrong.png": "duplicate",
        "red/1.png": "duplicate",
        "red/broken.jpg": "unreadable",
        "red/copy.png": "duplicate",
        "red/notes.txt": "not an image",
    }
    assert (len(rows), sum(data.info["counts"].values())) == (65, 59)
    assert "red/copy.png: the same picture as red/0.png" in describe(items)


def test_too_many_unreadable_files_stop_the_run_and_keep_the_old_output(source, tmp_path):
    before = prepared(source, tmp_path / "out")[0].split("train").labels
    for number in range(4):
        (source / f"red/{number}.png").write_text("?")
    with pytest.raises(UserError, match=r"(?s)More than 5%.*red/3.png"):
        prepared(source, tmp_path / "out")
    assert np.array_equal(np.load(tmp_path / "out/y_train.npy"), before)


def test_limits_are_named(source, tmp_path, monkeypatch):
    with pytest.raises(UserError, match="GB free"):
        limits.require_space(10**18, tmp_path, "This")
    monkeypatch.setattr(limits, "MAX_FILES", 59)
    with pytest.raises(UserError, match="more than 59 files"):
        prepared(source, tmp_path / "out")


def test_the_disk_must_hold_the_arrays_and_the_copy_that_dvc_makes(source, tmp_path, monkeypatch):
    data, _ = prepared(source, tmp_path / "out")
    arrays = sum(data.split(name).images.nbytes for name in ("train", "val", "test"))
    nearly_enough = shutil.disk_usage(tmp_path)._replace(free=2 * arrays - 1)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: nearly_enough)
    with pytest.raises(UserError, match="60 images at 32 pixels needs"):
        prepared(source, tmp_path / "out")
