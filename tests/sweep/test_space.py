import optuna
import pytest
from helpers import DEFAULTS, REPOSITORY

from cifarlab.base.errors import UserError
from cifarlab.config.schema import check_params
from cifarlab.sweep.search import Search
from cifarlab.sweep.space import Space


def space_of(text, folder):
    (folder / "space.yaml").write_text(text)
    return Space(folder / "space.yaml", DEFAULTS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("space: {train.rate: [1]}", "train.rate: unknown key"),
        ("space: {models: [fast, nope]}", "unknown model 'nope'"),
        ("space: {train: {epochs: {low: 3, high: 1}}}", "low must be below high"),
        ("space: {augment.zoom: {low: 0, high: 0.5, log: true}}", "above 0"),
        ("space: {augment.zoom: {low: 0, high: 1.5}}", "less than 1"),
        ("space: {train.batch_size: {low: 8.0, high: 64.0}}", "train.batch_size"),
        ("space: {train.optimizer: []}", "the list is empty"),
        ("space: {preprocess.seed: [1, 2]}", "share the workspace's"),
        ("trails: 3\nspace: {train.epochs: [1]}", "trails: unknown key"),
    ],
)
def test_a_mistake_is_refused(text, message, tmp_path):
    with pytest.raises(UserError, match=message):
        space_of(text, tmp_path)


def test_the_example_draws_valid_parameters_for_the_drawn_model_only():
    space, study = Space(REPOSITORY / "sweeps/example.yaml", DEFAULTS), optuna.create_study()
    for _ in range(20):
        space.draw(trial := study.ask())
        (model,) = check_params(space.params(trial.params)).models
        assert {key.split(".")[1] for key in trial.params if key.startswith("arch.")} == {model}


def test_a_weak_trial_is_pruned_unless_it_is_at_its_end(tmp_path):
    search = Search(space_of("space: {train.epochs: [3]}", tmp_path), 3, tmp_path / "journal")
    verdicts = [
        search.is_weak(search.next(), {"epoch": epoch, "val_accuracy": accuracy})
        for epoch, accuracy in [(1, 0.8), (1, 0.2), (3, 0.1)]
    ]
    assert verdicts == [False, True, False]
    assert search.next() is None
