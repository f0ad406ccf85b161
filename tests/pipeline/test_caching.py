import shutil
import subprocess
import sys

import pytest
from helpers import REPOSITORY, colour_folders, picture, stages_run

from cifarlab.base.code import imported
from cifarlab.base.workspace import PACKAGE
from cifarlab.config.schema import read_params
from cifarlab.pipeline.plan import plan

TRAINING = {"train@fast-0", "train@basic-0"}
MINE = """
from pathlib import Path
from cifarlab.params import Settings
from .blocks import head

class Options(Settings):
    pass

def build(images, classes, options):
    return head(images, classes, Path(__file__).parent / "stored" / "first.npy")
"""


def stamps(project):
    project.run(*project.stage("check"))
    return {path.name: path.read_text() for path in (project.root / "data/stamps").iterdir()}


def outdated_by(project, change):
    before = stamps(project)
    change()
    return {name for name, stamp in stamps(project).items() if before.get(name) != stamp}


def append(path, text):
    return lambda: path.write_text(path.read_text() + text)


def test_nothing_to_do_runs_only_the_check(project):
    assert stages_run(project.run("dvc", "repro")) == ["check"]
    assert not project.run("git", "status", "--porcelain")


def test_an_edit_of_the_library_outdates_exactly_the_stages_that_use_it(project, tmp_path):
    library = shutil.copytree(PACKAGE, tmp_path / "src/cifarlab")
    shutil.copytree(REPOSITORY / "datasets", tmp_path / "datasets")
    before = stamps(project)
    project.env["PYTHONPATH"] = str(library.parent)
    assert stamps(project) == before
    for name, expected in [
        ("models/basic.py", {"train@basic-0"}),
        ("models/whitening.py", {"train@fast-0"}),
        ("training/optimizers.py", TRAINING),
        ("reporting/page.css", {"report"}),
        ("data/images.py", {"preprocess"}),
        ("tracking/runs.py", set()),
        ("inference/serve.py", set()),
        ("version.py", set()),
    ]:
        assert outdated_by(project, append(library / name, "\nEDITED = 1\n")) == expected, name
    assert not outdated_by(project, append(library / "training/loop.py", '\n# Why.\n"""So."""\n'))


def test_an_own_architecture_depends_on_its_helpers_and_its_files(project):
    folder = project.root / "architectures"
    (folder / "mine.py").write_text(MINE)
    (folder / "blocks.py").write_text("from . import deeper_still\nhead = None\n")
    (folder / "stored").mkdir()
    for name in ("deeper_still.py", "unused.py", "stored/first.npy"):
        (folder / name).write_text("")
    project.set({"models": ["basic", "mine"]})
    for name, expected in [
        ("deeper_still.py", {"train@mine-0"}),
        ("stored/first.npy", {"train@mine-0"}),
        ("unused.py", set()),
    ]:
        assert outdated_by(project, append(folder / name, "EDITED = 1\n")) == expected, name
    append(folder / "blocks.py", "def (")()
    assert "blocks.py, line 3" in project.run("dvc", "repro", fails=True)


def test_a_parameter_outdates_exactly_the_stages_that_use_it(project):
    for changes, expected in [
        ({"arch.basic.pooling": "average", "arch.vgg.dropout": 0.1}, {"train@basic-0"}),
        ({"augment.cutout": 4}, TRAINING | {"explore"}),
        ({"preprocess.seed": 1}, {"preprocess"}),
        ({"preprocess.folds": 3}, TRAINING),
    ]:
        assert outdated_by(project, lambda changes=changes: project.set(changes)) == expected


def test_an_older_file_of_parameters_gets_the_defaults(project):
    short = "models: [fast, basic]\nseeds: [0]\ndata: {source: datasets/digits.yaml}\n"
    short += "train: {epochs: 2}\naugment: {flip: false}\n"
    short += "arch: {fast: {widths: [16, 16, 32], depths: [1, 1, 1]}}\n"
    (project.root / "params.yaml").write_text(short)
    assert stages_run(project.run("dvc", "repro")) == ["check"]


def test_links_are_followed_and_an_idle_setting_changes_nothing(project, tmp_path):
    source = project.root / "my-data/pets"
    colour_folders(source / "train", count=6)
    for number, name in enumerate(("red", "green")):
        picture(tmp_path / f"elsewhere/{name}/a.png", 77 + number)
    (source / "test").symlink_to(tmp_path / "elsewhere")
    (source / "train/red/gone.txt").symlink_to(tmp_path / "nowhere")
    project.set({"data.source": "my-data/pets"})
    project.run("dvc", "repro", "explore")

    project.set({"preprocess.test_fraction": 0.4})
    assert stages_run(project.run("dvc", "repro", "explore")) == ["check", "preprocess"]
    assert outdated_by(project, lambda: picture(tmp_path / "elsewhere/red/a.png", 5)) == {
        "preprocess"
    }


@pytest.mark.parametrize("name", ["preprocess", "train@fast-0", "evaluate@fast-0", "report"])
def test_a_stage_depends_on_all_the_code_that_it_imports(name, finished, monkeypatch):
    import grimp

    monkeypatch.chdir(finished.root)
    modules = plan(read_params())[name].modules
    graph = grimp.build_graph("cifarlab", cache_dir=None)
    upstream = {found for module in modules for found in graph.find_upstream_modules(module)}
    assert upstream and upstream <= imported(modules).keys()


def test_an_unchanged_check_loads_no_library(finished, project):
    stamps(project)
    script = (
        "import sys; from cifarlab.pipeline.runner import main; main('check'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=project.root, text=True)
    assert not {"numpy", "pydantic", "ruamel.yaml"} & set(loaded.split())


@pytest.mark.parametrize(
    ("setting", "message"),
    [("models=[nope]", "the choices are basic"), ("+train.epoch=3", "train.epoch: unknown key")],
)
def test_a_bad_parameter_stops_the_pipeline_first(setting, message, project):
    output = project.run("dvc", "exp", "run", "-S", setting, fails=True)
    assert message in output
    assert stages_run(output) == ["check"]
