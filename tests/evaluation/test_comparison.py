import numpy as np
import pytest
from scipy import stats

from cifarlab.evaluation.comparison import Answers, Pairing, class_changes, difference, pair
from cifarlab.runs.records import Predictions


def answers(classes, ids, labels, predicted):
    ids, count = np.array(ids, np.uint64), len(ids)
    labels, predicted = ([classes.index(name) for name in names] for names in (labels, predicted))
    columns = ids, ids.astype(str), ids, np.full(count, "val"), labels, predicted, np.ones(count)
    return Answers(list(classes), [Predictions(*map(np.array, columns))])


def simulated(rng, seeds, group_size=1, luck=0.0, edge=0.0, images=480):
    """Each model has its own strong and weak groups, and each seed its own luck of training."""
    group = np.arange(images) // group_size
    ease = rng.normal(1, 1.5, images)

    def model(count, bonus):
        taste = rng.normal(0, 1, images)[group]
        skill = ease + taste + bonus + rng.normal(0, luck, (count, 1))
        return skill + rng.logistic(size=(count, images)) > 0

    return Pairing(model(seeds[0], edge), model(seeds[1], 0), np.full(images, "a"), group)


@pytest.mark.parametrize(
    "case",
    [
        {"seeds": (1, 1)},
        {"seeds": (1, 1), "group_size": 12},
        {"seeds": (3, 3)},
        {"seeds": (3, 3), "luck": 0.3},
        {"seeds": (2, 5), "luck": 0.15, "group_size": 4},
    ],
    ids=str,
)
def test_equal_models_are_called_different_about_one_time_in_twenty(case):
    rng = np.random.default_rng(0)
    found = [difference(simulated(rng, **case)) for _ in range(1000)]
    assert 0.02 < np.mean([one.p < 0.05 for one in found]) < 0.07
    assert all((one.p < 0.05) == (one.ci_low > 0 or one.ci_high < 0) for one in found)


def test_a_better_model_is_found():
    rng = np.random.default_rng(0)
    found = [difference(simulated(rng, (3, 3), luck=0.1, edge=0.7)) for _ in range(100)]
    assert np.mean([one.ci_low > 0 for one in found]) > 0.9


def test_one_seed_agrees_with_mcnemars_test():
    first, second = (np.repeat(kinds, [30, 12, 258])[None] for kinds in ([1, 0, 1], [0, 1, 1]))
    found = difference(Pairing(first, second, np.full(300, "a"), np.arange(300)))
    assert found.difference == pytest.approx(0.06)
    assert found.p == pytest.approx(stats.binomtest(30, 42).pvalue, abs=0.002)


def test_agreement_on_few_images_or_one_group_proves_nothing():
    right = np.ones((1, 20), bool)
    found = difference(Pairing(right, right, np.full(20, "a"), np.arange(20)))
    assert (found.p, found.ci_low < -0.1, found.ci_high > 0.1) == (1, True, True)
    assert difference(Pairing(right, ~right, np.full(20, "a"), np.zeros(20))).p == 1


def test_images_are_paired_by_id_and_classes_by_name():
    first = answers("abc", [1, 2, 3, 4, 5], "abcca", "abbca")
    second = answers("bc", [9, 4, 3, 2, 1], "bccbb", "bcccb")
    paired = pair(first, second)
    assert (paired.label.tolist(), paired.relabelled) == (["b", "c", "c"], 1)
    assert paired.gains.tolist() == [1, -1, 0]
    assert class_changes(paired) == [("b", 1, 1), ("c", -0.5, 2)]
    assert not pair(first, answers("a", [7], "a", "a")).images
