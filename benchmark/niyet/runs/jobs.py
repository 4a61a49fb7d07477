"""The job, (model, dataset, fold, seed), and the key that identifies its result."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from niyet.data.contrast import scored_pairs
from niyet.data.dataset import Dataset
from niyet.data.duplicates import Duplicates
from niyet.data.folds import Fold, Partition, cross_validation, official_split
from niyet.data.out_of_scope import scored_texts
from niyet.data.perturbations import VERSION as PERTURBATIONS_VERSION
from niyet.files import digest
from niyet.models.families import NeighbourParameters
from niyet.models.registry import builtin_family
from niyet.models.spec import ModelSpec
from niyet.results.schema import CONTRAST, OUT_OF_SCOPE, TYPED, SearchRecord
from niyet.runs.train_sizes import TrainSize, describe_size, subsample

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Benchmark:
    """A dataset with its folds. Scores are comparable within one, and never across two."""

    dataset: Dataset
    partition: Partition
    choice: dict[str, Any] | None = None
    """How the suite named and read the data. No part of any key."""
    settings: Mapping[str, Any] = field(default_factory=lambda: {"split": None})
    """The `split`, `folds` and `fold_seed` that give these folds."""
    _smaller: dict[tuple[int, TrainSize], Fold] = field(default_factory=dict, repr=False)

    @cached_property
    def fold_digests(self) -> list[str]:
        data = self.dataset
        extras: list[Mapping[str, Sequence[Any]]] = [data.synonyms, data.regexes, data.lookups]
        # These count only where there are any, which keeps the keys of results stored without them.
        extras += [{kind: list(values.items())} for kind, values in data.entity_values.items()]
        if unannotated := [i for i, row in enumerate(data.rows) if not row.annotated]:
            extras.append({"unannotated": unannotated})
        content = digest([data.fingerprint, *({k: list(v) for k, v in e.items()} for e in extras)])
        return [digest([content, fold.train, fold.dev, fold.test]) for fold in self.partition.folds]

    @cached_property
    def id(self) -> str:
        return digest(self.fold_digests)

    @cached_property
    def near_copy_groups(self) -> Sequence[str]:
        """Unlike the partition's, these hold near copies for a built-in dataset too."""
        return Duplicates.of(self.dataset.rows).groups

    @cached_property
    def out_of_scope(self) -> tuple[str, ...]:
        return scored_texts(self.dataset, self.settings["split"])

    @cached_property
    def out_of_scope_digest(self) -> str:
        return digest(self.out_of_scope)

    @cached_property
    def contrast(self) -> list[tuple[str, str | None]]:
        """Each contrast pair's text and then its edit, with their intents."""
        pairs = scored_pairs(self.dataset)
        return [one for p in pairs for one in ((p.text, p.intent), (p.contrast, p.contrast_intent))]

    def fold(self, number: int, size: TrainSize | None) -> Fold:
        whole = self.partition.folds[number]
        if size is not None and (number, size) not in self._smaller:
            # Without the dev rows, which would be more data than the size says.
            train = subsample(self.dataset.rows, whole.train, size)
            self._smaller[number, size] = Fold(train, whole.test)
        return whole if size is None else self._smaller[number, size]


def benchmark_for(
    dataset: Dataset, settings: Mapping[str, Any], choice: dict[str, Any] | None = None
) -> Benchmark:
    """In the folds that a suite's `split`, `folds` and `fold_seed` give."""
    if dataset.shots and settings["split"] != "official":
        logger.warning(
            "%s: using its official split, since cross-validation would train on more than %d "
            "rows an intent",
            *(dataset.name, dataset.shots),
        )
    if dataset.shots or settings["split"] == "official":
        return Benchmark(dataset, official_split(dataset), choice, {"split": "official"})
    partition = cross_validation(dataset, settings["folds"], settings["fold_seed"])
    used = {"split": "cv", "folds": len(partition.folds), "fold_seed": settings["fold_seed"]}
    return Benchmark(dataset, partition, choice, used)


@dataclass(frozen=True, eq=False)
class Job:
    model: ModelSpec
    benchmark: Benchmark
    fold: int
    seed: int
    train_size: TrainSize | None = None
    perturbations: tuple[str, ...] = ()
    """As `retype` names them. They change no test prediction, so aren't in the key."""
    trial: int | None = None
    """Its number in a search, from 1. The benchmark's test rows are then validation rows."""
    search: SearchRecord | None = None
    """Of a refit: the search that chose its parameters."""

    @cached_property
    def key(self) -> str:
        parts: list[object] = [
            self.model.identity,
            self.benchmark.fold_digests[self.fold],
            self.seed,
        ]
        family, described = builtin_family(self.model.family), self.benchmark.dataset
        if family and family.remote:
            parts.append([described.intent_descriptions.get(name) for name in described.intents])
        if self.copies:
            parts.append({"left out": sorted(self.copies)})
        whole = self.rows == self.benchmark.partition.folds[self.fold]
        return digest(parts if whole else [*parts, self.rows.train])

    @property
    def rows(self) -> Fold:
        # A trial's benchmark was made from the rows that its size leaves.
        return self.benchmark.fold(self.fold, None if self.trial else self.train_size)

    @cached_property
    def copies(self) -> frozenset[int]:
        """Training rows that would give a test row's answer away to a model that looks rows up.

        An official split may have some, and so may the published folds of a built-in dataset.
        """
        family = builtin_family(self.model.family)
        if not (family and issubclass(family.parameters, NeighbourParameters) and self.rows.test):
            return frozenset()
        groups = self.benchmark.near_copy_groups
        tested = {groups[i] for i in self.rows.test}
        return frozenset(i for i in self.rows.train if groups[i] in tested)

    @property
    def training_rows(self) -> int:
        return len(self.rows.train)

    @property
    def extra_sets(self) -> dict[str, str]:
        """The prediction sets beside `test`, each with a stamp that changes with its texts."""
        sets = {TYPED + name: PERTURBATIONS_VERSION for name in self.styles}
        if self.benchmark.out_of_scope:
            sets[OUT_OF_SCOPE] = self.benchmark.out_of_scope_digest
        if self.contrast_texts:
            sets[CONTRAST] = digest(self.benchmark.contrast)
        return sets

    @property
    def styles(self) -> list[str]:
        """The perturbations that are applied to copies of the test rows."""
        return [name for name in self.perturbations if name != CONTRAST]

    @property
    def contrast_texts(self) -> list[str]:
        asked = CONTRAST in self.perturbations
        return [text for text, _ in self.benchmark.contrast] if asked else []

    @property
    def details(self) -> dict[str, Any]:
        """All but the model and the benchmark, which travel to a worker by other ways."""
        return {part.name: getattr(self, part.name) for part in fields(self)[2:]}

    def __str__(self) -> str:
        folds = len(self.benchmark.partition.folds)
        fold = f" fold {self.fold + 1}/{folds}" if folds > 1 else ""
        size = f" ({describe_size(self.train_size)})" if self.train_size else ""
        seed = f" seed {self.seed}" + (f" trial {self.trial}" if self.trial else "")
        return f"{self.model.name} on {self.benchmark.dataset.name}{size}{fold}{seed}"
