"""The answer in plain sentences, and what to do next, for the page and the terminal."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from cifarlab.data.dataset import DataInfo
from cifarlab.evaluation.curves import Diagnosis, diagnose
from cifarlab.evaluation.statistics import wilson_interval
from cifarlab.reporting.findings import Findings
from cifarlab.reporting.leaderboard import against_leader
from cifarlab.runs.records import Standing
from cifarlab.runs.results import Result

WIDE_RANGE, FEW_TESTS = 0.1, 100
UNEVEN = 0.05  # Between plain and balanced accuracy.
FEW_PHOTOS = 10_000


class Step(NamedTuple):
    reason: str
    command: str


@dataclass(frozen=True)
class Verdict:
    headline: str
    paragraphs: list[str]
    steps: list[Step]


def diagnosis(run: Result, chance: float) -> Diagnosis:
    return diagnose(run.training.history, chance, _validated(run))


def _validated(run: Result) -> int:
    counts = run.training.data.counts
    return counts["val"] + (counts["train"] if run.training.folds else 0)


def judge(
    summary: dict[str, Standing], run: Result, data: DataInfo, chance: float, findings: Findings
) -> Verdict:
    """`run` is the first model's first seed, and `chance` the largest training class's share."""
    row, counts = summary[run.model], data.counts
    ranked = row.val_accuracy is not None or len(summary) == 1
    learned = f"{counts['train']:,} training, {counts['val']:,} validation"
    if run.training.folds:
        learned = f"{counts['train'] + counts['val']:,} cross-validated"
    tested = f"{counts['test']:,} test images"
    read = f"{data.name} has {len(data.classes):,} classes, with {learned} and {tested}."
    if ranked:
        headline = f"{run.model} gets {row.test_accuracy:.1%} of {tested} right"
        if row.test_ci_low <= run.scores.majority_baseline:
            headline += ", which is not clearly better than guessing"
        parts = [[read, *_choice(summary, run)], _certainty(row, run, data), _shipped(row, run)]
    else:
        headline = f"Without validation, none of the {len(summary)} models is ranked first"
        scores = [other.test_accuracy for other in summary.values()]
        spread = (
            f"They get {min(scores):.1%} to {max(scores):.1%} of the test images right, and "
            f"always guessing the most common class gets {run.scores.majority_baseline:.1%}. "
            "Picking one by its test score would overstate how good it is."
        )
        parts = [[read, spread]]
    named = "" if row.val_accuracy is not None else f" --model {run.name}"
    use = Step("Try it on your own images", f"cifarlab serve{named}")
    if ranked:
        steps = [*islice(_improvements(summary, run, data, chance, findings), 2), use]
    else:
        steps = [Step("Rank them", "dvc exp run -S preprocess.validation_fraction=0.1")]
    return Verdict(headline, [" ".join(part) for part in parts], steps)


def _choice(summary: dict[str, Standing], run: Result) -> Iterator[str]:
    row, others = summary[run.model], list(summary)[1:]
    where = f"in {run.training.folds}-fold cross-validation" if run.training.folds else ""
    if row.val_accuracy is None:
        yield f"{run.model} is the only model tried, and nothing validated it."
        return
    score = f"{row.val_accuracy:.1%} {where or 'on validation'}"
    if not others:
        yield f"{run.model} is the only model tried, and scores {score}."
        return
    if tied := [model for model in others if summary[model].val_accuracy == row.val_accuracy]:
        yield f"{_listed([run.model, *tied])} tie at {score}, and {run.model} is listed first."
    else:
        yield f"{run.model} is the best of {len(summary)} models, with {score}."
    for outcome, sentence in {
        "worse": "On the test images it is clearly ahead of {}.",
        "unclear": "The test images cannot tell it from {}.",
        "better": "But on the test images it is clearly behind {}.",
    }.items():
        if models := [m for m in others if against_leader(summary[m], row) == outcome]:
            yield sentence.format(_listed(models))


def _certainty(row: Standing, run: Result, data: DataInfo) -> Iterator[str]:
    low, high, baseline = row.test_ci_low, row.test_ci_high, run.scores.majority_baseline
    yield f"On more images like these, expect {low:.1%} to {high:.1%} (the 95% range)."
    if high - low > WIDE_RANGE or data.counts["test"] < FEW_TESTS:
        yield f"With only {data.counts['test']:,} test images, that is a rough figure."
    if row.val_accuracy is not None and _validation_flatters(row.val_accuracy, high, run):
        yield (
            "Do not trust the higher validation figure: either the test images differ from the "
            "rest, or the rest hold several shots of one subject, which data.group_column can join."
        )
    yield f"Always guessing the most common class gets {baseline:.1%}."
    if row.test_accuracy - row.balanced_accuracy > UNEVEN:
        yield f"Rare classes fare worse: the mean over classes is {row.balanced_accuracy:.1%}."
    if untested := run.scores.support.count(0):
        yield f"The test images lack {untested:,} of the classes."
    if row.test_accuracy_std is None:
        yield "With one seed, how much another training would differ is unknown."
    else:
        points = 100 * row.test_accuracy_std
        yield f"These are means over seeds, whose standard deviation is {points:.1f} points."


def _validation_flatters(accuracy: float, test_high: float, run: Result) -> bool:
    return wilson_interval(accuracy, _validated(run))[0] > test_high


def _shipped(row: Standing, run: Result) -> Iterator[str]:
    yield f"It has {row.parameters:,} parameters and trained in {row.train_seconds:,.1f} seconds."
    if row.val_accuracy is None and row.test_accuracy_std is not None:
        yield "No seed is ranked first, so name one with --model."
        return
    yield f"Predict, serve and export take {run.name}."
    share, accuracy = run.scores.unsure_share, run.scores.sure_accuracy
    if share == 0:
        yield "It flags none of the test images as unsure."
    elif share is not None:
        rest = "" if accuracy is None else f", and gets {accuracy:.1%} of the others right"
        yield f"It flags {share:.1%} of the test images as unsure{rest}."
    if run.training.shipped:
        yield run.training.shipped


def _improvements(
    summary: dict[str, Standing], run: Result, data: DataInfo, chance: float, findings: Findings
) -> Iterator[Step]:
    """The most promising first."""
    own = data.source and not data.credit  # Every public set has a credit.
    if own and not run.training.pretrained and data.counts["train"] < FEW_PHOTOS:
        yield Step(
            "On so few photos, a pretrained network usually does better",
            f"cifarlab run photos -S {shlex.quote(f'data.source={data.source}')}",
        )
    if doubted := len(findings.get("label", ())):
        yield Step(
            f"The audit doubts {doubted:,} of the labels. Look at them in the report, "
            "put any corrections in corrections.csv, and run again",
            "dvc repro",
        )
    kind, text = diagnosis(run, chance)
    train = run.training.job["train"]
    if kind in ("stuck", "unstable") and isinstance(rate := train["learning_rate"], float):
        lower = f"{rate / 5:.10f}".rstrip("0")
        yield Step(f"{text} Try a lower rate", f"dvc exp run -S train.learning_rate={lower}")
    elif kind == "improving":
        yield Step(f"{text} Train longer", f"dvc exp run -S train.epochs={2 * train['epochs']:g}")
    elif kind == "overfitted" and not run.training.job["augment"]["mixup"]:
        cure = "dvc exp run -S augment.mixup=0.2"
        yield Step(f"{text} Add images, or augment more", cure)
    leader, *others = summary.values()
    if others and leader.test_accuracy_std is None:
        yield Step("See whether the order holds over seeds", "dvc exp run -S 'seeds=[0,1,2]'")


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
