import dataclasses
import shlex

import pytest
from helpers import REPOSITORY

from cifarlab.reporting.verdict import judge
from cifarlab.runs.records import Standing
from cifarlab.runs.results import Result

STORED = Result.read(REPOSITORY / "tests/stored/format-1", "fast-0")


def standing(val=0.9, test=0.9, reach=0.01, **more):
    scores = {"val_accuracy": val, "test_accuracy": test, "balanced_accuracy": test}
    limits = {"test_ci_low": test - reach, "test_ci_high": test + reach, "test_accuracy_std": None}
    return Standing(**scores | limits | more, test_loss=0.3, parameters=10, train_seconds=5)


def said(first=None, data=None, training=None, scores=None, **others):
    run = dataclasses.replace(
        STORED,
        training=STORED.training.model_copy(update=training),
        evaluation=STORED.evaluation.model_copy(update=scores),
    )
    info = STORED.training.data.model_copy(update=data)
    verdict = judge({"fast": first or standing()} | others, run, info, 0.1, {})
    steps = (f"{step.reason} {step.command}" for step in verdict.steps)
    return " ".join([verdict.headline, *verdict.paragraphs, *steps])


@pytest.mark.parametrize(
    ("words", "case"),
    [
        ("a rough figure", {"first": standing(reach=0.09)}),
        ("a rough figure", {"data": {"counts": {"train": 99, "val": 9, "test": 50}}}),
        ("not clearly better than guessing", {"scores": {"majority_baseline": 0.895}}),
        ("Do not trust the higher validation", {"first": standing(val=0.99, test=0.8)}),
        ("Rare classes fare worse", {"first": standing(balanced_accuracy=0.6)}),
        ("lack 1 of the classes", {"scores": {"support": [0, 5]}}),
        ("nothing validated it", {"first": standing(val=None)}),
        ("none of the 2 models", {"first": standing(val=None), "vgg": standing(val=None)}),
        ("fast and vgg tie", {"vgg": standing(p_vs_leader=1)}),
        ("clearly ahead of vgg", {"vgg": standing(0.8, 0.8, p_vs_leader=0.01)}),
        ("clearly behind vgg", {"vgg": standing(0.8, 0.95, p_vs_leader=0.01)}),
        ("cannot tell it from vgg", {"vgg": standing(0.8, 0.8, p_vs_leader=0.06)}),
        ("seeds=[0,1,2]", {"vgg": standing(0.8, 0.8, p_vs_leader=0.06)}),
        ("5-fold", {"training": {"folds": 5}}),
        ("97.0% of the others", {"scores": {"unsure_share": 0.1, "sure_accuracy": 0.97}}),
    ],
)
def test_each_caveat_is_said_when_it_holds_and_only_then(words, case):
    assert words in said(**case)
    assert words not in said()


def test_one_model_is_not_called_best_and_one_seed_leaves_a_doubt():
    assert "best" not in said()
    assert "With one seed" in said()
    assert "With one seed" not in said(standing(test_accuracy_std=0.01))


def test_few_own_photos_from_scratch_lead_to_the_photos_recipe():
    own = {"source": "my pets; $(x)", "credit": None}
    command = shlex.split(said(data=own).partition("cifarlab run photos")[2])
    assert command[:2] == ["-S", "data.source=my pets; $(x)"]
    assert "run photos" not in said(data=own, training={"pretrained": True})
    assert "run photos" not in said(data={"source": "digits", "credit": "Alpaydin and Kaynak"})
