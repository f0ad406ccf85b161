from helpers import colour_folders, picture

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

    project.set({"data.source": str(colour_folders(tmp_path / "other", count=1))})
    project.run("dvc", "repro", fails=True)
    photo = folder / NAMES[0] / "0.png"
    assert "were trained on my-data/Kätzchen (neu)" in project.run(
        "cifarlab", "predict", photo, fails=True
    )
    assert "Using fast-0" in project.run("cifarlab", "predict", photo, "--model", "fast")


def test_an_experiment_commits_no_photo_and_takes_data_as_dvc_added_it(project, tmp_path):
    project.run(
        "dvc", "cache", "dir", "--local", (project.root / ".dvc/cache").rename(tmp_path / "cache")
    )
    loose = colour_folders(project.root / "photos", count=4) / "red/0.png"
    project.run("dvc", "exp", "run", "preprocess", "--temp", "-S", "data.source=photos")
    project.run("dvc", "exp", "run", "preprocess", "-S", "data.source=photos")
    project.run(
        "git", "cat-file", "-e", project.run("git", "hash-object", loose).strip(), fails=True
    )

    folder = colour_folders(project.root / "my-data/pets", count=5)
    project.run("dvc", "add", "my-data/pets")
    project.run("git", "add", "my-data/pets.dvc")
    project.set({"data.source": "my-data/pets", "models": ["basic"], "train.epochs": 1})
    project.run("dvc", "exp", "run", "--queue", "-n", "queued")
    late = picture(folder / "red/late.png", 99)
    project.run("dvc", "exp", "run", "--run-all")
    assert late.exists()
    assert "of queued" in project.run("cifarlab", "predict", late, "--model", "queued:basic")
    project.run("dvc", "exp", "apply", "queued")
    assert sum(project.json("data/processed/dataset.json")["counts"].values()) == 15
