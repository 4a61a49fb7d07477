"""Gathers the values and synonyms of each entity type, from the lists and from the rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from niyet.data.dataset import Entity, Example
from niyet.inference.entities.synonyms import Synonyms, spelling
from niyet.interface import Context
from niyet.text import turkish
from niyet.text.normalizer import Normalizer


def scoped(context: Context, examples: Sequence[Example]) -> Context:
    """With the spans' values among `entity_values`, and only untyped ones among `synonyms`."""
    listed = {pair for own in context.entity_values.values() for pair in pairs(own)}
    untyped = {
        value: others
        for value, words in context.synonyms.items()
        if (others := [word for word in words if (word, value) not in listed])
    }
    given = [(e.type, words, e.value) for e, words in _spans(examples) if e.value != words]
    given += [(kind, *pair) for kind, own in context.entity_values.items() for pair in pairs(own)]
    typed: dict[str, dict[str, list[str]]] = {}
    for kind, word, value in given:
        if value:
            typed.setdefault(kind, {}).setdefault(value, []).append(word)
    return replace(context, synonyms=untyped, entity_values=typed)


def fit_synonyms(examples: Sequence[Example], normalizer: Normalizer, context: Context) -> Synonyms:
    """`examples` are as they were typed, and `context` is `scoped`."""
    untyped = {spelling(word): value for word, value in pairs(context.synonyms)}
    typed: dict[str, dict[str, str | None]] = {
        kind: {spelling(word): value for word, value in pairs(own)}
        for kind, own in context.entity_values.items()
    }
    valued = Synonyms(normalizer, untyped, typed)
    # Whoever wrote kas beside Turkish letters didn't mean kaş, so it must not get that value.
    apart = [
        (entity.type, spelling(words))
        for entity, words in _spans([one for one in examples if not one.text.isascii()])
        if turkish.folded(valued.value(entity.type, words)) != turkish.folded(words)
    ]
    for kind, words in apart:
        if words not in untyped:
            typed.setdefault(kind, {}).setdefault(words, None)
    return Synonyms(normalizer, untyped, typed)


def pairs(synonyms: Mapping[str, Sequence[str]]) -> list[tuple[str, str]]:
    """Each way to say a value, with the value."""
    others = [(word, value) for value, words in synonyms.items() for word in words]
    return [(value, value) for value in synonyms] + others


def _spans(examples: Sequence[Example]) -> Iterator[tuple[Entity, str]]:
    return ((e, one.text[e.start : e.end]) for one in examples for e in one.entities)
