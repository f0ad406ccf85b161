"""The state of a sweep: which trials there are, which is next, and which to give up."""

import math
import threading
import time
import uuid
from collections import Counter, deque
from pathlib import Path

import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import FrozenTrial, Trial, TrialState

from cifarlab.base.files import Json
from cifarlab.sweep.space import Space

MOST_LOST_WORKERS = 3

optuna.logging.set_verbosity(optuna.logging.ERROR)


class Search:
    """Every worker's thread calls it. Its journal lets an interrupted sweep go on."""

    def __init__(self, space: Space, total: int, journal: Path) -> None:
        self.space, self.total, self._lock = space, total, threading.Lock()
        halving = optuna.pruners.SuccessiveHalvingPruner(min_resource=1, reduction_factor=3)
        self.study = optuna.create_study(
            storage=JournalStorage(JournalFileBackend(str(journal))),
            study_name="sweep",
            direction="maximize",
            pruner=halving if space.file.prune else optuna.pruners.NopPruner(),
            load_if_exists=True,
        )
        if "key" not in self.study.user_attrs:
            self.study.set_user_attr("started", time.time())
            self.study.set_user_attr("key", uuid.uuid4().hex)
        trials = self.trials()
        # The old seed would draw the first trials again.
        self.study.sampler = optuna.samplers.TPESampler(seed=space.file.seed + len(trials))
        self._asked = len(trials)
        self._waiting = deque(
            Trial(self.study, trial._trial_id) for trial in trials if not trial.state.is_finished()
        )
        self._losses: Counter[int] = Counter()

    def trials(self) -> list[FrozenTrial]:
        with self._lock:
            return self.study.get_trials(deepcopy=False)

    def done(self) -> bool:
        trials = self.trials()
        return len(trials) >= self.total and all(trial.state.is_finished() for trial in trials)

    def best(self) -> FrozenTrial | None:
        complete = [trial for trial in self.trials() if trial.state == TrialState.COMPLETE]
        return max(complete, key=lambda trial: trial.value or 0, default=None)

    def next(self) -> Trial | None:
        with self._lock:
            if self._waiting:
                trial = self._waiting.popleft()
            elif self._asked < self.total:
                trial, self._asked = self.study.ask(), self._asked + 1
            else:
                return None
        self.space.draw(trial)  # The slow part, which must not hold up the running trials.
        return trial

    def is_weak(self, trial: Trial, row: Json) -> bool:
        if row["val_accuracy"] is None:
            return False
        with self._lock:
            if row["epoch"] >= math.ceil(self.space.job(trial.params)["train.epochs"]):
                return False  # There is nothing left to save.
            frozen = self.study.get_trials(deepcopy=False)[trial.number]
            if row["epoch"] not in frozen.intermediate_values:  # A second attempt repeats them.
                trial.report(row["val_accuracy"], row["epoch"])
            return trial.should_prune()

    def finish(self, trial: Trial, outcome: Json) -> None:
        with self._lock:
            trial.set_user_attr("outcome", outcome)
            if "val_accuracy" in outcome:
                self.study.tell(trial, outcome["val_accuracy"])
            else:
                state = TrialState.FAIL if "error" in outcome else TrialState.PRUNED
                self.study.tell(trial, state=state)

    def give_back(self, trial: Trial) -> None:
        self._losses[trial.number] += 1
        if self._losses[trial.number] < MOST_LOST_WORKERS:
            self._waiting.append(trial)
        else:
            self.finish(trial, {"error": f"{MOST_LOST_WORKERS} workers died while running it"})
