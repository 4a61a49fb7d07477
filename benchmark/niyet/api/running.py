"""Runs a suite."""

import logging
import os
from collections.abc import Sequence
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path
from typing import Unpack

from niyet.api.run_report import RunReport, make_report
from niyet.data.audit import quick_summary
from niyet.data.read_options import ReadKeywords, ReadOptions
from niyet.errors import InputError
from niyet.files import Location, several
from niyet.models.hardware import HERE, AnyMachine, Machine
from niyet.report.progress import ProgressDisplay
from niyet.report.tracking.trackers import require_trackers, tracking
from niyet.results.schema import JobRecord
from niyet.results.store import Store, merge_into
from niyet.runs import costs
from niyet.runs.backends.base import Observer
from niyet.runs.backends.cluster import Cluster, RayBackend, connect
from niyet.runs.backends.process import local_backend
from niyet.runs.demands import Capacity, threads_for
from niyet.runs.entries import register
from niyet.runs.estimates import estimate_times
from niyet.runs.extra_metrics import add_metrics, load_metrics
from niyet.runs.jobs import Job
from niyet.runs.plan import Plan, Shard, Skipped, make_plan, plan_with_baseline
from niyet.runs.search import execute_with_searches
from niyet.runs.spending import estimate_spending
from niyet.runs.suite import Suite, read_suite

logger = logging.getLogger(__name__)

MAX_WORKERS = 256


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
    baseline: Location | None = None,
    device: str = "auto",
    workers: int | None = None,
    ray: str | None = None,
    shard: str | None = None,
    track: str | Sequence[str] = (),
    dry_run: bool = False,
    progress: bool = True,
    **reading: Unpack[ReadKeywords],
) -> RunReport:
    """Train and score models on datasets. Jobs that `out` already holds are reused.

    An argument that is given overrides the suite's value.

    Parameters
    ----------
    suite : str or path, optional
        A built-in suite's name, or a suite's YAML file.
    data : str, path or sequence of them, default=()
        Datasets, by name or path, in place of the suite's.
    models : str, path or sequence of them, default=()
        Models, in place of the suite's: names, YAML files or ``module:Class``.
    out : str or path, default="results"
        The results folder to add to.
    folds : int, optional
        Cross-validation folds; 3 by default.
    seeds : int or sequence of int, optional
        The models' seeds, each of which is run on every fold; 0 by default.
    fold_seed : int, optional
        The seed of the folds; 0 by default.
    split : {"cv", "official"}, optional
        Cross-validation (the default), or the dataset's own train and test parts.
    retype : bool, str or sequence of str, optional
        Also score perturbed test rows: "plain" (no diacritics), "upper", "slips" (typos), "chat" or
        "bare". "contrast" scores a dataset's contrast pairs. True or "all" takes all of these.
    train_sizes : sequence of int, float or str, optional
        Also train on subsets, for a learning curve: rows per intent, such as 5, or a fraction, such
        as 0.25 or "25%".
    baseline : str or path, optional
        The model that the leaderboard's `gains` are over: one of this run's, one that `out` has on
        these datasets, or else one more to run.
    device : {"auto", "cpu", "cuda"}, default="auto"
        Where to train. "auto" takes a GPU if there is one.
    workers : int, optional
        Jobs at once on a machine, which share its cores evenly. By default, as many as the cores,
        the memory and the GPUs have room for. With 1, no cost is marked as shared.
    ray : str, optional
        The address of a Ray cluster to run on: "auto", "HOST:PORT" or "ray://HOST:PORT".
    shard : str, optional
        "I/N" runs only the Ith of N parts of the jobs; see `merge`.
    track : str or sequence of str, default=()
        Log each job's parameters, losses and scores to "tensorboard", "mlflow" or "wandb". Each
        needs Niyet's extra of that name, and by default writes in `out`.
    dry_run : bool, default=False
        Check the configs and the data, list the jobs and estimate their time, and run none. With
        ``device="cuda"``, it needs no GPU.
    progress : bool, default=True
        Show progress on standard error.
    **reading
        How to read a data file; see `load_dataset`.

    Returns
    -------
    RunReport
        Each job's status, and the leaderboard. A failed job raises nothing, so check `ok`.

    Raises
    ------
    InputError
        Before any training, for a mistake in a config or a data file.

    Examples
    --------
    >>> report = niyet.run(data="bnkd-mini", models="tfidf-svm", out="results")
    >>> report.ok, len(report.jobs)
    (True, 3)
    """
    store = Store(Path(out).expanduser())
    settings = {
        "folds": folds,
        "seeds": seeds,
        "fold_seed": fold_seed,
        "split": split,
        "retype": retype,
        "train_sizes": train_sizes,
    }
    chosen = read_suite(suite, several(models), several(data), settings, ReadOptions.of(reading))
    part = Shard.parse(shard)
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"--workers: should be from 1 to {MAX_WORKERS}, not {workers}")
    require_trackers(several(track))
    metrics = load_metrics(chosen.metrics)
    here = AnyMachine() if dry_run and device == "cuda" and not HERE.gpus() else HERE
    with (
        connect(ray) if ray else nullcontext(here) as machine,
        closing(local_backend(workers)) as backend,
    ):
        expect = (lambda _: None) if ray else backend.expect

        def plan_for(asked: Suite) -> Plan:
            return make_plan(asked, store, device, not dry_run, machine, part, expect)

        if baseline is None:
            plan, over = plan_for(chosen), None
        else:
            plan, over = plan_with_baseline(plan_for, chosen, os.fspath(baseline), store)
        if dry_run or not plan.whole:
            _log_dataset_summaries(plan, chosen.settings.folds)
            ran_alike = partial(_ran_alike, machine, workers)
            estimates = estimate_times(plan.pending, plan.trials, store, ran_alike)
            return make_report(plan, store, None, estimates, estimate_spending(plan.pending))
        pending = plan.pending
        if isinstance(machine, Cluster):
            backend = RayBackend(machine, pending, workers)
        display = ProgressDisplay(pending) if progress else nullcontext(Observer())
        with store.writing(), display as observer:
            _log_dataset_summaries(plan, chosen.settings.folds)
            entries = register(plan.whole, store)
            with tracking(several(track), entries, store, observer) as tracked:
                failures = execute_with_searches(pending, plan.searches, backend, store, tracked)
                backend.close()
            add_metrics(metrics, entries, store)
    return make_report(plan, store, failures, baseline=over)


def fetch(
    suite: Location | None = None,
    *,
    data: Location | Sequence[Location] = (),
    models: Location | Sequence[Location] = (),
    **reading: Unpack[ReadKeywords],
) -> list[Skipped]:
    """Download the datasets, checkpoints and metrics that a run needs, so that it can run offline.

    Parameters
    ----------
    suite : str or path, optional
        A built-in suite's name, or a suite's YAML file.
    data : str, path or sequence of them, default=()
        Datasets, by name or path, in place of the suite's.
    models : str, path or sequence of them, default=()
        Models, in place of the suite's: names, YAML files or ``module:Class``.
    **reading
        How to read a data file; see `load_dataset`.

    Returns
    -------
    list of Skipped
        What is unavailable, each with its `name`, the `reason` and whether it is `optional`.

    Examples
    --------
    >>> niyet.fetch(data="bnkd-mini", models="tfidf-svm")
    []
    """
    chosen = read_suite(suite, several(models), several(data), reading=ReadOptions.of(reading))
    load_metrics(chosen.metrics)
    return make_plan(chosen, None, "auto", True, AnyMachine()).skipped


def merge(folders: Location | Sequence[Location], out: Location = "results") -> int:
    """Combine results folders, such as those of shards.

    Parameters
    ----------
    folders : str, path or sequence of them
        The results folders to copy from.
    out : str or path, default="results"
        The results folder to add to.

    Returns
    -------
    int
        The number of jobs that were new to `out`.

    Examples
    --------
    >>> niyet.merge(["results"], out="combined")
    3
    """
    target = Store(Path(out).expanduser())
    with target.writing():
        return sum(merge_into(target, Store(Path(name).expanduser())) for name in several(folders))


def _ran_alike(machine: Machine, workers: int | None, job: Job, record: JobRecord) -> bool:
    """Whether a stored job had this one's hardware. Any card is like an unseen one."""
    if job.model.device == "cuda":
        unseen = machine is not HERE
        return record.device == "cuda" and (unseen or record.hardware == costs.hardware("cuda"))
    threads = threads_for(job, Capacity.here(with_cards=False), workers)
    return not isinstance(machine, Cluster) and record.hardware == costs.hardware("cpu", threads)


def _log_dataset_summaries(plan: Plan, folds: int) -> None:
    for dataset in {job.benchmark.id: job.benchmark.dataset for job in plan.whole}.values():
        logger.info("%s", quick_summary(dataset, folds))
