from pathlib import Path

import pytest

from cifarlab.base.errors import UserError
from cifarlab.base.files import FORMAT_VERSION, atomic, read_record, write_json, write_text


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no always-full device")
def test_a_full_disk_leaves_the_old_output_whole(tmp_path):
    write_text(tmp_path / "out/a", "old")
    with pytest.raises(UserError, match="free space"), atomic(tmp_path / "out") as draft:
        write_text(draft / "a", "new")
        Path("/dev/full").write_text("more")
    assert (tmp_path / "out/a").read_text() == "old"
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_newer_format_is_refused(tmp_path):
    write_json(tmp_path / "a.json", {"format_version": FORMAT_VERSION + 1})
    with pytest.raises(UserError, match="Upgrade cifarlab"):
        read_record(tmp_path / "a.json")
