"""The one meaning of "best", for the leaderboard, the default model and the champion."""

from collections import defaultdict
from statistics import fmean

from cifarlab.runs.results import Result


def rank(results: list[Result]) -> dict[str, list[Result]]:
    """Models by their mean validation accuracy over seeds, each with its best seed first.

    Ties keep the order given, as does everything where there is no validation.
    """
    by_model = defaultdict(list)
    for result in results:
        by_model[result.model].append(result)

    def merit(*runs: Result) -> float:
        return -fmean(run.val_accuracy or 0 for run in runs)

    models = sorted(by_model, key=lambda model: merit(*by_model[model]))
    return {model: sorted(by_model[model], key=merit) for model in models}


def best(results: list[Result]) -> Result | None:
    """The leading model's best seed, among runs on the same data."""
    scored = [result for result in results if result.val_accuracy is not None]
    return next((runs[0] for runs in rank(scored).values()), None)
