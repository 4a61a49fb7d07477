"""Loaded results, in groups of models that can be compared. This is what scoring/ is given."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from niyet.results.arrays import Labels, SeedPredictions
from niyet.results.schema import BenchmarkRecord, Entry, JobRecord

Status = Literal["submitted", "reproduced", "self-reported"]


@dataclass(frozen=True)
class Credit:
    """What a submission says of itself. A user's own runs have none."""

    status: Status | None = None
    author: str | None = None
    pretraining: str | None = None
    included: tuple[Path, ...] = ()
    """The files that a rerun needs."""
    trained_on_dataset: bool = False


@dataclass(frozen=True)
class EntryResults:
    """A complete entry."""

    entry: Entry
    jobs: list[JobRecord]
    runs: list[SeedPredictions]
    credit: Credit

    @cached_property
    def typical(self) -> SeedPredictions:
        """The seed of median accuracy. Reports on single rows use this one."""
        return sorted(self.runs, key=lambda run: run.correct.sum())[(len(self.runs) - 1) // 2]

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(text for job in self.jobs for text in job.warnings))


@dataclass(frozen=True)
class Incomplete:
    """A model that isn't ranked, because some of its jobs haven't finished.

    Attributes
    ----------
    model, dataset : str
        Their names.
    finished_jobs, jobs : int
        How many jobs have finished, and how many were planned.
    train_size : int, float or None
        That of a point on a learning curve. None is all the rows.
    """

    model: str
    dataset: str
    finished_jobs: int
    jobs: int
    train_size: int | float | None = None


@dataclass
class ResultGroup:
    """The models that were scored on the same rows and folds."""

    name: str
    newest: Entry
    benchmark: BenchmarkRecord
    models: dict[str, EntryResults] = field(default_factory=dict)
    subsets: list[tuple[str, EntryResults]] = field(default_factory=list)
    """Models that were trained on a part of the rows, which are never ranked."""
    incomplete: list[Incomplete] = field(default_factory=list)

    @cached_property
    def tested(self) -> Labels:
        """Where in the dataset each test row is."""
        return np.concatenate([fold.test for fold in self.benchmark.folds])

    @cached_property
    def duplicates(self) -> Labels:
        """A number for each test row, which its duplicates share."""
        return np.array(self.benchmark.groups)[self.tested]

    @property
    def everyone(self) -> list[tuple[str, EntryResults]]:
        return [*self.models.items(), *self.subsets]
