"""Adds a results folder, or a leaderboard's submissions, to a results folder."""

from niyet.errors import InputError
from niyet.results.store import Store


def merge_into(target: Store, source: Store) -> int:
    """How many jobs were new. Where both have a job, the target's stays unless it holds less."""
    # A leaderboard holds a small results folder for each model and dataset.
    patterns = ("results/*/*/submission.json", "*/*/submission.json")
    inner = next(filter(None, (sorted(source.folder.glob(one)) for one in patterns)), [])
    stores = [source] if source.entries() else [Store(path.parent) for path in inner]
    if not stores:
        raise InputError(f"no results in {source.folder}")
    return sum(_merge(target, store) for store in stores)


def _merge(target: Store, source: Store) -> int:
    entries = source.entries()
    copied = 0
    for benchmark_id in {entry.benchmark for entry in entries}:
        if record := source.benchmark(benchmark_id):
            target.save_benchmark(benchmark_id, record)
    for entry in entries:
        for key in (key for keys in entry.jobs.values() for key in keys):
            ours, result = target.job(key), source.job(key)
            if result and (not ours or set(result.record.extra_sets) > set(ours.record.extra_sets)):
                target.save_job(result)
                copied += 1
        if earlier := target.earlier(entry):
            metrics = {
                name: entry.extra_metrics.get(name, {}) | earlier.extra_metrics.get(name, {})
                for name in entry.extra_metrics | earlier.extra_metrics
            }
            jobs = dict(sorted((entry.jobs | earlier.jobs).items()))
            # In a tie the target's stays: a submission of the same run has lost its paths.
            newest = max(earlier, entry, key=lambda one: one.requested_at)
            entry = newest.model_copy(update={"jobs": jobs, "extra_metrics": metrics})
        target.save_entry(entry)
    return copied
