"""Runs a suite."""

import logging
import os
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, Unpack

from niyet.api.arguments import Location, several
from niyet.data.audit import quick_summary
from niyet.data.read_options import ReadKeywords, ReadOptions
from niyet.errors import InputError
from niyet.models.hardware import HERE, Machine
from niyet.report.progress import ProgressDisplay
from niyet.results.loading import gather
from niyet.results.merging import merge_into
from niyet.results.store import Store
from niyet.runs.attempt import Failure
from niyet.runs.backends.base import Observer
from niyet.runs.backends.choice import choose_backend
from niyet.runs.backends.cluster import connect
from niyet.runs.entries import register
from niyet.runs.executor import execute
from niyet.runs.extra_metrics import add_metrics, load_metrics
from niyet.runs.jobs import Job
from niyet.runs.plan import Plan, Skipped, make_plan
from niyet.runs.shards import Shard
from niyet.runs.suite import read_suite
from niyet.scoring.leaderboard import Leaderboard, build_leaderboard

logger = logging.getLogger(__name__)

MAX_WORKERS = 256


@dataclass(frozen=True)
class JobReport:
    model: str
    dataset: str
    fold: int
    """From 1."""
    seed: int
    key: str
    status: Literal["pending", "reused", "trained", "failed"]
    error: str | None = None
    log: Path | None = None
    train_size: int | float | None = None


@dataclass(frozen=True)
class RunReport:
    out: Path
    jobs: list[JobReport]
    skipped: list[Skipped]
    _benchmarks: frozenset[str] = field(repr=False)
    _store: Store = field(repr=False, compare=False)

    @property
    def failed(self) -> list[JobReport]:
        return [job for job in self.jobs if job.status == "failed"]

    @property
    def ok(self) -> bool:
        """No job failed, and all that was skipped is optional."""
        return not self.failed and all(skipped.optional for skipped in self.skipped)

    @cached_property
    def leaderboard(self) -> Leaderboard:
        """Of this run's datasets, with every model that the folder has for them."""
        if not self._benchmarks:
            return build_leaderboard([])
        return build_leaderboard(*gather(self._store, benchmarks=self._benchmarks))


def run(
    suite: Location | None = None,
    *,
    data: Location | Sequence[Location] = (),
    models: Location | Sequence[Location] = (),
    out: Location = "results",
    folds: int | None = None,
    seeds: int | Sequence[int] | None = None,
    fold_seed: int | None = None,
    split: str | None = None,
    retype: bool | str | Sequence[str] | None = None,
    train_sizes: Sequence[int | float | str] | None = None,
    device: str = "auto",
    workers: int | None = None,
    ray: str | None = None,
    shard: str | None = None,
    dry_run: bool = False,
    progress: bool = True,
    **reading: Unpack[ReadKeywords],
) -> RunReport:
    """Does the suite's jobs that `out` doesn't hold yet. Arguments replace the suite's values.

    Raises InputError, before any training, for a mistake in a config or a data file. A job that
    fails raises nothing: see `RunReport.ok`.
    """
    store = Store(Path(out).expanduser())
    settings = {
        "folds": folds,
        "seeds": _listed(seeds),
        "fold_seed": fold_seed,
        "split": split,
        "retype": _listed(retype),
        "train_sizes": _listed(train_sizes),
    }
    path = os.fspath(suite) if suite else None
    chosen = read_suite(path, several(models), several(data), settings, ReadOptions.of(reading))
    part = Shard.parse(shard)
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"--workers: should be from 1 to {MAX_WORKERS}, not {workers}")
    metrics = load_metrics(chosen.metrics)
    with connect(ray) if ray else nullcontext(HERE) as machine:
        plan = make_plan(chosen, store, device, not dry_run, machine, part)
        if dry_run or not plan.whole:
            _sum_up_datasets(plan, chosen.settings.folds)
            return _report(plan, store, None)
        pending = plan.pending
        backend = choose_backend(pending, machine, workers)
        display = ProgressDisplay(pending, backend.at_once) if progress else nullcontext(Observer())
        with store.writing(), display as observer:
            _sum_up_datasets(plan, chosen.settings.folds)
            entries = register(plan.whole, store)
            failures = execute(pending, backend, store, observer)
            add_metrics(metrics, entries, store)
    return _report(plan, store, failures)


def fetch(
    suite: Location | None = None,
    *,
    data: Location | Sequence[Location] = (),
    models: Location | Sequence[Location] = (),
    **reading: Unpack[ReadKeywords],
) -> list[Skipped]:
    """Downloads and opens all that a run needs, and gives what couldn't be had."""
    path = os.fspath(suite) if suite else None
    chosen = read_suite(path, several(models), several(data), reading=ReadOptions.of(reading))
    load_metrics(chosen.metrics)
    return make_plan(chosen, None, "auto", True, _AnyMachine()).skipped


def merge(folders: Location | Sequence[Location], out: Location = "results") -> int:
    """Adds results folders to `out`, and gives the number of jobs that were new to it."""
    target = Store(Path(out).expanduser())
    with target.writing():
        return sum(merge_into(target, Store(Path(name).expanduser())) for name in several(folders))


class _AnyMachine(Machine):
    """Downloads are often made on a login node, for a machine that can do more."""

    def gpus(self) -> int:
        return 1


def _sum_up_datasets(plan: Plan, folds: int) -> None:
    for dataset in {job.benchmark.id: job.benchmark.dataset for job in plan.whole}.values():
        logger.info("%s", quick_summary(dataset, folds))


def _listed(value: object) -> object:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else value


def _report(plan: Plan, store: Store, failures: dict[str, Failure] | None) -> RunReport:
    """`failures` is None when nothing was run."""

    def describe(job: Job) -> JobReport:
        facts = (job.model.name, job.benchmark.dataset.name, job.fold + 1, job.seed, job.key)
        report = partial(JobReport, *facts, train_size=job.train_size)
        if job.key in plan.finished:
            return report("reused")
        if failures and job.key in failures:
            log = store.folder / store.traceback_path(job.key).relative_to(store.root)
            return report("failed", failures[job.key].reason, log)
        return report("pending" if failures is None else "trained")

    ran = frozenset() if failures is None else frozenset(job.benchmark.id for job in plan.jobs)
    return RunReport(store.folder, list(map(describe, plan.jobs)), plan.skipped, ran, store)
