import json

from helpers import colour_folders, picture, stages_run

from cifarlab.base.files import sha256

NAMES = ["<img src=x onerror=alert(1)>", "=SUM(1,2) $a$", "猫 & Kätzchen"]


def test_a_folder_runs_through_and_stays_private_and_unchanged(project, tmp_path):
    folder = colour_folders(project.root / "my-data/Kätzchen (neu)", names=NAMES)
    (folder / NAMES[0] / "broken.jpg").write_text("?")
    before = {path: sha256(path) for path in folder.rglob("*.*") if path.is_file()}
    changes = ["data.source=my-data/Kätzchen (neu)", "models=[fast]", "preprocess.image_size=64"]
    changes.append("train.validate_from=3")
    output = project.run("cifarlab", "run", "default", *(f"-S{change}" for change in changes))

    assert "1 unreadable" in output
    assert "broken.jpg" in output
    assert project.json("data/processed/dataset.json")["classes"] == NAMES
    assert project.json("metrics/summary.json")["fast"]["balanced_accuracy"] > 0.9
    assert "test_accuracy" in project.runs()[-1].data.metrics
    page = (project.root / "reports/index.html").read_text()
    assert "broken.jpg" in page
    assert NAMES[0] not in page
    assert "'=SUM" in (project.root / "metrics/confusion.csv").read_text()
    assert ".png" not in project.run("git", "log", "--all", "--name-only", "--format=")
    assert before == {path: sha256(path) for path in folder.rglob("*.*") if path.is_file()}

    picture(folder / NAMES[0] / "new.png", 99)
    assert "preprocess" in json.loads(project.run("dvc", "status", "--json"))
    project.run(
        "dvc", "cache", "dir", "--local", (project.root / ".dvc/cache").rename(tmp_path / "cache")
    )
    assert "absolute path" in project.run("dvc", "exp", "run", "--temp", fails=True)


def test_a_folder_that_git_would_take_is_refused_and_not_committed(project):
    photo = colour_folders(project.root / "photos", count=2) / "red/0.png"
    output = project.run("dvc", "exp", "run", "-S", "data.source=photos", fails=True)
    assert "neither ignores nor tracks" in output
    assert stages_run(output) == ["check"]
    project.run(
        "git", "cat-file", "-e", project.run("git", "hash-object", photo).strip(), fails=True
    )
