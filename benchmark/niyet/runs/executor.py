"""Stores each job as it ends, wherever it ran."""

import logging
from collections.abc import Sequence
from contextlib import closing

from niyet.results.store import Store
from niyet.runs.attempt import Failure
from niyet.runs.backends.base import Backend, Observer
from niyet.runs.jobs import Job

logger = logging.getLogger(__name__)


def execute(
    jobs: Sequence[Job], backend: Backend, store: Store, observer: Observer, fail_fast: bool = False
) -> dict[str, Failure]:
    """The failures, by key. With `fail_fast`, the first is raised instead."""
    failures: dict[str, Failure] = {}
    if not jobs:
        return failures
    with closing(backend.outcomes(jobs, observer, store.log_path)) as outcomes:
        for job, outcome in outcomes:
            if isinstance(outcome, Failure):
                if fail_fast:
                    raise outcome.error(job)
                failures[job.key] = outcome
                store.save_traceback(job.key, f"{job}\n{outcome.details}")
            else:
                store.save_job(outcome)
                for warning in outcome.record.warnings:
                    logger.warning("%s: %s", job, warning)
            observer.ended(job, failures.get(job.key))
    return failures
