"""The datasets that submissions are checked against. A submission never says where to find one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from niyet.data.card import builtin_cards, read_card
from niyet.data.dataset import Dataset
from niyet.data.folds import exact_duplicates
from niyet.data.loading import load_dataset, supplied_folders
from niyet.data.read_options import DEFAULT_READ_OPTIONS, ReadOptions
from niyet.errors import InputError, UnavailableError
from niyet.results.schema import BenchmarkRecord, Entry
from niyet.runs.entries import describe
from niyet.runs.jobs import Benchmark, benchmark_for
from niyet.submissions.submission import slug


class Traits(NamedTuple):
    """What decides which means a dataset counts in."""

    model_written: bool
    language: str
    drawn_from: str | None

    @classmethod
    def of(cls, holder: Dataset | Entry) -> Self:
        return cls(holder.model_written, holder.language, holder.drawn_from)


@dataclass(frozen=True)
class Reference:
    """What this machine knows of a dataset. Without its rows, at most what its card says."""

    name: str
    source: str = ""
    """What `niyet run --data` would be given."""
    dataset: Dataset | None = None
    fingerprint: str | None = None
    traits: Traits | None = None
    why_missing: str = ""
    other_copy: Dataset | None = None
    """The rows found here, where they aren't those that the card pins."""
    reading: ReadOptions = DEFAULT_READ_OPTIONS


class References:
    def __init__(
        self, given: Sequence[str] = (), reading: ReadOptions = DEFAULT_READ_OPTIONS
    ) -> None:
        """`given` are the checker's own files, for datasets that have no name here."""
        self._given = [_loaded(source, reading) for source in given]
        self._names = {}
        for name in [*supplied_folders(), *builtin_cards()]:
            with suppress(InputError):
                self._names[slug(name)] = name
        self._named: dict[str, Reference] = {}
        self._benchmarks: dict[tuple[object, ...], Benchmark] = {}

    def find(self, entry: Entry, fingerprint: str) -> Reference:
        same_rows = [found for found in self._given if found.fingerprint == fingerprint]
        if name := self._names.get(slug(entry.dataset)):
            if name not in self._named:
                self._named[name] = _by_name(name)
            named = _as_pinned(self._named[name], fingerprint)
            if same_rows and named.dataset is None and named.fingerprint == fingerprint:
                return replace(same_rows[0], name=name, traits=named.traits)
            if named.fingerprint:
                return named
        same_name = [found for found in self._given if found.name == entry.dataset]
        for found in same_rows + same_name:
            return replace(found, name=entry.dataset)
        return Reference(entry.dataset, why_missing="it isn't built in; pass its file with --data")

    def benchmark(
        self, reference: Reference, entry: Entry, stated: BenchmarkRecord
    ) -> Benchmark | None:
        """The rows, in the folds that the entry's protocol gives."""
        if reference.dataset is None or entry.settings is None:
            return None
        key = (reference.source, *entry.settings.items())
        if key not in self._benchmarks or describe(self._benchmarks[key]) != stated:
            self._benchmarks[key], _ = stored_benchmark(
                reference.dataset, entry.settings, lambda found: describe(found) == stated
            )
        return self._benchmarks[key]


def is_among(entry: Entry, datasets: Iterable[str]) -> bool:
    """Whether its dataset is one of them, or shares rows with one, as a sample of it does."""
    cards, names = builtin_cards(), set(datasets)
    own = [read_card(cards[name]) for name in names if name in cards]
    names |= {whole for card in own if (whole := card.drawn_from or card.part_of)}
    return entry.dataset in names or entry.drawn_from in names


def stored_benchmark(
    dataset: Dataset, settings: Mapping[str, Any], is_it: Callable[[Benchmark], bool]
) -> tuple[Benchmark, bool]:
    """Today's if `is_it`, or else that of `exact_duplicates`; and whether it is the second."""
    with suppress(InputError):
        if is_it(benchmark := benchmark_for(dataset, settings)):
            return benchmark, False
    with exact_duplicates():
        return benchmark_for(dataset, settings), True


def _loaded(source: str, reading: ReadOptions = DEFAULT_READ_OPTIONS) -> Reference:
    dataset = load_dataset(source, reading=reading)
    facts = (dataset.fingerprint, Traits.of(dataset))
    return Reference(dataset.name, source, dataset, *facts, reading=reading)


def _by_name(name: str) -> Reference:
    try:
        return _loaded(name)
    except (UnavailableError, InputError) as error:
        if name not in builtin_cards():
            return Reference(name)
        copy = None
        if "fingerprint" in str(error):  # any other failure would only repeat, slowly
            with suppress(UnavailableError):
                copy = load_dataset(name, check_fingerprint=False)
        return _from_card(name, str(error), copy)


def _as_pinned(found: Reference, stated: str) -> Reference:
    """A download that differs from its card is no fault of a submission that agrees with it."""
    if found.dataset and found.fingerprint != stated and found.name in builtin_cards():
        why = f"the rows found here have the fingerprint {found.fingerprint}, and not its card's"
        pinned = _from_card(found.name, why, found.dataset)
        if pinned.fingerprint == stated:
            return pinned
    return found


def _from_card(name: str, why: str, other_copy: Dataset | None) -> Reference:
    card = read_card(builtin_cards()[name])
    traits = Traits(card.model_written, card.language, card.drawn_from or card.part_of)
    return Reference(name, name, None, card.fingerprint, traits, why, other_copy)
