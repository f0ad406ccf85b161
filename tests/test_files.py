import os
from pathlib import Path

import pytest

from cifarlab.base.errors import UserError
from cifarlab.base.files import atomic, write_json, write_text
from cifarlab.base.records import FORMAT_VERSION, Record


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no always-full device")
def test_a_full_disk_leaves_the_old_output_whole(tmp_path):
    write_text(tmp_path / "out/a", "old")
    with pytest.raises(UserError, match="free space"), atomic(tmp_path / "out") as draft:
        write_text(draft / "a", "new")
        Path("/dev/full").write_text("more")
    assert (tmp_path / "out/a").read_text() == "old"
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_file_that_cannot_be_read_is_not_blamed_on_the_disk(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"), atomic(tmp_path / "out"):
        (tmp_path / "absent").read_text()


def test_everything_reaches_the_disk_before_it_gets_its_name(tmp_path, monkeypatch):
    flushed = []
    monkeypatch.setattr(os, "fsync", lambda fd: flushed.append((os.fstat(fd).st_ino, out.exists())))
    with atomic(out := tmp_path / "out") as draft:
        draft.mkdir()
        (draft / "a").write_text("new")
    assert flushed == [(p.stat().st_ino, p == tmp_path) for p in (out / "a", out, tmp_path)]


def test_a_newer_format_is_refused(tmp_path):
    write_json(tmp_path / "a.json", {"format_version": FORMAT_VERSION + 1})
    with pytest.raises(UserError, match="Upgrade cifarlab"):
        Record.read(tmp_path / "a.json")
