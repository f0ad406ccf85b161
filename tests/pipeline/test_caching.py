import json
import re

import pytest
from helpers import stages_run

TRAINING = {"train@fast-0", "train@basic-0"}
EVALUATION = {"evaluate@fast-0", "evaluate@basic-0"}


def outdated(project):
    return set(json.loads(project.run("dvc", "status", "--json"))) - {"check"}


def test_an_edit_outdates_exactly_the_stages_that_it_affects(project):
    assert stages_run(project.run("dvc", "repro")) == []
    for names, expected in [
        (["models/basic.py", "models/vgg.py"], {"train@basic-0"}),
        (["training/optimizers.py"], TRAINING),
        (["reporting/model_figures.py", "evaluation/statistics.py"], {"report"}),
        (["evaluation/metrics.py"], EVALUATION | {"report"}),
        (["data/images.py"], {"preprocess"}),
        (["cli.py", "tracking/runs.py", "inference/serve.py", "sweep/driver.py"], set()),
    ]:
        paths = [project.root / "src/cifarlab" / name for name in names]
        originals = {path: path.read_text() for path in paths}
        for path, text in originals.items():
            path.write_text(text + "\n# edited\n")
        assert outdated(project) == expected, names
        for path, text in originals.items():
            path.write_text(text)


def test_a_parameter_outdates_exactly_the_stages_that_it_affects(project):
    original = (project.root / "params.yaml").read_text()
    for changes, expected in [
        ({"arch.basic.pooling": "average", "arch.vgg.dropout": 0.1}, {"train@basic-0"}),
        ({"augment.cutout": 4}, TRAINING | {"explore"}),
        ({"preprocess.seed": 1}, {"preprocess"}),
    ]:
        project.set(changes)
        assert outdated(project) == expected
        (project.root / "params.yaml").write_text(original)


# These move, check, log or display. None of them decides what an output holds.
PLUMBING = r"backend|check|errors|files|parallel|params|progress|workspace|tracking/.*|data/cache"
ALSO_HARMLESS = {
    "download": {"data/limits", "data/settings", "training/settings"},
    "train": {"evaluation/results"},
    "evaluate": {"evaluation/results", "training/device", "training/settings"},
}


@pytest.mark.parametrize(
    "stage", ["download", "preprocess", "explore", "train", "evaluate", "report"]
)
def test_a_stage_depends_on_all_the_code_that_it_imports(stage, finished):
    import grimp

    from cifarlab.params import read_yaml

    graph = grimp.build_graph("cifarlab", cache_dir=None)
    script = (finished.root / f"stages/{stage}.py").read_text()
    modules = set(re.findall(r"^from (cifarlab\S+) import", script, re.M))
    for module in [name for name in modules if not re.search("tracking|check", name)]:
        modules |= graph.find_upstream_modules(module)
    paths = {
        name.partition(".")[2].replace(".", "/")
        for name in modules
        if not graph.find_children(name)
    }
    listed = read_yaml(finished.root / "dvc.yaml")["stages"][stage]["deps"]
    prefixes = tuple(dep.removeprefix("src/cifarlab/").removesuffix(".py") for dep in listed)
    unlisted = {p for p in paths if not p.startswith(prefixes) and not re.fullmatch(PLUMBING, p)}
    assert unlisted <= ALSO_HARMLESS.get(stage, set())


@pytest.mark.parametrize(
    ("setting", "message"),
    [("models=[nope]", "the choices are basic"), ("+train.epoch=3", "train.epoch: unknown key")],
)
def test_a_bad_parameter_stops_the_pipeline_first(setting, message, project):
    output = project.run("dvc", "exp", "run", "-S", setting, fails=True)
    assert message in output
    assert stages_run(output) == ["check"]
