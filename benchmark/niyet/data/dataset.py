"""Utterances with their intents."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from niyet.files import digest


@dataclass(frozen=True, slots=True)
class Entity:
    """A labelled span of a text, also called a slot.

    Attributes
    ----------
    start, end : int
        Character offsets: the span is ``text[start:end]``.
    type : str
        The entity's type.
    value : str or None
        Its normalized value, where one is given.
    role : str or None
        What it is in this text, such as ``"from"`` or ``"to"`` for a city.
    group : str or None
        A label that the entities which belong together share, such as those of one pizza.

    Examples
    --------
    >>> city = niyet.Entity(0, 5, "city")
    >>> "İzmir'e bilet"[city.start : city.end]
    'İzmir'
    """

    start: int
    end: int
    type: str
    value: str | None = None
    role: str | None = None
    group: str | None = None

    @property
    def label(self) -> str:
        """Its type with any role and group, such as ``"city (from)"``. Span F1 compares these."""
        parts = filter(None, [self.role, self.group and f"group {self.group}"])
        return f"{self.type} ({details})" if (details := ", ".join(parts)) else self.type

    def fields(self) -> dict[str, int | str]:
        """As files hold it."""
        span: dict[str, int | str] = {"start": self.start, "end": self.end, "type": self.type}
        optional = {"value": self.value, "role": self.role, "group": self.group}
        return span | {name: text for name, text in optional.items() if text}


@dataclass(frozen=True, slots=True)
class Example:
    """A labelled text, which a model learns from.

    Attributes
    ----------
    text : str
        The utterance.
    intent : str
        Its label.
    entities : tuple of Entity
        Its labelled spans, if any.
    annotated : bool
        False if its source marks no entities while another source does. Its text may then hold
        some, so a tagger should not learn from it.

    Examples
    --------
    >>> niyet.Example("kartımı kaybettim", "lost_card").entities
    ()
    """

    text: str
    intent: str
    entities: tuple[Entity, ...] = ()
    annotated: bool = field(default=True, kw_only=True)


@dataclass(frozen=True, slots=True, kw_only=True)
class Row(Example):
    """An example with its place in a dataset, which models never see."""

    id: str
    split: str | None = None
    fold: str | None = None
    place: str = field(default="", compare=False, repr=False)
    """File and line."""
    split_is_guessed: bool = field(default=False, compare=False, repr=False)
    """From a word in the file's name. Renaming the file then changes no fingerprint."""
    scenario: str = field(default="", compare=False, repr=False)
    """From a column such as `domain`, which can tell two intents of one name apart."""

    def example(self) -> Example:
        return Example(self.text, self.intent, self.entities, annotated=self.annotated)


@dataclass(frozen=True, slots=True)
class ContrastPair:
    """A text, and a small edit of it that negates it or asks for the opposite."""

    text: str
    intent: str
    contrast: str
    contrast_intent: str | None
    """None where the dataset has no intent for the edit."""
    place: str = field(default="", compare=False, repr=False)


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """Labelled texts, as `load_dataset` returns them. ``len`` gives the number of rows.

    Attributes
    ----------
    name : str
        Its name in results.
    rows : tuple of Row
        Each is an `Example` that also has an `id`, and any `split` or `fold` from the file.
    intents : tuple of str
        The distinct labels, sorted.
    fingerprint : str
        A hash of the rows, whatever file or format held them.
    synonyms, regexes, lookups : mapping of str to sequence of str
        Entity resources, as in Rasa's training data.
    entity_values : mapping of str to mapping of str to sequence of str
        Each entity type's values, each with its synonyms, where the source lists them by type.
        `synonyms` has these too, without their type.
    intent_descriptions : mapping of str to str
        What each intent means, where its card says so. They are part of an LLM's prompt.
    out_of_scope : tuple of str
        Texts that belong to no intent. They test the fallback, and no run trains on them.
    out_of_scope_rows : tuple of Row
        Those of them that were rows of the data, each with its label and `split`. `train` learns
        these as the intent ``"out_of_scope"``.
    contrast_pairs : tuple of ContrastPair
        From its card: each has a `text` and `intent`, and an edited `contrast` with any
        `contrast_intent`. No run trains on them.
    model_written : bool
        A language model wrote the texts.
    language : str
        Its ISO 639 code. A mean is only ever over datasets of one language.
    drawn_from : str or None
        The dataset that it is a part or a sample of. A mean counts only one of them.
    shots : int or None
        For a few-shot set, its training rows per intent. It is always run on its official split.
    skipped : tuple of str
        The file and line of each row that lacks a text or an intent.
    declared_intents : mapping of str to str
        The intents that a Rasa domain lists, each with its file and line.
    files : tuple of Path
        The files that it was read from, which no output may overwrite.

    Examples
    --------
    >>> dataset = niyet.load_dataset("bnkd-mini")
    >>> dataset.rows[0].intent in dataset.intents
    True
    """

    name: str
    rows: tuple[Row, ...] = field(repr=False)
    synonyms: Mapping[str, Sequence[str]] = field(default_factory=dict)
    regexes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    lookups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    entity_values: Mapping[str, Mapping[str, Sequence[str]]] = field(default_factory=dict)
    intent_descriptions: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    out_of_scope: tuple[str, ...] = field(default=(), repr=False)
    out_of_scope_rows: tuple[Row, ...] = field(default=(), repr=False)
    contrast_pairs: tuple[ContrastPair, ...] = field(default=(), repr=False)
    model_written: bool = False
    language: str = "tr"
    drawn_from: str | None = None
    shots: int | None = None
    skipped: tuple[str, ...] = field(default=(), compare=False, repr=False)
    declared_intents: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    files: tuple[Path, ...] = field(default=(), compare=False, repr=False)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def intents(self) -> tuple[str, ...]:
        return tuple(sorted({row.intent for row in self.rows}))

    @cached_property
    def fingerprint(self) -> str:
        return digest(
            [
                [
                    row.id,
                    row.text,
                    row.intent,
                    None if row.split_is_guessed else row.split,
                    row.fold,
                ]
                + [
                    [span.start, span.end, span.type, span.value]
                    + ([span.role, span.group] if span.role or span.group else [])
                    for span in row.entities
                ]
                for row in self.rows
            ]
        )


def concatenate(datasets: Sequence[Dataset]) -> Dataset:
    """The rows of all, numbered anew if their ids clash. One dataset comes back as it is."""
    if len(datasets) == 1:
        return datasets[0]
    sources = [number for number, dataset in enumerate(datasets) for _ in dataset.rows]
    rows = mark_unannotated([row for dataset in datasets for row in dataset.rows], sources)
    # Folds that were given for some of the rows alone are no partition of the whole.
    if len({frozenset(row.fold for row in dataset.rows) for dataset in datasets}) > 1:
        rows = [replace(row, fold=None) for row in rows]
    return Dataset(
        name="+".join(dataset.name for dataset in datasets),
        rows=with_unique_ids(rows),
        synonyms=_merged(dataset.synonyms for dataset in datasets),
        regexes=_merged(dataset.regexes for dataset in datasets),
        lookups=_merged(dataset.lookups for dataset in datasets),
        entity_values={
            kind: _merged(other.entity_values.get(kind, {}) for other in datasets)
            for dataset in datasets
            for kind in dataset.entity_values
        },
        intent_descriptions={k: v for d in datasets for k, v in d.intent_descriptions.items()},
        out_of_scope=tuple(dict.fromkeys(t for dataset in datasets for t in dataset.out_of_scope)),
        out_of_scope_rows=tuple(row for dataset in datasets for row in dataset.out_of_scope_rows),
        model_written=any(dataset.model_written for dataset in datasets),
        skipped=tuple(place for dataset in datasets for place in dataset.skipped),
        declared_intents={k: v for d in datasets for k, v in d.declared_intents.items()},
        files=tuple(dict.fromkeys(path for dataset in datasets for path in dataset.files)),
    )


def with_unique_ids(rows: Sequence[Row]) -> tuple[Row, ...]:
    """Numbered anew, unless each has an id of its own."""
    if len({row.id for row in rows} - {""}) == len(rows):
        return tuple(rows)
    return tuple(replace(row, id=str(number)) for number, row in enumerate(rows, 1))


def mark_unannotated(rows: Sequence[Row], sources: Sequence[Hashable]) -> list[Row]:
    """Marks the rows of each source that has no entity, if another has. A row has one source."""
    pairs = list(zip(rows, sources, strict=True))
    with_entities = {source for row, source in pairs if row.entities}
    return [
        replace(row, annotated=False) if with_entities and source not in with_entities else row
        for row, source in pairs
    ]


def scorable(rows: Sequence[Example], found: Sequence[Sequence[Entity]]) -> list[list[Entity]]:
    """What was found in each row, less what the rows can't judge: the entities of an unannotated
    row, and the roles or groups of a type that has none in any row.
    """
    with_roles = {one.type for row in rows for one in row.entities if one.role}
    with_groups = {one.type for row in rows for one in row.entities if one.group}

    def judged(one: Entity) -> Entity:
        role = one.role if one.type in with_roles else None
        return replace(one, role=role, group=one.group if one.type in with_groups else None)

    pairs = zip(rows, found, strict=True)
    return [list(map(judged, own)) if row.annotated else [] for row, own in pairs]


def _merged(tables: Iterable[Mapping[str, Sequence[str]]]) -> dict[str, list[str]]:
    merged: dict[str, list[str]] = {}
    for table in tables:
        for name, items in table.items():
            merged[name] = list(dict.fromkeys([*merged.get(name, ()), *items]))
    return merged
