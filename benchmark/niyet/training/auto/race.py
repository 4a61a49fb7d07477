"""Decides which fold of which model runs next, so that the leader can still be saved in time."""

import math
import time
from collections.abc import Sequence

import numpy as np

from niyet.results.arrays import Labels
from niyet.runs.backends.timed import OUT_OF_TIME
from niyet.scoring.selection import choose
from niyet.training.auto.budget import Budget
from niyet.training.auto.candidates import has_entities
from niyet.training.auto.contender import Contender
from niyet.training.auto.splits import Splits

ENOUGH_ROWS = 1000
"""They give an interval of about ±2.5 points, and then a better model is worth more than a fold."""
_MARGIN = 1.1
_OPTIMISM = 0.6
"""A final fit is tried if this much of its estimate is left, since it can still be stopped."""
_TORCH_STARTUP = 4
"""A guess at a start that wasn't measured, in multiples of this process's own."""


def closing_seconds(setup_seconds: float) -> float:
    """For the scores and the page, which take less than the imports and the reading did."""
    return max(setup_seconds / 2, 1)


def floor_of(contenders: Sequence[Contender], splits: Splits) -> Contender:
    """The cheapest model that will do. It is saved if no other can be, whatever that takes."""
    needs_entities = has_entities(splits.training.dataset)
    return next(one for one in contenders if one.candidate.entities or not needs_entities)


class Race:
    def __init__(
        self, contenders: Sequence[Contender], splits: Splits, budget: Budget, setup_seconds: float
    ) -> None:
        """`setup_seconds`, for imports and reading, shows this machine's pace on these rows."""
        self.contenders, self.splits, self.budget = contenders, splits, budget
        self._needs_entities = has_entities(splits.training.dataset)
        self.floor = floor_of(contenders, splits)
        self._setup_seconds = setup_seconds
        self._unavailable: dict[str, str] = {}
        folds = splits.folds.partition.folds if splits.folds else ()
        self._ends = np.cumsum([len(fold.test) for fold in folds])
        rows = len(splits.training.dataset)
        self._growth = _MARGIN * rows / len(folds[0].train) if folds else 1.0
        tested = [i for fold in folds for i in fold.test]
        groups = splits.folds.partition.groups if splits.folds else ()
        self.duplicates: Labels = np.array([groups[i] for i in tested], dtype=np.int64)
        dataset = (splits.folds or splits.training).dataset
        self._numbers = {intent: number for number, intent in enumerate(dataset.intents)}
        self.gold = self._numbered([dataset.rows[i].intent for i in tested])

    def run(self) -> None:
        """Fold by fold, so that the cheap models' later folds don't take a better one's first."""
        count = len(self._ends)
        early = [one for one in self.contenders if one.candidate.early]
        for fold in range(min(int(np.searchsorted(self._ends, ENOUGH_ROWS)) + 1, count)):
            for contender in early:
                self._advance(contender, fold)
        for fold in range(count):
            for contender in self.contenders:
                self._advance(contender, fold)

    def eligible(self) -> list[Contender]:
        """Those with a score that keep the entities, and that there is time to fit on all rows."""
        scored = [one for one in self.contenders if one.results and self._qualifies(one)]
        lost = self.losing_entities()
        return [one for one in scored if one not in lost and self.has_time_to_save(one)]

    def losing_entities(self) -> list[Contender]:
        """Those that extract none, or surely have under half of the best span F1."""
        scores = {one: one.span_f1 for one in self.contenders if self._needs_entities}
        found = {one: score for one, score in scores.items() if score}
        half = max((score.value for score in found.values()), default=0) / 2
        return [
            one
            for one in self.contenders
            if not self._qualifies(one)
            or (one.results and (found[one].interval[1] if one in found else 0) < half)
        ]

    def predictions(self, among: Sequence[Contender]) -> dict[str, Labels]:
        runs = {one.name: one.predictions for one in among}
        return {name: self._numbered(r.labels)[r.predicted] for name, r in runs.items() if r}

    def best(self, among: Sequence[Contender]) -> Contender:
        name = choose(self.gold, self.predictions(among)) if among else self.floor.name
        return next(one for one in self.contenders if one.name == name)

    def has_time_to_save(self, contender: Contender) -> bool:
        needed = _OPTIMISM * self._final_seconds(contender)
        return time.monotonic() + needed < self.save_by(contender)

    def save_by(self, contender: Contender) -> float:
        """Any other model leaves the floor the time to take its place."""
        if contender is self.floor:
            return math.inf
        return self.finish_by - self._final_seconds(self.floor)

    @property
    def finish_by(self) -> float:
        return self.budget.end - closing_seconds(self._setup_seconds)

    def prepare(self, contender: Contender) -> bool:
        if not (contender.spec.identity or contender.stopped):
            with self.budget.paused():
                contender.download(self._unavailable)
        return bool(contender.spec.identity) and not contender.stopped

    def _advance(self, contender: Contender, fold: int) -> None:
        benchmark = self.splits.folds
        if not benchmark or len(contender.results) != fold or contender.stopped:
            return
        floor_is_late = self.floor.stopped == OUT_OF_TIME.reason and not self.floor.results
        if contender is not self.floor and (floor_is_late or self.budget.left <= 0):
            contender.stop()
        if not self.prepare(contender) or contender.reuse_fold(benchmark):
            return
        leader = self.best(self.eligible())
        if not (contender.candidate.early or fold) and self._is_flawless(leader):
            contender.stopped = f"{leader.name} made no mistake to improve on"
            return
        # A fold is of use only if the leader has it too, or still can.
        needed = [contender, leader] if 0 < len(leader.results) <= fold else [contender]
        is_floors_first = contender is self.floor and not fold
        if not (is_floors_first or all(self._has_time_for_fold(one, leader) for one in needed)):
            contender.stop()
            return
        startup = self._startup_seconds(contender)
        # The floor has to start sooner or later, so its start is never stopped.
        start_by = time.monotonic() + startup + self._time_for_fold(contender, leader, startup)
        if contender.start(benchmark, math.inf if contender is self.floor else start_by):
            contender.run_fold(benchmark, self._fold_deadline(contender, leader))
        self._release()

    def _fold_deadline(self, contender: Contender, leader: Contender) -> float:
        now, allowed = time.monotonic(), self._time_for_fold(contender, leader, 0)
        if contender is not self.floor:
            return now + allowed
        # Stopping the floor costs another start, which is more than a fold of few rows takes.
        if contender.results:
            return now + allowed + (contender.startup_seconds or 0)
        return math.inf if allowed > contender.fold_seconds else now

    def _has_time_for_fold(self, contender: Contender, leader: Contender) -> bool:
        slowest = max((one.fold_seconds for one in self.contenders if one.results), default=0)
        seconds = contender.fold_seconds or contender.candidate.least_cost * slowest
        allowed = self._time_for_fold(contender, leader, self._startup_seconds(contender))
        return not contender.stopped and seconds < allowed

    def _time_for_fold(self, contender: Contender, leader: Contender, startup: float) -> float:
        """What is left once the leader is saved, or the contender, should it take the lead."""
        now = time.monotonic() + startup
        beside_leader = min(self.save_by(leader), self.finish_by) - now
        if leader is not contender:
            beside_leader -= self._final_seconds(leader)
            beside_leader -= 0 if leader.results else leader.fold_seconds
        own = min(self.save_by(contender), self.finish_by) - now
        if not contender.results:
            return min(beside_leader, own / (1 + self._growth))
        return min(beside_leader, own - self._qualifies(contender) * self._refit_seconds(contender))

    def _final_seconds(self, contender: Contender) -> float:
        return self._startup_seconds(contender) + self._refit_seconds(contender)

    def _refit_seconds(self, contender: Contender) -> float:
        """A fold's predictions and measurements stand in for saving and trying the folder."""
        return contender.fold_seconds * (1 + contender.fit_fraction * (self._growth - 1))

    def _startup_seconds(self, contender: Contender) -> float:
        if contender.warm:
            return 0
        measured = [one.startup_seconds or 0 for one in self.contenders]
        is_reused = contender.results and contender is not self.contenders[0]
        guess = max(*measured, self._setup_seconds * (_TORCH_STARTUP if is_reused else 1))
        return contender.startup_seconds or guess

    def _release(self) -> None:
        """Frees the memory of workers that have nothing more to do."""
        needed = (self.best(self.eligible()), self.floor)
        for one in self.contenders:
            if one not in needed and (one.stopped or len(one.results) == len(self._ends)):
                one.close()

    def _qualifies(self, contender: Contender) -> bool:
        return contender.candidate.entities or not self._needs_entities

    def _is_flawless(self, contender: Contender) -> bool:
        return bool(contender.predictions and contender.predictions.correct.all())

    def _numbered(self, intents: Sequence[str]) -> Labels:
        return np.array([self._numbers[intent] for intent in intents], dtype=np.int64)
