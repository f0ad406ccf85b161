"""How a sweep went, and which parameters mattered."""

import warnings
from pathlib import Path

import numpy as np
import optuna
from matplotlib.ticker import MaxNLocator, PercentFormatter
from optuna.trial import FrozenTrial, TrialState

from cifarlab.reporting.style import BLUE, GREY, drawing


def draw_sweep(trials: list[FrozenTrial], folder: Path) -> None:
    scored = [trial for trial in trials if trial.value is not None]
    with drawing(folder / "progress.png", 3.4) as axes:
        for state, style in (
            (TrialState.PRUNED, {"marker": "x", "c": GREY}),
            (TrialState.COMPLETE, {"c": BLUE}),
        ):
            chosen = [trial for trial in scored if trial.state == state]
            axes.scatter(
                [t.number for t in chosen],
                [t.value for t in chosen],
                label=state.name.lower(),
                **style,
            )
        best = np.fmax.accumulate(
            np.array([t.value if t.state == TrialState.COMPLETE else np.nan for t in scored])
        )
        axes.step([t.number for t in scored], best, where="post", color=BLUE, label="best so far")
        axes.set(xlabel="trial", ylabel="validation accuracy")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.figure.legend(ncols=3, loc="outside lower center")

    if shares := _importance(scored):
        with drawing(folder / "importance.png", 1 + 0.35 * len(shares)) as axes:
            axes.barh(list(shares)[::-1], list(shares.values())[::-1], color=BLUE)
            axes.set(xlabel=f"importance over {len(scored)} trials")
            axes.xaxis.set_major_formatter(PercentFormatter(1))


def _importance(trials: list[FrozenTrial]) -> dict[str, float]:
    """Optuna would leave out the pruned trials, which are the ones that show what does harm."""
    if len(trials) < 2:
        return {}
    study = optuna.create_study(direction="maximize")
    study.add_trials(
        optuna.trial.create_trial(params=t.params, distributions=t.distributions, value=t.value)
        for t in trials
    )
    with warnings.catch_warnings(action="ignore"):
        shares = optuna.importance.get_param_importances(study)
    return {
        key: share for key, share in shares.items() if len({t.params.get(key) for t in trials}) > 1
    }
