"""One row per model, over its seeds."""

import numpy as np

from cifarlab.evaluation.statistics import holm, paired_p_value, wilson_interval
from cifarlab.runs.ranking import rank
from cifarlab.runs.records import Standing
from cifarlab.runs.results import Result


def summarize(results: list[Result], test_labels: np.ndarray) -> dict[str, Standing]:
    """Best on validation first. Without validation there is no ranking and no leader."""
    ranked, p_values = rank(results), {}
    if results[0].val_accuracy is not None:
        hits = {
            model: np.sum([run.test_probabilities().argmax(1) == test_labels for run in runs], 0)
            for model, runs in ranked.items()
        }
        leader, *others = ranked
        p_values = holm({model: paired_p_value(hits[model] - hits[leader]) for model in others})
    return {
        model: _standing(runs, len(test_labels), p_values.get(model))
        for model, runs in ranked.items()
    }


def _standing(runs: list[Result], images: int, p_value: float | None) -> Standing:
    def mean(name: str) -> float:
        return round(float(np.mean([getattr(run.scores, name) for run in runs])), 5)

    accuracies = [run.scores.test_accuracy for run in runs]
    low, high = wilson_interval(float(np.mean(accuracies)), images)
    return Standing(
        val_accuracy=None if runs[0].val_accuracy is None else mean("val_accuracy"),
        test_accuracy=mean("test_accuracy"),
        test_accuracy_std=round(float(np.std(accuracies, ddof=1)), 5) if runs[1:] else None,
        test_ci_low=round(low, 5),
        test_ci_high=round(high, 5),
        p_vs_leader=None if p_value is None else float(f"{p_value:.3g}"),
        balanced_accuracy=mean("balanced_accuracy"),
        test_loss=mean("test_loss"),
        parameters=runs[0].training.parameters,
        train_seconds=round(float(np.mean([run.training.train_seconds for run in runs])), 2),
    )
