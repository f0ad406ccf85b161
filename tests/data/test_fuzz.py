"""Damaged and senseless input gets a short message, never another exception."""

import io
import os
import random
import shutil
from contextlib import suppress

import numpy as np
import pyarrow
import pytest
from helpers import REPOSITORY
from pyarrow import parquet

from cifarlab.base.errors import UserError
from cifarlab.data.archives import unpack
from cifarlab.data.corrections import Corrections
from cifarlab.data.item import used
from cifarlab.data.listing import list_source
from cifarlab.data.public.manifest import read_manifest
from cifarlab.data.reading import Reading
from cifarlab.data.settings import DataSettings
from cifarlab.params import read_yaml

ROUNDS = int(os.getenv("FUZZ_ROUNDS", "40"))
WORDS = ["train", "test", "val", "images", "cat", "dog", "mask", "1", "02", "a b", "é", "fold_1"]
CELLS = [*WORDS, "file", "label", "split", "patient", "", '"', "0", "cat/1.jpg", "1.jpg", "a|b"]


def damaged(content, draw):
    content = bytearray(content)
    for _ in range(draw.randint(1, 4)):
        at = draw.randrange(len(content) + 1)
        new = draw.choice([b"", b"\0", b"\xff\xff\xff", b"\n", b'"', b"[", draw.randbytes(1)])
        content[at : at + draw.choice([0, 1, 1, len(new), len(new), 9, 10**6])] = new
    return bytes(content)


def read(root, **keys):
    with suppress(UserError):
        settings = DataSettings(source=root, corrections=root / "train.csv", **keys)
        listing = list_source(settings, root)
        Corrections(settings, listing).apply()
        assert all(item.label for item in used(listing.items))
        assert all(line.isprintable() for line in Reading.of(listing, []).lines())


def test_layouts_and_tables(tmp_path):
    for seed in range(2 * ROUNDS):
        draw, root = random.Random(seed), tmp_path / str(seed)
        words, depth = draw.sample(WORDS, 4), draw.randint(0, 2)
        names = []
        for n in range(draw.randint(1, 14)):
            folders = draw.choices(words, k=draw.randint(depth, depth + 1))
            names.append("/".join([*folders, f"{draw.choice(['', *words[:2]])}{n % 9}.jpg"]))
            (root / names[-1]).parent.mkdir(parents=True, exist_ok=True)
            (root / names[-1]).write_text(names[-1])
        for name in draw.sample(
            ["train.csv", "labels.tsv", "test.txt", "a.csv"], draw.randint(0, 2)
        ):
            width, cells = draw.randint(0, 3), draw.sample(CELLS, 3)
            lines = [[n, *draw.choices(cells, k=width)] for n in draw.choices(names, k=9)]
            lines = [["file", *draw.choices(CELLS, k=width)], *lines][draw.randint(0, 1) :]
            text = "\n".join(map(draw.choice(",; \t").join, lines)).encode()
            (root / name).write_bytes(damaged(text, draw) if seed % 3 == 0 else text)
        read(root, labels=draw.choice(["auto"] * 6 + ["names", "folders:2", "train.csv"]))
        shutil.rmtree(root)


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


PIXELS = np.arange(4 * 64).reshape(4, 64)
COLUMNS = pyarrow.table({"image": [b"?"] * 4, "label": [0, 1, 0, 1]})
FILES = {
    "a.json": b'[{"data": {"image": "1.jpg"}, "annotations": [{"result": [{"value": {}}]}]}]',
    "a.jsonl": b'{"file": "1.jpg", "label": "a"}\n{"file": "2.jpg", "label": ["b"]}\n',
    "a.npz": saved(lambda file: np.savez(file, x=PIXELS, y=[0, 1, 0, 1])),
    "x.npy": saved(lambda file: np.save(file, PIXELS)),
    "a.csv": saved(lambda file: np.savetxt(file, np.c_[[0, 1, 0, 1], PIXELS], "%d", ",")),
    "a.parquet": saved(lambda file: parquet.write_table(COLUMNS, file)),
    "a.xlsx": saved(lambda file: np.savez(file, x=[0])),
}


@pytest.mark.parametrize("name", FILES)
def test_records_and_arrays(name, tmp_path):
    for image in ("1.jpg", "2.jpg"):
        (tmp_path / image).touch()
    for seed in range(ROUNDS):
        (tmp_path / name).write_bytes(damaged(FILES[name], random.Random(seed)))
        read(tmp_path)


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar", "zstdtar"])
def test_archives(kind, tmp_path):
    for name in ("a/1.jpg", "a/b/2.jpg", "c"):
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_text(name * 30)
        os.utime(tmp_path / "in" / name, (10**9, 10**9))
    archive = tmp_path / shutil.make_archive(tmp_path / "a", kind, tmp_path / "in")
    whole = archive.read_bytes().rstrip(b"\0") if kind == "tar" else archive.read_bytes()
    for seed in range(ROUNDS):
        archive.write_bytes(damaged(whole, random.Random(seed)))
        with suppress(UserError):
            unpack(archive, tmp_path / "out")
        shutil.rmtree(tmp_path / "out")
    assert {path.name for path in tmp_path.iterdir()} == {"in", archive.name}


def test_manifests(tmp_path):
    whole = (REPOSITORY / "datasets/fashion-mnist.yaml").read_bytes()
    for seed in range(ROUNDS):
        (tmp_path / "a.yaml").write_bytes(damaged(whole, random.Random(seed)))
        with suppress(UserError):
            assert read_manifest(tmp_path / "a.yaml").forms


@pytest.mark.parametrize(
    ("content", "cure"),
    [
        ("a:\xa01\n".encode(), "line 1 has a no-break space"),
        ("a:\n\xa0\xa0b: 1\n".encode(), "line 2 has a no-break space"),
        (b"a:\n\tb: 1\n", "spaces for its tabs"),
        (b"```yaml\na: 1\n```\n", "Remove its ```"),
        ("a: é".encode("cp1252"), "Save it as UTF-8"),
        ("a: 1".encode("utf-16-le"), "Save it as UTF-8"),
    ],
)
def test_yaml_that_dvc_would_misread_or_refuse_gets_its_cure(content, cure, tmp_path):
    (path := tmp_path / "params.yaml").write_bytes(content)
    with pytest.raises(UserError, match=cure):
        read_yaml(path)
    path.write_bytes("\ufeffa: 'é\xa0b' #\xa0c\r\n".encode())
    assert read_yaml(path) == {"a": "é\xa0b"}
