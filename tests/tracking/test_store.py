import os
import shutil
import subprocess
import sys

import pytest
import sqlalchemy
from helpers import REPOSITORY, free_port

from cifarlab.base.errors import UserError
from cifarlab.runs.results import Result
from cifarlab.tracking import embedded
from cifarlab.tracking.live import Logbook
from cifarlab.tracking.runs import run_of, sync
from cifarlab.tracking.store import Store, open_store

STORED = REPOSITORY / "tests/stored/format-1"
RELEASE = "197089d"


def test_a_second_open_under_accents_finds_the_same_store(store, home, monkeypatch):
    assert "MLFLOW_TRACKING_URI" not in os.environ
    assert Store().uri == store.uri
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.uri)
    assert Store().uri == store.uri
    assert [path.parent for path in home.parent.rglob("mlflow.db")] == [home]


def test_a_store_of_the_first_release_goes_on(home, trained, tmp_path):
    archive = subprocess.run(["git", "-C", REPOSITORY, "archive", RELEASE], capture_output=True)
    if archive.returncode:
        (pytest.fail if os.getenv("CI") else pytest.skip)("this copy lacks the git history")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=tmp_path, check=True)
    script = f"""
from pathlib import Path
from cifarlab.evaluation.results import Result
from cifarlab.tracking import runs, store
runs.sync(store.Store(), [Result.read(Path({str(STORED)!r}), "fast-0")])
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path / "src", check=True)
    store, old, new = Store(), Result.read(STORED, "fast-0"), trained()
    assert sync(store, [old]) == []
    assert len(store.client.search_runs([store.experiment(old.training)])) == 1
    sync(store, [new])
    assert store.experiment(new.training) == store.experiment(old.training)
    champion = store.client.get_model_version_by_alias("digits", "champion")
    assert champion.run_id == run_of(store, new.training).info.run_id


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: b"text" * 500,
        lambda content: content[:200_000] + b"\xff" * 50_000 + content[250_000:],
    ],
    ids=["emptied", "cut", "replaced", "overwritten"],
)
def test_a_damaged_database_is_kept_aside(home, trained, capsys, damage):
    embedded.create(database := home / "mlflow.db")
    database.write_bytes(damaged := damage(database.read_bytes()))
    Logbook().sync([result := trained()], None)
    (aside,) = home.glob("mlflow.db.damaged-*")
    assert aside.read_bytes() == damaged
    assert aside.name in capsys.readouterr().err
    assert sync(Store(), [result]) == []


def test_deleted_artifacts_are_logged_again(store, home, trained):
    sync(store, [result := trained()])
    shutil.rmtree(home / "mlruns")
    assert sync(store, [result]) == ["fast-0"]
    assert len(list(home.rglob("model.keras"))) == 2


def test_a_full_database_gives_one_line_without_sql(home, trained, capfd):
    def fill(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")

    sqlalchemy.event.listen(sqlalchemy.Pool, "checkout", fill)
    try:
        with pytest.raises(UserError, match=r"^[^\n]*free space\.$"), open_store() as store:
            store.client.create_experiment("full", tags={f"n{n}": "x" * 4000 for n in range(99)})
    finally:
        sqlalchemy.event.remove(sqlalchemy.Pool, "checkout", fill)
    assert "INSERT" not in capfd.readouterr().err


def test_a_dead_server_costs_one_warning(home, trained, monkeypatch, capsys):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://ann:s3cret@127.0.0.1:{free_port()}")
    result, logbook = trained(), Logbook()
    logbook.prepare()
    with logbook.training(result.training) as on_epoch:
        on_epoch(result.training.history)
    logbook.sync([result], None)
    (line,) = capsys.readouterr().err.splitlines()
    assert ("does not answer" in line, "s3cret" in line) == (True, False)
