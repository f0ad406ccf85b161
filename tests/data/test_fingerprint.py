import os
import shutil
import subprocess
import sys

import pytest

from cifarlab.data import fingerprint
from cifarlab.data.fingerprint import source_digest
from cifarlab.data.settings import DataSettings
from cifarlab.data.sources import identity


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprint, "SETTLED_NANOSECONDS", -(10**9))
    for name in ("source/a/1.jpg", "elsewhere/2.jpg"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("old")
    for name, target in {"b": "../elsewhere", "gone": "nothing", "up": "..", "me": "me"}.items():
        (tmp_path / "source" / name).symlink_to(target)
    return tmp_path / "source"


def test_only_names_and_contents_count_behind_links_too(source, tmp_path):
    first = source_digest(source, tmp_path / "state")
    os.utime(source / "a/1.jpg", (1, 1))
    copy = shutil.copytree(source, tmp_path / "copy", symlinks=True)
    assert source_digest(source, tmp_path / "state") == source_digest(copy, tmp_path / "x") == first
    (tmp_path / "elsewhere/2.jpg").write_text("newer")
    second = source_digest(source, tmp_path / "state")
    (source / "a/1.jpg").rename(source / "a/3.jpg")
    assert len({first, second, source_digest(source, tmp_path / "state")}) == 3


def test_an_unchanged_file_is_not_read_again_and_a_damaged_cache_is_harmless(
    source, tmp_path, monkeypatch
):
    first = source_digest(source, state := tmp_path / "state")
    next(state.iterdir()).write_text("[1")
    assert source_digest(source, state) == first
    monkeypatch.delattr(fingerprint, "_content_digest")
    assert source_digest(source, state) == first


def test_what_runs_on_every_repro_imports_no_library():
    code = "import sys, cifarlab.data.fingerprint, cifarlab.pipeline.download; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pydantic", "PIL", "requests"} & set(loaded)


def test_a_source_has_one_identity_however_it_is_reached(source, tmp_path, monkeypatch):
    queued = tmp_path / ".dvc/tmp/exps/copy"
    queued.mkdir(parents=True)
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    for home in (tmp_path, queued):
        monkeypatch.chdir(home)
        spellings = ("source", "./source/", "elsewhere/../source", source)
        assert {identity(DataSettings(source=path)) for path in spellings} == {"source"}
    assert identity(DataSettings(source="datasets/digits.yaml")) == "digits"
