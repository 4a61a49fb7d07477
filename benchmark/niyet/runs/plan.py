"""Checks a whole suite and lays out its jobs, before any training starts."""

import dataclasses
import itertools
import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from niyet.data.loading import load_dataset, storable
from niyet.data.perturbations import PERTURBATIONS
from niyet.errors import InputError, UnavailableError, error_context, require_choice
from niyet.models.hardware import HERE, Machine, resolve_device
from niyet.models.identity import fetch, pin, under_one_limit
from niyet.models.search_space import SearchChoice
from niyet.models.spec import MODELS_FOLDER, ModelSpec, Overrides, read_model
from niyet.results.schema import CONTRAST, TYPED
from niyet.results.store import Store
from niyet.runs.jobs import Benchmark, Job, benchmark_for
from niyet.runs.search import plan_trials
from niyet.runs.suite import ModelChoice, Origin, Suite
from niyet.threads import in_threads

logger = logging.getLogger(__name__)


class Shard(NamedTuple):
    """A part of a suite's jobs, for one task of an array job."""

    number: int = 1
    of: int = 1

    @classmethod
    def parse(cls, text: str | None) -> Self:
        if text is None:
            return cls()
        found = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
        if not (found and 1 <= int(found[1]) <= int(found[2])):
            raise InputError(f"--shard: expected I/N with I from 1 to N, such as 2/8, not '{text}'")
        return cls(int(found[1]), int(found[2]))

    def holds(self, position: int) -> bool:
        return position % self.of == self.number - 1


WHOLE = Shard()


@dataclass(frozen=True)
class Skipped:
    """A model or a dataset that can't be had."""

    name: str
    reason: str
    optional: bool


@dataclass
class Plan:
    whole: list[Job] = field(default_factory=list)
    """With the other shards' jobs."""
    jobs: list[Job] = field(default_factory=list)
    searches: dict[Job, list[Job]] = field(default_factory=dict)
    """The trials of each unfinished job that searches. They stay in that job's shard."""
    finished: set[str] = field(default_factory=set)
    skipped: list[Skipped] = field(default_factory=list)

    @property
    def trials(self) -> list[Job]:
        return [trial for trials in self.searches.values() for trial in trials]

    @property
    def pending(self) -> list[Job]:
        """Two names for the same model or data share their jobs."""
        unique: dict[str, Job] = {}
        for job in [*self.trials, *self.jobs]:
            if job.key not in self.finished:
                unique.setdefault(job.key, job)
        return list(unique.values())


def make_plan(
    suite: Suite,
    store: Store | None,
    device: str,
    download_weights: bool,
    machine: Machine = HERE,
    shard: Shard = WHOLE,
    expect: Callable[[Job], None] = lambda _: None,
) -> Plan:
    """`expect` hears of each model's first pending job, before its checkpoint is tried."""
    if device != "auto":
        resolve_device(device, machine)
    specs = [_read(choice, origin, suite) for choice, origin in suite.models]
    _refuse_repeats("model", [spec.name for spec in specs], [origin for _, origin in suite.models])
    specs = under_one_limit(specs)
    if (suite.settings.search or suite.settings.trials) and not any(s.search for s in specs):
        logger.warning("%s: no encoder here has a search, so nothing is searched", suite.file)
    plan = Plan()
    benchmarks = _benchmarks(suite, plan)
    seeds = list(dict.fromkeys(suite.settings.seeds))
    sizes, perturbations = [None, *suite.settings.train_sizes], tuple(suite.settings.retype)
    is_named = CONTRAST in perturbations and not set(perturbations).issuperset(PERTURBATIONS)
    if is_named and not any(one.dataset.contrast_pairs for one in benchmarks.values()):
        logger.warning("no dataset here has contrast pairs, which a card gives as contrast_pairs")
    # A job's place in the suite, so that no shard's part depends on what another had to skip.
    everything = itertools.product(range(len(specs)), range(len(suite.datasets)), sizes, seeds)
    places = {place: number for number, place in enumerate(everything)}
    for number, (spec, (choice, origin)) in enumerate(zip(specs, suite.models, strict=True)):
        with (
            _skipping(plan, spec.name, choice.optional),
            error_context(origin.file, origin.key, spec.name),
        ):
            pinned = pin(spec, device, machine)
            placed = {
                Job(pinned, benchmark, fold, seed, size, () if size else perturbations): (
                    places[number, dataset, size, seed] * _stride(benchmark, suite) + fold
                )
                for dataset, benchmark in benchmarks.items()
                for size, seed in itertools.product(sizes, seeds)
                for fold in range(len(benchmark.partition.folds))
            }
            ours = [job for job, place in placed.items() if shard.holds(place)]
            jobs, finished = _check_store(store, ours) if store else (ours, set())
            pending = [job for job in jobs if job.key not in finished]
            searches = plan_trials(pending)
            if download_weights and pending:
                expect(pending[0])
                fetch(pinned)
            plan.whole += placed
            plan.jobs += jobs
            plan.searches |= searches
            plan.finished |= finished
    if store:
        plan.finished |= _check_store(store, plan.trials)[1]
    return plan


def plan_with_baseline(
    plan_for: Callable[[Suite], Plan], suite: Suite, reference: str, store: Store
) -> tuple[Plan, str]:
    """The plan, with the baseline added if it has no results, and the baseline's name."""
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


def _stride(benchmark: Benchmark, suite: Suite) -> int:
    return suite.settings.folds if benchmark.settings["split"] == "cv" else 1


def _check_store(store: Store, jobs: list[Job]) -> tuple[list[Job], set[str]]:
    """The jobs, and the keys of the finished ones. One that is redone keeps the sets it had."""

    def sets_held(key: str) -> dict[str, str] | None:
        result = store.job(key)
        return result.record.extra_sets if result else None

    updated, finished, lacking = [], set(), set()
    for job, held in zip(jobs, in_threads(sets_held, [job.key for job in jobs]), strict=True):
        if held is not None:
            if job.extra_sets.items() <= held.items():
                finished.add(job.key)
            else:
                lacking.add(job.key)
                asked = {*job.perturbations, *(name.removeprefix(TYPED) for name in held)}
                kept = (name for name in (*PERTURBATIONS, CONTRAST) if name in asked)
                job = dataclasses.replace(job, perturbations=tuple(kept))
        updated.append(job)
    if lacking:
        logger.info(
            "%s: %d finished jobs lack predictions for the perturbed or out-of-scope rows, and "
            "need training again, since fitted models aren't kept",
            *(jobs[0].model.name, len(lacking)),
        )
    return updated, finished - lacking


def _read(choice: ModelChoice, origin: Origin, suite: Suite) -> ModelSpec:
    overrides = Overrides(choice.params, origin.file, f"{origin.key}.params")
    searches = [
        SearchChoice(suite.settings, suite.file, encoders_only=True),
        SearchChoice(choice, origin.file, f"{origin.key}."),
    ]
    with error_context(origin.file, origin.key):
        return read_model(choice.model, origin.folder, overrides, searches, choice.name)


def _benchmarks(suite: Suite, plan: Plan) -> dict[int, Benchmark]:
    """By their places in the suite."""
    benchmarks, origins = {}, []
    for number, (choice, origin) in enumerate(suite.datasets):
        name = choice.name or choice.dataset
        with _skipping(plan, name, choice.optional), error_context(origin.file, origin.key):
            dataset = load_dataset(choice.dataset, origin.folder, choice)
            dataset = dataclasses.replace(dataset, name=choice.name or dataset.name)
            chosen = choice.model_dump(exclude={"name", "optional"}, exclude_defaults=True)
            chosen["dataset"] = storable(chosen["dataset"])
            benchmarks[number] = benchmark_for(dataset, dict(suite.settings), chosen)
            origins.append(origin)
    _refuse_repeats("dataset", [b.dataset.name for b in benchmarks.values()], origins)
    return benchmarks


def _refuse_repeats(kind: str, names: list[str], origins: list[Origin]) -> None:
    seen = set()
    for name, origin in zip(names, origins, strict=True):
        if name in seen:
            with error_context(origin.file, origin.key):
                raise InputError(f"two {kind}s are named '{name}'; in a suite, give one a 'name'")
        seen.add(name)


@contextmanager
def _skipping(plan: Plan, name: str, optional: bool) -> Iterator[None]:
    try:
        yield
    except UnavailableError as error:
        logger.warning("skipping %s: %s", name, error)
        plan.skipped.append(Skipped(name, str(error), optional))
