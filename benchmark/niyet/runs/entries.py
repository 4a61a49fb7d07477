"""Writes down what a run is about to do, so that a missing fold is known to be missing."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime

from niyet.models.search_space import as_written
from niyet.results.schema import BenchmarkRecord, Entry, FoldRecord
from niyet.results.store import Store
from niyet.runs.jobs import Benchmark, Job
from niyet.runs.train_sizes import TrainSize


def register(jobs: Sequence[Job], store: Store) -> list[Entry]:
    for benchmark in {job.benchmark for job in jobs}:
        store.save_benchmark(benchmark.id, describe(benchmark))
    together: dict[tuple[str, Benchmark, TrainSize | None], list[Job]] = defaultdict(list)
    for job in jobs:
        together[job.model.name, job.benchmark, job.train_size].append(job)
    entries = [_with_earlier_seeds(_entry(group), store) for group in together.values()]
    for entry in entries:
        store.save_entry(entry)
    return entries


def _entry(jobs: list[Job]) -> Entry:
    model, benchmark = jobs[0].model, jobs[0].benchmark
    keys: dict[int, list[str]] = defaultdict(list)
    for job in jobs:
        keys[job.seed].append(job.key)
    return Entry(
        model=model.name,
        family=model.family,
        params=dict(model.params),
        search=as_written(model.search.space) if model.search else None,
        trials=len(model.search.models) if model.search else None,
        identity=model.identity,
        dataset=benchmark.dataset.name,
        model_written=benchmark.dataset.model_written,
        language=benchmark.dataset.language,
        drawn_from=benchmark.dataset.drawn_from,
        protocol=benchmark.partition.protocol,
        **benchmark.settings,
        benchmark=benchmark.id,
        jobs=keys,
        data=benchmark.choice,
        train_size=jobs[0].train_size,
        requested_at=datetime.now(UTC).isoformat(timespec="microseconds"),
    )


def _with_earlier_seeds(entry: Entry, store: Store) -> Entry:
    """Seeds add up over runs, but one that an earlier run left unfinished is dropped."""
    earlier = store.earlier(entry)
    if earlier is None:
        return entry
    kept = {
        seed: keys
        for seed, keys in earlier.jobs.items()
        if seed not in entry.jobs and all(map(store.is_finished, keys))
    }
    jobs = dict(sorted((kept | entry.jobs).items()))
    return entry.model_copy(update={"jobs": jobs, "extra_metrics": earlier.extra_metrics})


def describe(benchmark: Benchmark) -> BenchmarkRecord:
    dataset, partition = benchmark.dataset, benchmark.partition
    everything = set(range(len(dataset)))
    return BenchmarkRecord(
        fingerprint=dataset.fingerprint,
        row_ids=[row.id for row in dataset.rows],
        groups=list(partition.groups),
        folds=[
            FoldRecord(
                test=list(fold.test),
                dev=list(fold.dev),
                unused=sorted(everything.difference(fold.train, fold.test, fold.dev)),
            )
            for fold in partition.folds
        ],
        unscored_intents=list(partition.unscored_intents),
        leaked_rows=partition.leaked_rows,
    )
