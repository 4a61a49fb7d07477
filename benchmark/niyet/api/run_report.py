"""What `run` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

from niyet.results.loading import gather
from niyet.results.store import Store
from niyet.runs.attempt import Failure
from niyet.runs.estimates import TimeEstimate
from niyet.runs.jobs import Job
from niyet.runs.plan import Plan, Skipped
from niyet.runs.spending import SpendingEstimate
from niyet.scoring.leaderboard import build_leaderboard
from niyet.scoring.rows import Leaderboard


@dataclass(frozen=True)
class JobReport:
    """One job of a run: a model on one fold of a dataset, with one seed.

    Attributes
    ----------
    model, dataset : str
        Their names.
    fold : int
        The fold's number, from 1.
    seed : int
        The model's seed.
    key : str
        A hash of all that decides the result, under which it is stored.
    status : {"pending", "reused", "trained", "failed"}
        Only a dry run leaves a job pending.
    error : str or None
        Why it failed, in a line.
    log : Path or None
        The file that holds a failed job's traceback.
    train_size : int, float or None
        For a point of a learning curve, the rows per intent or the fraction trained on.
    trial : int or None
        For a trial of a search, its number, from 1.
    params : dict or None
        A trial's values of the searched parameters.

    Examples
    --------
    >>> job = niyet.run(data="bnkd-mini", models="tfidf-svm").jobs[0]
    >>> job.fold, job.status
    (1, 'reused')
    """

    model: str
    dataset: str
    fold: int
    seed: int
    key: str
    status: Literal["pending", "reused", "trained", "failed"]
    error: str | None = None
    log: Path | None = None
    train_size: int | float | None = None
    trial: int | None = None
    params: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class RunReport:
    """What `run` did.

    Attributes
    ----------
    out : Path
        The results folder.
    jobs : list of JobReport
        Every job, including those that were reused.
    skipped : list of Skipped
        The unavailable models and datasets, each with `name`, `reason` and `optional`.
    trials : list of JobReport
        Those of the searches that were unfinished. One that failed doesn't fail the run.
    estimates : list of TimeEstimate
        Of a dry run: each `model` with pending jobs, their training time in `seconds`, and its
        `basis`, which is "stored jobs", "family rate", "H100 rate" or None. On a GPU,
        `other_seconds` is the time for starting, predicting and saving.
    spending : list of SpendingEstimate
        Of a dry run: each LLM's `model`, its `requests`, those that are `cached`, their
        `input_tokens` and `output_tokens`, and their `price` in dollars, or None.
    failed : list of JobReport
        The jobs that failed.
    ok : bool
        No job failed, and all that was skipped is optional.
    leaderboard : Leaderboard
        Of this run's datasets, with every model that the folder has for them.

    Examples
    --------
    >>> report = niyet.run(data="bnkd-mini", models="tfidf-svm")
    >>> report.failed, report.skipped
    ([], [])
    """

    out: Path
    jobs: list[JobReport]
    skipped: list[Skipped]
    trials: list[JobReport]
    estimates: list[TimeEstimate]
    spending: list[SpendingEstimate]
    _benchmarks: frozenset[str] = field(repr=False)
    _store: Store = field(repr=False, compare=False)
    _baseline: str | None = field(repr=False)

    @property
    def failed(self) -> list[JobReport]:
        return [job for job in self.jobs if job.status == "failed"]

    @property
    def ok(self) -> bool:
        return not self.failed and all(skipped.optional for skipped in self.skipped)

    @cached_property
    def leaderboard(self) -> Leaderboard:
        if not self._benchmarks:
            return build_leaderboard([])
        groups, hidden = gather(self._store, benchmarks=self._benchmarks)
        return build_leaderboard(groups, hidden, baseline=self._baseline)


def make_report(
    plan: Plan,
    store: Store,
    failures: dict[str, Failure] | None,
    estimates: Sequence[TimeEstimate] = (),
    spending: Sequence[SpendingEstimate] = (),
    baseline: str | None = None,
) -> RunReport:
    """`failures` is None when nothing was run."""

    def describe(job: Job, params: Mapping[str, Any] | None = None) -> JobReport:
        facts = (job.model.name, job.benchmark.dataset.name, job.fold + 1, job.seed, job.key)
        report = partial(
            JobReport, *facts, train_size=job.train_size, trial=job.trial, params=params
        )
        if job.key in plan.finished:
            return report("reused")
        if failures and job.key in failures:
            log = store.folder / store.traceback_path(job.key).relative_to(store.root)
            return report("failed", failures[job.key].reason, log)
        return report("pending" if failures is None else "trained")

    ran = frozenset() if failures is None else frozenset(job.benchmark.id for job in plan.jobs)
    trials = [
        describe(trial, values)
        for job, own in plan.searches.items()
        if job.model.search
        for trial, values in zip(own, job.model.search.values, strict=True)
    ]
    jobs = [describe(job) for job in plan.jobs]
    forecasts = list(estimates), list(spending)
    return RunReport(store.folder, jobs, plan.skipped, trials, *forecasts, ran, store, baseline)
