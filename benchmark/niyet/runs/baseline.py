"""Finds a run's baseline among its models or its folder's results, or adds it to the run."""

from collections.abc import Callable
from dataclasses import replace

from niyet.errors import InputError, error_context, require_choice
from niyet.models.spec import MODELS_FOLDER, read_model
from niyet.results.store import Store
from niyet.runs.plan import Plan
from niyet.runs.suite import ModelChoice, Origin, Suite


def plan_with_baseline(
    plan_for: Callable[[Suite], Plan], suite: Suite, reference: str, store: Store
) -> tuple[Plan, str]:
    """The plan, and the baseline's name in the leaderboard."""
    plan = plan_for(suite)
    planned = {job.model.name for job in plan.whole} | {one.name for one in plan.skipped}
    benchmarks = {job.benchmark.id for job in plan.whole}
    stored: dict[str, set[str]] = {}
    for entry in store.entries():
        if entry.benchmark in benchmarks and entry.train_size is None:
            stored.setdefault(entry.model, set()).add(entry.benchmark)
    if reference in planned or stored.get(reference) == benchmarks:
        return plan, reference
    try:
        with error_context("--baseline"):
            name = read_model(reference).name
    except InputError:
        if reference in stored:  # on some of the datasets, and it can't be run on the rest
            return plan, reference
        if not any(mark in reference for mark in (":", ".yaml", ".yml")):
            builtin = (path.stem for path in MODELS_FOLDER.glob("*.yaml"))
            require_choice("baseline", reference, {*planned, *stored, *builtin})
        raise
    # Files in two folders may give one name, as new/config.yml and old/config.yml do.
    own_name = f"{name}-baseline" if name in planned else name
    added = (ModelChoice(model=reference, name=own_name), Origin())
    both = plan_for(replace(suite, models=[*suite.models, added]))
    identities = {job.model.name: job.model.identity for job in both.whole}
    if name in planned and identities.get(name) == identities.get(own_name):
        return plan, name
    return both, own_name
