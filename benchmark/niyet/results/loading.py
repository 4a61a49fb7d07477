"""Reads results folders into result groups."""

import logging
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from niyet.errors import InputError, require_choice, summarize
from niyet.results.arrays import SeedPredictions
from niyet.results.groups import Credit, EntryResults, Incomplete, ResultGroup
from niyet.results.migrations import without_wrong_costs
from niyet.results.predictions import read_predictions
from niyet.results.schema import Entry
from niyet.results.store import DAMAGE, Store
from niyet.threads import in_threads

logger = logging.getLogger(__name__)
_PRICED_TOKENS = 1e6


@dataclass(frozen=True, eq=False)
class ResultSource:
    store: Store
    credit: Credit | None = None


Sources = Store | Sequence[ResultSource]


def gather(
    sources: Sources,
    with_superseded: bool = False,
    benchmarks: Collection[str] | None = None,
    models: Collection[str] | None = None,
) -> tuple[list[ResultGroup], int]:
    """The result groups, and how many entries a later one with the same names has replaced.

    `benchmarks` and `models` keep the others' predictions from being read.
    """
    listed = [ResultSource(sources)] if isinstance(sources, Store) else sources
    entries = [(entry, source) for source in listed for entry in source.store.entries()]
    if not entries:
        place = f" in {listed[0].store.folder}" if listed else ""
        raise InputError(f"no results{place}; `niyet run` writes them")
    latest = {(e.model, e.dataset, e.protocol, e.train_size, s): (e, s) for e, s in entries}
    # A name with @ asks for an earlier entry.
    with_superseded |= any("@" in model for model in models or ())
    shown = entries if with_superseded else latest.values()
    together: dict[tuple[str, str], list[tuple[Entry, ResultSource]]] = defaultdict(list)
    for entry, source in sorted(shown, key=lambda pair: pair[0].requested_at, reverse=True):
        if benchmarks is None or entry.benchmark in benchmarks:
            together[entry.dataset, entry.benchmark].append((entry, source))
    groups: dict[str, ResultGroup] = {}
    names: set[str] = set()
    lost: dict[str, set[str]] = {}
    with_cv = {e.dataset for pairs in together.values() for e, _ in pairs if not e.split_mark}
    # One submission on other folds must not take a dataset's name from all the rest.
    for members in sorted(together.values(), key=lambda pairs: -len({s for _, s in pairs})):
        newest, source = members[0]
        if benchmark := source.store.benchmark(newest.benchmark):
            suffix = newest.split_mark if newest.dataset in with_cv else ""
            name = _unique(newest.dataset + suffix, newest.benchmark, groups)
            groups[name] = ResultGroup(name, newest, benchmark)
            named = _named(members)
            names.update(model for model, _, _ in named)
            _fill(groups[name], [one for one in named if models is None or one[0] in models])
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
    return [groups[name] for name in sorted(groups)], len(entries) - len(shown)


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
            _priced(read_predictions(seed, [job.predictions for job in folds], row_ids), entry)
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


def _priced(run: SeedPredictions, entry: Entry) -> SeedPredictions:
    """An LLM's prices are no part of a job's key, so those of its last run count."""
    if entry.family != "llm" or not (replies := run.replies):
        return run
    rates = entry.params.get("price") or {"input": np.nan, "output": np.nan}
    spent = replies.input_tokens * rates["input"] + replies.output_tokens * rates["output"]
    return replace(run, replies=replace(replies, price=spent / _PRICED_TOKENS))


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


def _fill(group: ResultGroup, members: Sequence[tuple[str, Entry, ResultSource]]) -> None:
    row_ids = pa.array(group.benchmark.row_ids).take(group.tested)
    read = in_threads(lambda m: read_entry(m[1], m[2].store, m[2].credit, row_ids), members)
    for (name, entry, _), found in zip(members, read, strict=True):
        if isinstance(found, Incomplete):
            counts = (found.finished_jobs, found.jobs)
            group.incomplete.append(Incomplete(name, group.name, *counts, entry.train_size))
        elif entry.train_size is None:
            group.models[name] = found
        else:
            group.subsets.append((name, found))
    runs = [(name, run) for name, loaded in group.everyone for run in loaded.runs]
    for name, run in runs:
        other, first = runs[0]
        if run.intents != first.intents or not np.array_equal(run.gold, first.gold):
            raise InputError(
                f"{name} and {other} have other gold labels for the same rows of {group.name}, "
                "so one of them was edited; for submissions, `niyet verify` says which"
            )


def _unique(name: str, content: str, taken: Collection[str]) -> str:
    """The newest keeps the plain name."""
    hashed = f"{name}@{content[:6]}"
    candidates = [name, hashed, *(f"{hashed}-{number + 2}" for number in range(len(taken)))]
    return next(candidate for candidate in candidates if candidate not in taken)
