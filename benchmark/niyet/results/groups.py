"""Gathers results folders' predictions into columns of models that can be compared."""

import logging
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa

from niyet.errors import InputError, require_choice, summarize
from niyet.results.arrays import SeedPredictions, read_predictions
from niyet.results.migrations import without_wrong_costs
from niyet.results.schema import BenchmarkRecord, Entry, JobRecord
from niyet.results.store import DAMAGE, Store
from niyet.scoring.bootstrap import Bootstrap, Estimate
from niyet.scoring.metrics import SPAN_F1, Labels
from niyet.threads import in_threads

logger = logging.getLogger(__name__)

Status = Literal["submitted", "reproduced", "self-reported"]


@dataclass(frozen=True)
class Credit:
    """What a submission says of itself. A user's own runs have none."""

    status: Status | None = None
    author: str | None = None
    pretraining: str | None = None


@dataclass(frozen=True, eq=False)
class ResultSource:
    store: Store
    credit: Credit = Credit()


Sources = Store | Sequence[ResultSource]


@dataclass(frozen=True)
class EntryResults:
    """A complete entry."""

    entry: Entry
    jobs: list[JobRecord]
    runs: list[SeedPredictions]
    credit: Credit

    @cached_property
    def typical(self) -> SeedPredictions:
        """The seed of median accuracy. What is told row by row is told of it."""
        return sorted(self.runs, key=lambda run: run.correct.sum())[(len(self.runs) - 1) // 2]


@dataclass(frozen=True)
class Incomplete:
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
        """Where in the dataset each answered row is."""
        return np.concatenate([fold.test for fold in self.benchmark.folds])

    @cached_property
    def groups(self) -> Labels:
        return np.array(self.benchmark.groups)[self.tested]

    @property
    def fold_ends(self) -> Labels:
        return np.cumsum([len(fold.test) for fold in self.benchmark.folds])

    @property
    def everyone(self) -> list[tuple[str, EntryResults]]:
        return [*self.models.items(), *self.subsets]

    def estimates(self, answers: EntryResults) -> dict[str, Estimate]:
        """On resamples that the whole column shares, so that differences are paired."""
        found = self._bootstrap.scores(np.stack([run.predicted for run in answers.runs]))
        spans = [run.spans for run in answers.runs if run.spans is not None]
        if len(spans) == len(answers.runs):
            found[SPAN_F1] = self._bootstrap.share(np.stack(spans))
        return found

    @cached_property
    def _bootstrap(self) -> Bootstrap:
        gold = self.everyone[0][1].runs[0].gold
        return Bootstrap(gold, self.groups, seed=int(self.newest.benchmark[:8], 16))


def gather(
    sources: Sources,
    with_superseded: bool = False,
    benchmarks: Collection[str] | None = None,
    models: Collection[str] | None = None,
) -> tuple[list[ResultGroup], int]:
    """The columns, and how many entries a later one with the same names has replaced.

    `benchmarks` and `models` keep the others' predictions from being read.
    """
    listed = [ResultSource(sources)] if isinstance(sources, Store) else sources
    entries = [(entry, source) for source in listed for entry in source.store.entries()]
    if not entries:
        place = f" in {listed[0].store.folder}" if listed else ""
        raise InputError(f"no results{place}; `niyet run` writes them")
    latest = {(e.model, e.dataset, e.protocol, e.train_size, s): (e, s) for e, s in entries}
    shown = entries if with_superseded else latest.values()
    together: dict[tuple[str, str], list[tuple[Entry, ResultSource]]] = defaultdict(list)
    for entry, source in sorted(shown, key=lambda pair: pair[0].requested_at, reverse=True):
        if benchmarks is None or entry.benchmark in benchmarks:
            together[entry.dataset, entry.benchmark].append((entry, source))
    columns: dict[str, ResultGroup] = {}
    names: set[str] = set()
    lost: dict[str, set[str]] = {}
    cross_validated = {
        e.dataset for pairs in together.values() for e, _ in pairs if not e.split_mark
    }
    # One submission on other folds must not take a dataset's name from all the rest.
    for members in sorted(together.values(), key=lambda pairs: -len({s for _, s in pairs})):
        newest, source = members[0]
        if benchmark := source.store.benchmark(newest.benchmark):
            mark = newest.split_mark if newest.dataset in cross_validated else ""
            name = _unique(newest.dataset + mark, newest.benchmark, columns)
            columns[name] = ResultGroup(name, newest, benchmark)
            named = _named(members)
            names.update(model for model, _, _ in named)
            _fill(columns[name], [one for one in named if models is None or one[0] in models])
        else:
            path = source.store.benchmark_path(newest.benchmark)
            problem = f"{path} is {'damaged' if path.exists() else 'missing'}"
            lost[f"{problem}; running its suite again rebuilds it"] = {e.model for e, _ in members}
    for problem, held in lost.items():
        if held.intersection(models or ()) - names:
            raise InputError(problem)
        logger.warning("%s", problem)
    for model in models or ():
        require_choice("model", model, names)
    return [columns[name] for name in sorted(columns)], len(entries) - len(shown)


def read_entry(
    entry: Entry, store: Store, credit: Credit | None = None, row_ids: pa.Array | None = None
) -> EntryResults | Incomplete:
    results = [[store.job(key) for key in keys] for keys in entry.jobs.values()]
    finished = [[result for result in folds if result] for folds in results]
    count, planned = sum(map(len, finished)), sum(map(len, results))
    if count < planned:
        return Incomplete(entry.model, entry.dataset, count, planned)
    try:
        runs = [
            read_predictions(seed, [result.predictions for result in folds], row_ids)
            for seed, folds in zip(entry.jobs, finished, strict=True)
        ]
    except DAMAGE as error:
        logger.warning("%s on %s is damaged (%s)", entry.model, entry.dataset, summarize(error))
        return Incomplete(entry.model, entry.dataset, 0, planned)
    records = [
        without_wrong_costs(result.record, result.predictions, entry)
        for folds in finished
        for result in folds
    ]
    return EntryResults(entry, records, runs, credit or Credit())


def _named(
    newest_first: Sequence[tuple[Entry, ResultSource]],
) -> list[tuple[str, Entry, ResultSource]]:
    """A model trained on a part of the rows goes by the name that it has on all of them."""
    named: list[tuple[str, Entry, ResultSource]] = []
    names: dict[tuple[str, str], str] = {}
    for entry, source in sorted(newest_first, key=lambda pair: pair[0].train_size is not None):
        model = (entry.model, entry.identity)
        name = _unique(*model, {name for name, _, _ in named})
        known = names.setdefault(model, name)
        named.append((name if entry.train_size is None else known, entry, source))
    return named


def _fill(column: ResultGroup, members: Sequence[tuple[str, Entry, ResultSource]]) -> None:
    row_ids = pa.array(column.benchmark.row_ids).take(column.tested)
    read = in_threads(lambda m: read_entry(m[1], m[2].store, m[2].credit, row_ids), members)
    for (name, entry, _), found in zip(members, read, strict=True):
        if isinstance(found, Incomplete):
            counts = (found.finished_jobs, found.jobs)
            column.incomplete.append(Incomplete(name, column.name, *counts, entry.train_size))
        elif entry.train_size is None:
            column.models[name] = found
        else:
            column.subsets.append((name, found))
    runs = [(name, run) for name, answers in column.everyone for run in answers.runs]
    for name, run in runs:
        other, first = runs[0]
        if run.intents != first.intents or not np.array_equal(run.gold, first.gold):
            raise InputError(
                f"{name} and {other} have other gold labels for the same rows of {column.name}, "
                "so one of them was edited; for submissions, `niyet verify` says which"
            )


def _unique(name: str, content: str, taken: Collection[str]) -> str:
    """The newest keeps the plain name."""
    marked = f"{name}@{content[:6]}"
    candidates = [name, marked, *(f"{marked}-{number + 2}" for number in range(len(taken)))]
    return next(candidate for candidate in candidates if candidate not in taken)
