"""Cross-validates `auto`'s models, the cheapest first, and leaves the time to save the best."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from niyet.data.card import CARD_NAME
from niyet.data.dataset import Dataset
from niyet.errors import UnavailableError
from niyet.models.hardware import resolve_device
from niyet.models.identity import pin
from niyet.models.nn.checkpoints import checkpoint_folder, is_downloaded
from niyet.models.registry import builtin_family
from niyet.models.spec import read_model
from niyet.results.arrays import Labels, SeedPredictions
from niyet.results.predictions import read_predictions
from niyet.results.schema import JobResult
from niyet.results.store import Store
from niyet.runs.attempt import Failure
from niyet.runs.backends.base import OUT_OF_TIME, execute
from niyet.runs.backends.process import lasting_backend
from niyet.runs.jobs import Benchmark, Job
from niyet.scoring.bootstrap import Bootstrap, Estimate
from niyet.scoring.metrics.spans import SpanScorer
from niyet.scoring.selection import choose, cross_chosen, estimate
from niyet.training.budget import Budget
from niyet.training.final_fit import Display, stored_results
from niyet.training.splits import Splits, split

_SEED = 0
_ENOUGH_ROWS = 1000
"""They give an interval of about ±2.5 points, and then a better model is worth more than a fold."""
_LEAST_ROWS = 1000
"""No dataset is cut below this, since a fit on fewer rows is mostly its start."""
_FITS = 3
"""A fold, its predictions, the final fit and a margin, in fits on all the rows."""
_MARGIN = 1.1
"""On the time of a final fit, since the machine's load varies."""
_TORCH_STARTUP = 4
"""A start with torch takes about this many of `auto`'s own, until it has been timed."""
_LARGER = 4
"""mpnet is twice as wide as MiniLM, and so takes this many times as long."""
_DOWNLOAD_SECONDS = 180
"""For mpnet's gigabyte. It is off the clock, but who gives a short budget wants no such wait."""


@dataclass(frozen=True)
class Candidate:
    model: str
    entities: bool
    """Whether it extracts them."""
    early: bool = True
    """If not, it waits until the early ones have been scored on enough rows."""
    best_guess: bool = False
    """It is the one to save where the rows are too few to compare models."""
    smaller: str | None = None
    """The same recipe on the smaller encoder, whose pace says whether there is time for this."""


def line_up(dataset: Dataset) -> list[Candidate]:
    """Cheap ones first. DIET seldom wins, so it comes last unless it is the one to beat."""
    suffixes = {file.suffix.lower() for file in dataset.files if file.name != CARD_NAME}
    is_rasa = bool(suffixes & {".yml", ".yaml", ".md"})
    diet = Candidate("diet-fast", entities=True, early=is_rasa or _has_entities(dataset))
    encoders = [
        Candidate("niyet-instant", entities=True, best_guess=True),
        Candidate("niyet-small", entities=True, early=False),
    ]
    others = [diet, *encoders] if diet.early else [*encoders, diet]
    larger = [
        Candidate("instant-mpnet", entities=True, early=False, smaller="niyet-instant"),
        Candidate("niyet-large", entities=True, early=False, smaller="niyet-small"),
    ]
    return [Candidate("tfidf-svm", entities=False), *others, *larger]


def _has_entities(dataset: Dataset) -> bool:
    return any(row.entities for row in dataset.rows)


class CrossValidation:
    """A candidate's finished folds, the time that they took, and the worker that runs the rest."""

    def __init__(self, candidate: Candidate, setup_seconds: float) -> None:
        self.candidate, self.spec = candidate, read_model(candidate.model)
        self.name = self.spec.name
        self.uses_torch = (family := builtin_family(self.spec.family)) is None or family.uses_device
        self.results: dict[Job, JobResult] = {}
        """Of the first folds, in order."""
        self.predictions: SeedPredictions | None = None
        self.span_f1: Estimate | None = None
        self.fold_seconds = 0.0
        self.startup_seconds = setup_seconds * (_TORCH_STARTUP if self.uses_torch else 1)
        """What doesn't grow with the rows: importing, loading and saving."""
        self.stopped: str | None = None
        """Why it runs no more folds."""
        # All is downloaded by then, and asking the Hub again could hang on the budget's time.
        self.backend = lasting_backend(HF_HUB_OFFLINE="1")

    def job(self, benchmark: Benchmark, fold: int = 0) -> Job:
        return Job(self.spec, benchmark, fold, _SEED)

    def add(self, job: Job, result: JobResult) -> None:
        self.results[job] = result
        self.predictions = read_predictions(_SEED, [r.predictions for r in self.results.values()])
        if (spans := self.predictions.spans) is not None:
            tested = [i for one in self.results for i in one.rows.test]
            duplicates = np.array(job.benchmark.partition.groups)[tested]
            bootstrap = Bootstrap(self.predictions.gold, duplicates)
            self.span_f1 = SpanScorer().estimate(spans[None], bootstrap)["span_f1"]

    def note_time(self, job: Job, result: JobResult, seconds: float | None) -> None:
        """`seconds` is None for a job of an earlier run. A worker's first job has costs."""
        costs = result.record.costs
        if costs and costs.fit_seconds is not None and costs.texts_per_second:
            self.fold_seconds = costs.fit_seconds + len(job.rows.test) / costs.texts_per_second
            if seconds is not None:
                self.startup_seconds = max(seconds - self.fold_seconds, 0)
        elif seconds is not None:
            self.fold_seconds = max(self.fold_seconds, seconds)

    def stop(self, failure: Failure = OUT_OF_TIME) -> None:
        self.stopped = failure.reason if failure is OUT_OF_TIME else f"it failed: {failure.reason}"


class ModelSelection:
    def __init__(
        self, splits: Splits, budget: Budget, device: str, store: Store, display: Display
    ) -> None:
        """The time spent so far, on imports and reading, shows this machine's pace."""
        self.splits, self.budget, self.store, self.display = splits, budget, store, display
        dataset = splits.training.dataset
        self.models = [CrossValidation(one, budget.spent) for one in line_up(dataset)]
        self._needs_entities, self._device = _has_entities(dataset), device
        self.cheapest = next(filter(self._qualifies, self.models))
        """Of those that will do. It is saved if no other can be, however long that takes."""
        # The scores and the page take less than the imports and the reading did.
        self._closing_seconds = max(budget.spent / 2, 1)
        self._unavailable: dict[str, str] = {}

    @property
    def finish_by(self) -> float:
        return self.budget.end - self._closing_seconds

    def cut_rows_to_budget(self) -> None:
        """To those that the cheapest model has the time for, going by a fit on a sample."""
        one, folds, rows = self.cheapest, self.splits.folds, len(self.splits.training.dataset)
        if rows < 2 * _LEAST_ROWS or not folds or not self.prepare(one):
            return
        if stored_results([one.job(folds)], self.store):
            return
        sample = one.job(self.splits.sample(_LEAST_ROWS // 2))
        self._result(one, sample, math.inf)
        pace, kept = one.fold_seconds / sample.training_rows, float(rows)
        left = self.finish_by - time.monotonic() - 2 * one.startup_seconds
        # In steps of √2, so that a run that is resumed is likely to take the same rows.
        while _FITS * pace * kept > left and kept / math.sqrt(2) >= _LEAST_ROWS:
            kept /= math.sqrt(2)
        if kept < rows:
            self.splits = split(folds.dataset, folds.choice, kept / rows)
        one.fold_seconds = pace * kept / self.splits.growth

    def cross_validate(self) -> None:
        """Fold by fold, so that the cheap models' later folds don't take a better one's first."""
        if not (benchmark := self.splits.folds):
            return
        scored = np.cumsum([len(fold.test) for fold in benchmark.partition.folds])
        first_folds = min(int(np.searchsorted(scored, _ENOUGH_ROWS)) + 1, len(scored))
        turns = [(one, n) for n in range(first_folds) for one in self.models if one.candidate.early]
        larger = [one for one in self.models if one.candidate.smaller]
        turns += [(one, n) for n in range(first_folds) for one in self.models if one not in larger]
        turns += [(one, n) for one in larger for n in range(first_folds)]
        turns += [(one, n) for n in range(len(scored)) for one in self.models]
        for one, fold in turns:
            if not (one.results or one.stopped):
                one.stopped = self._reason_not_to_start(one, first_folds)
            if len(one.results) == fold and self.prepare(one):
                self._add_fold(one, one.job(benchmark, fold))
            needed = (self.best(self.eligible()), self.cheapest)
            for other in self.models:
                if other not in needed and (other.stopped or len(other.results) == len(scored)):
                    other.backend.close()  # frees its memory

    def prepare(self, one: CrossValidation) -> bool:
        """Downloads its checkpoint, off the clock. False if it is not to run."""
        if one.stopped or one.spec.identity:
            return not one.stopped
        if time.monotonic() + one.startup_seconds >= self.save_by(one):
            one.stop()
            return False
        if one.uses_torch:  # on the clock, since it imports torch
            self._device = resolve_device(self._device)
        checkpoint = one.spec.params.get("checkpoint", "")
        if checkpoint not in self._unavailable:  # so that none is waited for twice
            try:
                with self.budget.paused():
                    one.spec = pin(one.spec, self._device)
                    if checkpoint:
                        checkpoint_folder(checkpoint, one.spec.params["revision"])
            except UnavailableError as error:
                self._unavailable[checkpoint] = str(error)
        one.stopped = self._unavailable.get(checkpoint)
        return not one.stopped

    def eligible(self) -> list[CrossValidation]:
        """Those with a score that keep the entities, and that there may be time to save."""
        losing, now = self.losing_entities(), time.monotonic()
        scored = [one for one in self.models if one.results and one not in losing]
        # The estimate errs on the long side, and a final fit can still be stopped.
        return [one for one in scored if now + self._final_seconds(one) / 2 < self.save_by(one)]

    def losing_entities(self) -> list[CrossValidation]:
        """Those that extract none, or surely have under half of the best span F1."""
        found = {one: one.span_f1 for one in self.models if self._needs_entities and one.span_f1}
        half = max((score.value for score in found.values()), default=0) / 2
        return [
            one
            for one in self.models
            if not self._qualifies(one)
            or (one.results and (found[one].interval[1] if one in found else 0) < half)
        ]

    def best(self, among: Sequence[CrossValidation]) -> CrossValidation:
        name = choose(*self._labels(among)) if among else self.cheapest.name
        return next(one for one in self.models if one.name == name)

    def score(self, winner: CrossValidation, among: Sequence[CrossValidation]) -> Estimate:
        """On the winner's rows, without the luck that made it the best of `among`."""
        gold, predictions = self._labels(among)
        duplicates = self.splits.tested_groups[: len(gold)]
        chosen, rows = cross_chosen(gold, predictions, duplicates), len(predictions[winner.name])
        return estimate(gold[:rows], chosen[:rows], duplicates[:rows])

    def save_by(self, one: CrossValidation) -> float:
        """Any other model leaves the cheapest the time to take its place."""
        if one is self.cheapest:
            return math.inf
        return self.finish_by - self._final_seconds(self.cheapest)

    def close(self) -> None:
        for one in self.models:
            one.backend.close()

    def _reason_not_to_start(self, one: CrossValidation, folds: int) -> str | None:
        leader = self.best(self.eligible())
        if not one.candidate.early and leader.predictions and leader.predictions.correct.all():
            return f"{leader.name} made no mistake to improve on"
        small = next((other for other in self.models if other.name == one.candidate.smaller), None)
        if small is None:
            return None
        if not small.results:
            is_late = small.stopped == OUT_OF_TIME.reason
            return small.stopped if is_late else "the smaller encoder has no score"
        fits = folds + _MARGIN * self.splits.growth
        seconds = 2 * small.startup_seconds + _LARGER * fits * small.fold_seconds
        if (checkpoint := one.spec.params.get("checkpoint")) and not is_downloaded(checkpoint):
            seconds += _DOWNLOAD_SECONDS
        if time.monotonic() + seconds >= self.finish_by - self._final_seconds(leader):
            return OUT_OF_TIME.reason
        return None

    def _add_fold(self, one: CrossValidation, job: Job) -> None:
        leader = self.best(self.eligible())
        if result := self._result(one, job, self._fold_deadline(one, leader)):
            one.add(job, result)

    def _result(self, one: CrossValidation, job: Job, deadline: float) -> JobResult | None:
        """From the store, or else run now. None stops the model."""
        began, seconds = time.monotonic(), None
        if not stored_results([job], self.store):
            if began + one.fold_seconds >= deadline:
                one.stop()
                return None
            one.backend.deadline = deadline
            with self.display([job]) as observer:
                failures = execute([job], one.backend, self.store, observer)
            if failures:
                one.stop(failures[job.key])
                return None
            seconds = time.monotonic() - began
        result = stored_results([job], self.store)[job]
        one.note_time(job, result, seconds)
        return result

    def _fold_deadline(self, one: CrossValidation, leader: CrossValidation) -> float:
        """It leaves the time to save the leader, or this model, should it take the lead."""

        def start_saving_by(model: CrossValidation) -> float:
            return min(self.save_by(model), self.finish_by) - self._final_seconds(model)

        now = time.monotonic()
        if one.results:
            return min(start_saving_by(leader), start_saving_by(one))
        if one is self.cheapest:  # never stopped, since it has to be fitted anyway
            return math.inf if now + one.fold_seconds < start_saving_by(one) else now
        own_share = (self.save_by(one) - now) / (1 + self.splits.growth)
        return min(start_saving_by(leader), now + own_share)

    def _final_seconds(self, one: CrossValidation) -> float:
        return one.startup_seconds + _MARGIN * self.splits.growth * one.fold_seconds

    def _qualifies(self, one: CrossValidation) -> bool:
        return one.candidate.entities or not self._needs_entities

    def _labels(self, among: Sequence[CrossValidation]) -> tuple[Labels, dict[str, Labels]]:
        """The gold intents and each model's predicted ones, numbered alike."""
        runs = {one.name: one.predictions for one in among if one.predictions}
        longest = max(runs.values(), key=lambda run: len(run.gold))
        intents = np.unique([label for run in runs.values() for label in run.labels])
        predicted = {n: np.searchsorted(intents, r.labels)[r.predicted] for n, r in runs.items()}
        return np.searchsorted(intents, longest.labels)[longest.gold], predicted
