"""Which rows choose a model and train it, and which are kept from both."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from niyet.data.dataset import Dataset
from niyet.data.folds import Fold, everything
from niyet.errors import InputError
from niyet.results.arrays import Labels
from niyet.runs.jobs import Benchmark, benchmark_for
from niyet.runs.suite import SuiteFile
from niyet.runs.train_sizes import subsample


@dataclass(frozen=True)
class Splits:
    training: Benchmark
    """All the rows that the saved model learns from."""
    folds: Benchmark | None
    """Over those rows, as positions in the whole dataset. None if they are too few."""
    test: Dataset
    """The dataset's own test part, if any."""
    unused_rows: int
    """Those that there is no time for."""

    @property
    def growth(self) -> float:
        """The rows of the final fit, as a multiple of a fold's."""
        rows = len(self.training.dataset)
        return rows / len(self.folds.partition.folds[0].train) if self.folds else 1

    @property
    def tested_groups(self) -> Labels:
        """For each cross-validated row, a number that its duplicates share."""
        assert self.folds
        partition = self.folds.partition
        return np.array([partition.groups[i] for fold in partition.folds for i in fold.test])

    def sample(self, rows: int) -> Benchmark:
        """A part of the first fold, with about that many training rows."""
        assert self.folds
        dataset, partition = self.folds.dataset, self.folds.partition
        first = partition.folds[0]
        fraction = rows / len(first.train)
        small = Fold(
            *(subsample(dataset.rows, part, fraction) for part in (first.train, first.test))
        )
        return Benchmark(dataset, replace(partition, folds=(small,)))


def split(dataset: Dataset, choice: dict[str, Any] | None, fraction: float = 1) -> Splits:
    whole = everything(dataset)
    # A few-shot set's dev part would be many more rows than its name says.
    held_out: tuple[str, ...] = ("test", "dev") if dataset.shots else ("test",)
    kept = [i for i, row in enumerate(dataset.rows) if row.split not in held_out]
    if len({dataset.rows[i].intent for i in kept}) < 2:  # a test part alone is the user's data
        kept, held_out = list(range(len(dataset))), ()
    usable = len(kept)
    if fraction < 1:
        kept = list(subsample(dataset.rows, kept, fraction))
    training = replace(dataset, rows=tuple(dataset.rows[i] for i in kept), shots=None)
    test = tuple(row for row in dataset.rows if held_out and row.split == "test")
    folds = _cross_validation(training, choice)
    if folds and len(kept) < len(dataset):
        # In the whole dataset, so that `niyet errors` finds the texts in the user's file.
        moved = tuple(
            Fold(tuple(kept[i] for i in fold.train), tuple(kept[i] for i in fold.test))
            for fold in folds.partition.folds
        )
        protocol = f"{folds.partition.protocol} on {len(kept):,} of {len(dataset):,} rows"
        partition = replace(folds.partition, protocol=protocol, folds=moved, groups=whole.groups)
        folds = Benchmark(dataset, partition, choice)
    final = Benchmark(training, whole if len(kept) == len(dataset) else everything(training))
    return Splits(final, folds, replace(dataset, rows=test), usable - len(kept))


def first_folds(benchmark: Benchmark, count: int) -> Benchmark:
    """Its jobs have the same keys as the whole benchmark's."""
    whole = benchmark.partition
    if count == len(whole.folds):
        return benchmark
    protocol = f"{whole.protocol}, cut to {count}"
    partition = replace(whole, protocol=protocol, folds=whole.folds[:count])
    return Benchmark(benchmark.dataset, partition, benchmark.choice)


def _cross_validation(dataset: Dataset, choice: dict[str, Any] | None) -> Benchmark | None:
    """A default run's folds, so that the two share their jobs, or else two folds."""
    for settings in (SuiteFile(), SuiteFile(folds=2)):
        try:
            return benchmark_for(dataset, dict(settings), choice)
        except InputError:
            if any(row.fold for row in dataset.rows):
                raise
    return None
