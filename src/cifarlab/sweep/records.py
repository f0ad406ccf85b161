"""Keeps the terminal and MLflow up to date with a sweep."""

import tempfile
from pathlib import Path

from optuna.trial import FrozenTrial, TrialState
from rich import box
from rich.live import Live
from rich.table import Table

from cifarlab.runs.records import Start
from cifarlab.sweep.figures import draw_sweep
from cifarlab.sweep.search import Search
from cifarlab.tracking.live import Logbook
from cifarlab.tracking.sweeps import log_sweep_end, log_trial

SHOWN_TRIALS = 12


class Records:
    def __init__(self, search: Search, parent: Start, logbook: Logbook, live: Live) -> None:
        self.search, self.parent, self.logbook, self.live = search, parent, logbook, live
        self.recorded: set[int] = set()

    def update(self) -> None:
        trials = self.search.trials()
        for trial in trials:
            if trial.state.is_finished() and trial.number not in self.recorded:
                self.recorded.add(trial.number)
                self._record(trial)
        if self.live.console.is_terminal:
            self.live.update(self._table(trials), refresh=True)

    def close(self, best: FrozenTrial, recipe: Path) -> None:
        with tempfile.TemporaryDirectory() as folder:
            draw_sweep(self.search.trials(), Path(folder))
            files = [recipe, *Path(folder).iterdir()]
            self.logbook.write(lambda store: log_sweep_end(store, self.parent, best.value, files))

    def _record(self, trial: FrozenTrial) -> None:
        outcome = trial.user_attrs["outcome"] | {"number": trial.number, "state": _state(trial)}
        params = self.search.space.job(trial.params)
        self.logbook.write(lambda store: log_trial(store, self.parent, outcome, params))
        if "error" in outcome:
            self.live.console.print(f"Trial {trial.number} failed: {outcome['error']}")
        elif not self.live.console.is_terminal:
            self.live.console.print("  ".join(self._cells(trial)))

    def _cells(self, trial: FrozenTrial) -> list[str]:
        latest = trial.value or trial.intermediate_values.get(trial.last_step or 0)
        values = self.search.space.values(trial.params).items()
        return [
            f"Trial {trial.number}",
            _state(trial),
            "" if latest is None else f"{latest:.2%}",
            " ".join(
                f"{k.rpartition('.')[2]}={f'{v:.3g}' if isinstance(v, float) else v}"
                for k, v in values
            ),
        ]

    def _table(self, trials: list[FrozenTrial]) -> Table:
        """The running trials, then the best."""
        title = f"{len(self.recorded)} of {self.search.total} trials done"
        table = Table("", "State", "Validation", "Values", title=title, box=box.SIMPLE_HEAD)
        running = [trial for trial in trials if not trial.state.is_finished()][: SHOWN_TRIALS // 2]
        ended = sorted((t for t in trials if t.state.is_finished()), key=lambda t: -(t.value or 0))
        for trial in (running + ended)[:SHOWN_TRIALS]:
            table.add_row(*self._cells(trial))
        return table


def _state(trial: FrozenTrial) -> str:
    return "failed" if trial.state == TrialState.FAIL else trial.state.name.lower()
