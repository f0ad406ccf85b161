import os
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from helpers import REPOSITORY, TINY_FAST, Project, prepared
from hypothesis import settings

from cifarlab.config.project import create_project
from cifarlab.data.public.download import download
from cifarlab.data.public.manifest import read_manifest

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """One folder for all of pytest's workers."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if os.getenv("PYTEST_XDIST_WORKER") else base


@pytest.fixture(scope="session", autouse=True)
def environment(shared):
    for name in [name for name in os.environ if name.startswith(("MLFLOW_TRACK", "MLFLOW_EXP"))]:
        del os.environ[name]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # It would hide __pycache__ from DVC.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    os.environ["CIFARLAB_CACHE"] = str(shared / "cache")
    os.environ["DVC_SITE_CACHE_DIR"] = str(shared / "dvc")


@pytest.fixture(scope="session")
def digits(tmp_path_factory):
    folder, manifest = tmp_path_factory.mktemp("digits"), REPOSITORY / "datasets/digits.yaml"
    download(read_manifest(manifest), folder, folder / "raw")
    return prepared(manifest, folder / "processed", folder / "raw")[0]


@pytest.fixture(scope="session")
def tensorflow():
    from cifarlab.training import device

    device.configure(2)


@pytest.fixture(scope="session")
def finished(shared, environment):
    """A project after its first `dvc repro`, which no test changes."""
    project, log = Project(shared / "finished"), shared / "finished.log"
    with FileLock(shared / "finished.lock"):
        if not log.exists():
            create_project(project.root)
            small = {"models": ["fast", "basic"], "train.epochs": 2, "augment.flip": False}
            project.set(TINY_FAST | small | {"data.source": "datasets/digits.yaml"})
            project.commit()
            output = project.run("dvc", "repro")
            project.commit()
            log.write_text(output)
    project.output = log.read_text()
    return project


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy(tmp_path / "mön projekt")


@pytest.fixture(scope="module")
def browser():
    from helpers import system_program
    from playwright.sync_api import sync_playwright

    offline = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    offline.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    path = system_program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=offline)
