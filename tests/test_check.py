import pytest
from helpers import DEFAULTS, REPOSITORY, params_with
from hypothesis import given
from hypothesis import strategies as st

from cifarlab.base.errors import UserError
from cifarlab.base.workspace import git
from cifarlab.config.recipes import overrides, recipe_values
from cifarlab.config.schema import Params, check_params, render
from cifarlab.params import nest, read_yaml


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"train.epoch": 3}, "train.epoch: unknown key; the choices are epochs, batch_size"),
        ({"trian.epochs": 3}, "trian: unknown key; the choices are models"),
        ({"train.epochs": 0}, "train.epochs: .*greater than 0"),
        ({"train.epochs": True}, "train.epochs: true and false"),
        ({"train.optimizer": "lion"}, "train.optimizer: .*'muon', 'adam'"),
        ({"audit.model": "vgg"}, "audit.model: give none, or one of dinov2_small"),
        ({"train.learning_rate": "high"}, "train.learning_rate: .*'auto'"),
        ({"models": []}, "models: .*at least 1"),
        ({"models": ["vgg", "vgg"]}, "models: list each one once"),
        ({"models": ["nope"]}, "unknown model 'nope'; the choices are basic, batchnorm"),
        ({"arch.vgg.dropout": 1}, "arch.vgg.dropout: .*less than 1"),
        ({"arch.fats.widths": [8]}, "arch: unknown model 'fats'"),
        ({"augment.cutout": 32}, "augment.cutout: .*image_size"),
        ({"preprocess.image_size": 225}, "preprocess.image_size: .*224"),
    ],
)
def test_a_mistake_names_its_key_and_the_choices(changes, message):
    with pytest.raises(UserError, match=message):
        check_params(params_with(changes))


def test_exponents_are_numbers_and_repeated_keys_are_refused(tmp_path):
    path = tmp_path / "params.yaml"
    path.write_text("a: 1e-05\nb: 1e-3\n")
    assert read_yaml(path) == {"a": 0.00001, "b": 0.001}
    path.write_text("a: 1\na: 2\n")
    with pytest.raises(UserError, match="duplicate key"):
        read_yaml(path)


def test_the_default_recipe_is_the_shipped_parameters(tmp_path):
    # The committed file, since an experiment leaves its values in the workspace's.
    committed = git("-C", REPOSITORY, "show", "HEAD:./params.yaml")
    (tmp_path / "params.yaml").write_text(committed or (REPOSITORY / "params.yaml").read_text())
    assert read_yaml(tmp_path / "params.yaml") == DEFAULTS
    assert (REPOSITORY / "recipes/default.yaml").read_text() == render(Params())


@given(st.text(min_size=1), st.lists(st.text()))
def test_any_text_survives_being_written_as_a_parameter(tmp_path_factory, column, patterns):
    params = check_params({"data": {"label_column": column, "exclude": patterns}})
    (path := tmp_path_factory.mktemp("params") / "params.yaml").write_text(render(params))
    assert check_params(read_yaml(path)).data == params.data


@pytest.mark.parametrize("path", sorted((REPOSITORY / "recipes").iterdir()), ids=lambda p: p.stem)
def test_every_recipe_is_valid(path):
    assert check_params(nest(recipe_values(path.stem, REPOSITORY))).models


def test_a_recipe_undoes_leftovers_and_keeps_the_data(project):
    project.set({"augment.cutout": 8, "train.epoch": 1, "preprocess.image_size": 64})
    words = overrides("default", ["train.epochs=9"], project.root)
    assert {"++augment.cutout=0", "~train.epoch", "++train.epochs=9"} <= set(words)
    assert not [word for word in words if "source" in word or "image_size" in word]
    with pytest.raises(UserError, match=r"no recipe 'nope'.*default, demo"):
        overrides("nope", [], project.root)


def test_another_source_leaves_the_last_ones_size_and_layout_behind(project):
    project.set({"data.source": "my-data", "data.labels": "names", "preprocess.image_size": 224})
    back = recipe_values("default", project.root, {"data.source": "datasets/cifar10.yaml"})
    assert (back["preprocess.image_size"], back["data.labels"]) == (32, "auto")
    assert recipe_values("demo", project.root)["preprocess.image_size"] == 32
    assert recipe_values("photos", project.root)["data.labels"] == "names"
