import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cifarlab.evaluation.statistics import holm, paired_p_value, wilson_interval


@given(st.integers(0, 500), st.integers(1, 500))
def test_the_interval_and_one_seeds_test_agree_with_scipy(right, wrong):
    reference = stats.binomtest(right, right + wrong)
    interval = wilson_interval(right / (right + wrong), right + wrong)
    assert interval == pytest.approx(reference.proportion_ci(method="wilson"), abs=1e-9)
    differences = np.repeat([1, -1, 0], [right, wrong, 50])
    assert paired_p_value(differences) == pytest.approx(reference.pvalue)


@given(st.lists(st.integers(-3, 3), min_size=2, max_size=10))
def test_several_seeds_agree_with_a_full_permutation_test(differences):
    reference = stats.permutation_test([differences], np.sum, permutation_type="samples")
    assert paired_p_value(np.array(differences)) == pytest.approx(reference.pvalue)


def test_equal_models_are_seldom_called_different():
    rng = np.random.default_rng(0)
    alarms = [
        paired_p_value(rng.binomial(3, ease) - rng.binomial(3, ease)) < 0.05
        for ease in rng.random((400, 300))
    ]
    assert 0.02 < np.mean(alarms) < 0.07


def test_holms_adjustment():
    adjusted = holm({"a": 0.04, "b": 0.01, "c": 0.03, "d": 0.6})
    assert adjusted == pytest.approx({"a": 0.09, "b": 0.04, "c": 0.09, "d": 0.6})
