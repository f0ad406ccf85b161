import csv
import hashlib
import shutil
import tarfile
import zipfile

import numpy as np
import pytest
from helpers import REPOSITORY, colour_folders, picture
from PIL import Image

from cifarlab.base.errors import UserError
from cifarlab.data import limits
from cifarlab.data.dataset import SPLITS, Dataset
from cifarlab.data.images import decode
from cifarlab.data.ledger import write_ledger
from cifarlab.data.own.doubt import DoubtError
from cifarlab.data.preprocess import preprocess
from cifarlab.data.public.download import download
from cifarlab.data.public.manifest import read_manifest
from cifarlab.data.settings import DataSettings, PreprocessSettings


@pytest.fixture
def source(tmp_path):
    return colour_folders(tmp_path / "photos")


@pytest.fixture
def run(tmp_path):
    """Each call writes a new folder. The data has the files' fates and the summary attached."""

    def run(source, output=None, **keys):
        output = output or tmp_path / f"out-{len(list(tmp_path.glob('out-*')))}"
        own = {key: keys.pop(key) for key in DataSettings.model_fields.keys() & keys.keys()}
        data = DataSettings(source=source, corrections=tmp_path / "corrections.csv", **own)
        items, reading = preprocess(data, tmp_path / "raw", PreprocessSettings(**keys), output)
        found = Dataset(output)
        found.items, found.said = items, "\n".join(reading.lines())
        found.homes = dict(zip(found.rows.file, found.rows.split, strict=True))
        found.left_out = {item.name: item.status for item in items if item.status != "used"}
        return found

    return run


def save_again(original, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.open(original).resize((80, 60)).save(path, quality=90)


def test_statistics_come_from_the_training_split_alone(source, run):
    data = run(source)
    train = np.load(data.folder / "x_train.npy")
    assert (train.dtype, train.shape[1:]) == (np.float32, (32, 32, 3))
    assert np.allclose(train.mean(axis=(0, 1, 2), dtype=float), 0, atol=1e-5)
    assert np.allclose(train.std(axis=(0, 1, 2), dtype=float), 1, atol=1e-5)


@pytest.mark.parametrize("keys", [{}, {"normalize": "unit"}, {"store": "bytes", "fit": "pad"}])
def test_each_row_holds_the_pixels_and_the_class_of_its_file(keys, source, run):
    data = run(source, image_size=48, **keys)
    decoded = [decode(source / name, 48, data.info.preparation) for name in data.rows.file]
    assert np.array_equal(data.pixels(data.indices(*SPLITS)), decoded)
    labels = np.concatenate([np.load(data.folder / f"y_{split}.npy") for split in SPLITS])
    assert [data.classes[n] for n in labels] == [name.split("/")[0] for name in data.rows.file]
    assert (np.load(data.folder / "x_val.npy").dtype == np.uint8) == ("store" in keys)


def test_no_size_or_fit_moves_an_image_and_copies_stay_together(source, run):
    for n in range(12):
        Image.open(source / f"red/{n}.png").resize((900, 700)).save(source / f"red/{n}.jpg")
    small, large = run(source), run(source, image_size=224, fit="crop", store="bytes")
    assert all(np.array_equal(v, getattr(large.rows, k)) for k, v in vars(small.rows).items())
    assert small.info.version == large.info.version
    assert all(small.homes[f"red/{n}.png"] == small.homes[f"red/{n}.jpg"] for n in range(12))
    assert "24 images are each other's copies" in small.said


def test_a_subjects_images_share_a_split(source, run):
    names = [path.relative_to(source).as_posix() for path in sorted(source.rglob("*.png"))]
    table = "".join(f"{name},{n // 4}\n" for n, name in enumerate(names))
    (source / "about.csv").write_text(f"file,plant\n{table}")
    data = run(source)
    assert len({(n // 4, data.homes[name]) for n, name in enumerate(names)}) == 15
    assert "Groups: 15, from column plant" in data.said


@pytest.fixture
def presplit(tmp_path):
    root = colour_folders(tmp_path / "presplit/train", 8).parent
    for n, name in enumerate(["red/a", "red/b", "blue/c"]):
        picture(root / f"test/{name}.png", 9000 + n)
    return root


def test_a_test_image_whose_copy_is_trained_on_is_not_scored(presplit, run):
    shutil.copy(presplit / "train/red/0.png", presplit / "test/red/same.png")
    save_again(presplit / "train/red/1.png", presplit / "test/red/again.jpg")
    data = run(presplit)
    assert data.left_out == {"test/red/same.png": "leaked", "test/red/again.jpg": "leaked"}
    assert "2 images are not scored" in data.said
    assert [i.twin for i in data.items if i.twin] == ["train/red/1.png", "train/red/0.png"]


def test_a_test_image_whose_subject_is_trained_on_is_not_scored_and_has_no_twin(presplit, run):
    (presplit / "about.csv").write_text("file,nest\ntrain/red/0.png,1\ntest/red/a.png,1")
    data = run(presplit, group_column="nest")
    assert [(i.name, i.twin) for i in data.items if i.status == "leaked"] == [
        ("test/red/a.png", "")
    ]


def test_what_does_not_matter_changes_no_byte(presplit, run):
    def content(data):
        return {path.name: path.read_bytes() for path in data.folder.iterdir()}

    before = content(run(presplit))
    (presplit / "README.txt").write_text("Hello")
    (presplit / "train/red/0.png").touch()
    assert content(run(presplit, test_fraction=0.5, folds=3)) == before
    assert content(run(presplit, seed=1)) != before


def test_corrections_change_labels_and_move_no_image(source, run, tmp_path):
    picture(source / "=loose.png", 7)
    before = run(source)
    tested = [name for name, home in before.homes.items() if home == "test" and "red" in name]
    one, two, three = (f"green/{n}.png" for n in range(3))
    lines = ["file;label", *(f"{name};Blue" for name in tested), f"{one};exclude"]
    lines += [f"{two};train;label;green;red;0.9;", f"{three};test;outlier;green;;0.8;"]
    lines += ["nowhere.png;red", "blue/0.png;bleu"]
    (tmp_path / "corrections.csv").write_text("\r\n".join(lines), "utf-16")
    after = run(source)
    assert after.homes == {k: v for k, v in before.homes.items() if k not in (one, three)}
    changed = {i.name: i.label for i in after.items if i.note.startswith("corrected")}
    assert changed == dict.fromkeys(tested, "blue") | {two: "red"}
    assert "no file 'nowhere.png'" in after.said
    assert "'bleu' is no class" in after.said
    assert after.info.version != before.info.version
    (tmp_path / "corrections.csv").write_text("'=loose.png,red")
    assert "=loose.png" in run(source).homes


def test_deep_pixels_share_one_scale_which_predict_uses_too(run, tmp_path):
    for n in range(12):
        values = np.random.default_rng(n).uniform(300, 400 + 100 * (n % 2), (32, 32))
        (path := tmp_path / f"deep/{n % 2}/{n}.tif").parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(values.astype(np.float32)).save(path)
    data = run(tmp_path / "deep")
    pixels = data.pixels(data.indices(*SPLITS))
    assert pixels.max(axis=(1, 2, 3)) == pytest.approx(127.5 * (data.rows.label + 1), abs=2)
    again = decode(tmp_path / "deep" / data.rows.file[0], 32, data.info.preparation)
    assert np.array_equal(again, pixels[0])


def draw_masks(root, pattern):
    names = []
    for photo in sorted(root.rglob("*.png")):
        names.append(pattern.format(kind=photo.parent.name, n=photo.stem))
        (root / names[-1]).parent.mkdir(parents=True, exist_ok=True)
        mask = Image.new("L", (40, 30))
        mask.paste(255, (int(photo.stem), 5, 30, 20))
        mask.save(root / names[-1])
    return names


@pytest.mark.parametrize(
    "pattern",
    ["{kind}/{n}.bmp", "{kind}/{n}_mask.png", "{kind}/{n}_mask_1.png", "gt/{kind}/{n}.png"],
)
def test_masks_are_left_out(pattern, source, run):
    masks = draw_masks(source, pattern)
    assert run(source).left_out == dict.fromkeys(masks, "mask")


def test_a_class_called_mask_stays_and_one_that_looks_like_masks_is_asked_about(run, tmp_path):
    faces = colour_folders(tmp_path / "faces", 6, ["mask", "no mask"])
    assert run(faces).classes == ["mask", "no mask"]
    draw_masks(faces, "drawn/{n}.png")
    with pytest.raises(DoubtError, match=r"(?s)drawn/\*\.png.*data\.masks=keep"):
        run(faces)
    assert run(faces, masks="keep").classes == ["drawn", "mask", "no mask"]


def test_a_public_set_keeps_its_splits_at_every_size_and_a_damaged_copy_is_named(run, tmp_path):
    manifest = REPOSITORY / "datasets/digits.yaml"
    download(read_manifest(manifest), tmp_path, tmp_path / "raw")
    data = run(manifest, image_size=40, store="bytes")
    labels = b"".join(np.load(data.folder / f"y_{split}.npy").tobytes() for split in SPLITS)
    assert hashlib.sha256(labels).hexdigest()[:12] == "bc72a30415c8"  # As in version 0.1.
    (tmp_path / "raw/images.npy").write_bytes(b"")
    with pytest.raises(UserError, match="missing or damaged"):
        run(manifest)


@pytest.mark.parametrize("kind", ["zip", "gztar", "zstdtar"])
def test_an_archive_gives_what_its_folder_gives(kind, source, run, tmp_path):
    archive = shutil.make_archive(tmp_path / "photos", kind, tmp_path, "photos")
    assert run(archive).info.digest == run(source).info.digest


def test_an_archive_cannot_write_outside_its_folder(source, run, tmp_path):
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
            run(tmp_path / name)
    assert not list(tmp_path.rglob("escaped"))


def test_every_file_is_accounted_for(source, run, tmp_path):
    Image.open(source / "red/0.png").save(source / "red/copy.bmp")
    shutil.copy(source / "red/1.png", source / "blue/wrong.png")
    (source / "red/broken.jpg").write_text("?")
    (source / "red/notes.txt").write_text("?")
    picture(source / "red/no suffix", 8)
    picture(source / "=loose.png", 7)
    data = run(source)
    write_ledger(data.items, tmp_path / "files.csv")
    rows = list(csv.DictReader((tmp_path / "files.csv").read_text().splitlines()))
    assert {row["file"]: row["status"] for row in rows if row["status"] != "used"} == {
        "'=loose.png": "unlabelled",
        "blue/wrong.png": "duplicate",
        "red/1.png": "duplicate",
        "red/broken.jpg": "unreadable",
        "red/copy.bmp": "duplicate",
        "red/notes.txt": "not an image",
    }
    assert {row["file"]: row["twin"] for row in rows if row["twin"]} == {
        "blue/wrong.png": "red/1.png",
        "red/1.png": "blue/wrong.png",
        "red/copy.bmp": "red/0.png",
    }
    assert (len(rows), len(data.rows)) == (66, 60)
    assert "red/copy.bmp: the same picture as red/0.png" in data.said


def test_too_many_unreadable_files_stop_the_run_and_keep_the_old_output(source, run):
    before = run(source)
    for number in range(4):
        (source / f"red/{number}.png").write_text("?")
    with pytest.raises(UserError, match=r"(?s)More than 5%.*red/3.png"):
        run(source, before.folder)
    assert Dataset(before.folder).info == before.info


def test_limits_are_named(source, run, tmp_path, monkeypatch):
    with pytest.raises(UserError, match="GB free"):
        limits.require_space(10**18, tmp_path, "This")
    monkeypatch.setattr(limits, "MAX_FILES", 59)
    with pytest.raises(UserError, match="more than 59 files"):
        run(source)


def test_the_disk_must_hold_the_arrays_and_the_copy_that_dvc_makes(source, run, monkeypatch):
    data = run(source)
    arrays = data.normalized(data.indices(*SPLITS)).nbytes
    nearly_enough = shutil.disk_usage(source)._replace(free=2 * arrays - 1)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: nearly_enough)
    with pytest.raises(UserError, match="60 images at 32 pixels needs"):
        run(source)
