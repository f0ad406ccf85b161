"""One row per model, over its seeds."""

from collections import defaultdict

import numpy as np

from cifarlab.base.files import Json
from cifarlab.evaluation.statistics import holm, paired_p_value, wilson_interval
from cifarlab.runs.results import Result


def summarize(results: list[Result], test_labels: np.ndarray) -> dict[str, Json]:
    """Best on validation first. Without validation there is no ranking and no leader."""
    by_model = defaultdict(list)
    for result in results:
        by_model[result.model].append(result)
    rows = {model: _row(runs, len(test_labels)) for model, runs in by_model.items()}
    if results[0].val_accuracy is None:
        return rows

    leader, *others = sorted(rows, key=lambda model: -rows[model]["val_accuracy"])
    hits = {
        model: np.sum([run.test_probabilities().argmax(axis=1) == test_labels for run in runs], 0)
        for model, runs in by_model.items()
    }
    p_values = holm({model: paired_p_value(hits[model] - hits[leader]) for model in others})
    for model, p_value in p_values.items():
        rows[model]["p_vs_leader"] = float(f"{p_value:.3g}")
    return {model: rows[model] for model in (leader, *others)}


def _row(runs: list[Result], images: int) -> Json:
    def mean(name: str) -> float | None:
        values = [run.evaluation[name] for run in runs]
        return None if None in values else round(float(np.mean(values)), 5)

    accuracies = [run.evaluation["test_accuracy"] for run in runs]
    low, high = wilson_interval(float(np.mean(accuracies)), images)
    return {
        "val_accuracy": mean("val_accuracy"),
        "test_accuracy": mean("test_accuracy"),
        "test_accuracy_std": round(float(np.std(accuracies, ddof=1)), 5) if runs[1:] else None,
        "test_ci_low": round(low, 5),
        "test_ci_high": round(high, 5),
        "p_vs_leader": None,
        "balanced_accuracy": mean("balanced_accuracy"),
        "test_loss": mean("test_loss"),
        "parameters": runs[0].training["parameters"],
        "train_seconds": round(float(np.mean([run.training["train_seconds"] for run in runs])), 2),
    }
