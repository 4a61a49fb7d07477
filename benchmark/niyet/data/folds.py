"""Which rows each job trains on and which it is scored on."""

import functools
import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from niyet.data.dataset import Dataset, Example
from niyet.data.duplicates import Duplicates
from niyet.errors import InputError, first_few
from niyet.files import digest

logger = logging.getLogger(__name__)

_INNER_FOLDS = (5, 4, 3, 2)
_EXACT = ContextVar("exact", default=False)


@dataclass(frozen=True)
class Fold:
    """Positions in the dataset's rows."""

    train: tuple[int, ...]
    test: tuple[int, ...]
    dev: tuple[int, ...] = ()


@dataclass(frozen=True)
class Partition:
    protocol: str
    folds: tuple[Fold, ...]
    groups: tuple[int, ...]
    """For each row, a number that it shares with its duplicates and near copies."""
    unscored_intents: tuple[str, ...]
    leaked_rows: int
    """Test rows that share a group with a row that is trained on. It is a lower bound, since
    the groups of published folds are of exact copies."""


def duplicates_in(dataset: Dataset, rows: Sequence[Example] = ()) -> Duplicates:
    """A built-in dataset's folds and intervals are published, so they stay on exact duplicates."""
    exact = _EXACT.get() or dataset.fingerprint in _published_fingerprints()
    return (Duplicates.exact if exact else Duplicates.of)(rows or dataset.rows)


@contextmanager
def exact_duplicates(wanted: bool = True) -> Iterator[None]:
    """Gives any dataset the folds that releases without near copies stored results on."""
    token = _EXACT.set(wanted)
    try:
        yield
    finally:
        _EXACT.reset(token)


def stratify(
    examples: Sequence[Example], count: int, seed: int, duplicates: Duplicates | None = None
) -> list[int | None]:
    """A fold for each example. Duplicates share one; None marks an intent too small to spread.

    Hashes stand in for a random generator, so that neither the order of the rows nor a
    library's version moves a row.
    """
    duplicates = duplicates or Duplicates.of(examples)
    keys, rare = duplicates.groups, _rare_intents(examples, duplicates, count)
    groups: dict[str, list[str]] = defaultdict(list)
    for key, example in zip(keys, examples, strict=True):
        if example.intent not in rare:
            groups[key].append(example.intent)

    def hardest_first(key: str) -> tuple[int, str, int, str]:
        intents = groups[key]
        return -len(set(intents)), min(intents), -len(intents), digest([seed, key])

    held: list[Counter[str]] = [Counter() for _ in range(count)]
    sizes = [0] * count
    fold_of: dict[str, int] = {}
    for key in sorted(groups, key=hardest_first):
        intents = groups[key]
        crowding = [sum(fold[intent] for intent in set(intents)) for fold in held]
        _, _, emptiest = min(zip(crowding, sizes, range(count), strict=True))
        held[emptiest].update(intents)
        sizes[emptiest] += len(intents)
        fold_of[key] = emptiest
    return [fold_of.get(key) for key in keys]


def held_out_folds(
    examples: Sequence[Example],
    seed: int,
    most_rows: int | None = None,
    duplicates: Duplicates | None = None,
) -> list[NDArray[np.bool_]]:
    """Masks of training rows to validate on: five folds, or fewer where most intents are small.

    With `most_rows`, they stop at the group of duplicates that makes so many rows in all. There
    are none unless two intents have two distinct texts each.
    """
    duplicates = duplicates or Duplicates.of(examples)
    intents = len({example.intent for example in examples})
    for count in _INNER_FOLDS:
        spread = intents - len(_rare_intents(examples, duplicates, count))
        if spread >= max(2, intents / 2 if count > min(_INNER_FOLDS) else 0):
            break
    else:
        return []
    assigned = stratify(examples, count, seed, duplicates)
    groups = defaultdict(list)
    for position, (fold, key) in enumerate(zip(assigned, duplicates.groups, strict=True)):
        if fold is not None:
            groups[fold, digest(["held", seed, key])].append(position)
    masks, left = np.zeros((count, len(examples)), dtype=bool), most_rows or len(examples)
    for (fold, _), positions in sorted(groups.items()):
        masks[fold, positions] = left > 0
        left -= len(positions)
    return [mask for mask in masks if mask.any()]


def cross_validation(dataset: Dataset, count: int, seed: int) -> Partition:
    rows, duplicates = dataset.rows, duplicates_in(dataset)
    given = sorted({row.fold for row in rows if row.fold}, key=lambda name: (len(name), name))
    if given:
        count = len(given)
        if count < 2 or not all(row.fold for row in rows):
            raise InputError(
                f"{dataset.name}: the 'fold' column needs a value in every row, "
                "and at least two different ones"
            )
    rare = _rare_intents(rows, duplicates, count)
    if len(dataset.intents) - len(rare) < 2:
        raise InputError(
            f"{dataset.name}: {count} folds need at least two intents "
            f"with {count} or more distinct texts each"
        )
    if given:
        protocol = f"{count} given folds"
        number = {name: position for position, name in enumerate(given)}
        assigned = [None if row.intent in rare else number[str(row.fold)] for row in rows]
    else:
        protocol = f"{count}-fold cv" + (f", fold seed {seed}" if seed else "")
        assigned = stratify(rows, count, seed, duplicates)
    folds = tuple(
        Fold(
            train=tuple(i for i, fold in enumerate(assigned) if fold != held_out),
            test=tuple(
                i
                for i, fold in enumerate(assigned)
                if fold == held_out and rows[i].intent not in rare
            ),
        )
        for held_out in range(count)
    )
    if not all(fold.test for fold in folds):
        advice = "" if given else ", since near copies share one; use fewer, or vary the wording"
        raise InputError(f"{dataset.name}: one of the {count} folds has no row to score{advice}")
    if rare:
        logger.warning(
            "%s: intents with fewer than %d distinct texts are trained on, but not scored: %s",
            *(dataset.name, count, first_few(sorted(rare))),
        )
    if split := sorted(set(duplicates.split_intents) - rare):
        logger.warning(
            "%s: these intents will score too high, as their texts are mostly near copies of one "
            "another; vary the wording: %s",
            *(dataset.name, first_few(split)),
        )
    return _partition(dataset, duplicates, protocol, folds, rare)


def official_split(dataset: Dataset) -> Partition:
    parts = {
        name: tuple(i for i, row in enumerate(dataset.rows) if row.split == name)
        for name in ("train", "dev", "test")
    }
    for needed in ("train", "test"):
        if not parts[needed]:
            present = " and ".join(name for name, positions in parts.items() if positions)
            reason = f"it has only {present} rows" if present else "it has no 'split' column"
            raise InputError(
                f"{dataset.name} has no {needed} part ({reason}), "
                "so --split official can't be used; use --split cv"
            )
    unplaced = len(dataset) - sum(map(len, parts.values()))
    if unplaced:
        raise InputError(f"{dataset.name}: {unplaced} rows have no value in the 'split' column")
    trained = {dataset.rows[i].intent for i in parts["train"]}
    if len(trained) < 2:
        raise InputError(f"{dataset.name}: the train part needs at least two intents")
    tested = [dataset.rows[i].intent for i in parts["test"]]
    if unseen := [intent for intent in tested if intent not in trained]:
        logger.warning(
            "%s: %d of %d test rows have an intent that the train part lacks, so no model can get "
            "them right: %s. If a label means that no intent fits, name it with "
            "--out-of-scope-label",
            *(dataset.name, len(unseen), len(tested), first_few(sorted(set(unseen)))),
        )
    return _partition(dataset, duplicates_in(dataset), "official split", (Fold(**parts),), set())


def everything(dataset: Dataset) -> Partition:
    """For a model that is to be shipped: it trains on every row, and is scored on none."""
    if len(dataset.intents) < 2:
        raise InputError(f"{dataset.name}: a classifier needs at least two intents")
    fold = Fold(tuple(range(len(dataset))), ())
    return _partition(dataset, duplicates_in(dataset), "all rows", (fold,), set())


@functools.cache
def _published_fingerprints() -> set[str | None]:
    # Here, since a model that holds rows out needs none of the file readers.
    from niyet.data.card import builtin_cards, read_card

    return {read_card(path).fingerprint for path in builtin_cards().values()}


def _rare_intents(examples: Sequence[Example], duplicates: Duplicates, count: int) -> set[str]:
    sizes = duplicates.texts_per_intent(examples)
    return {intent for intent, size in sizes.items() if size < count}


def _partition(
    dataset: Dataset, duplicates: Duplicates, protocol: str, folds: tuple[Fold, ...], rare: set[str]
) -> Partition:
    groups = tuple(duplicates.numbers())
    leaked = 0
    for fold in folds:
        trained = {groups[i] for i in fold.train}
        leaked += sum(groups[i] in trained for i in fold.test)
    if leaked:
        logger.warning(
            "%s: at least %d of %d test rows have a copy or near copy in training, so the scores "
            "are too high (%s)",
            *(dataset.name, leaked, sum(len(fold.test) for fold in folds), protocol),
        )
    return Partition(protocol, folds, groups, tuple(sorted(rare)), leaked)
