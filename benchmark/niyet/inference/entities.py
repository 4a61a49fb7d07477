"""Entities between a text as it was typed and as a model reads it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from niyet.data.dataset import Entity, Example
from niyet.text import turkish
from niyet.text.cleaning import Aligned
from niyet.text.normalizer import Normalizer
from niyet.text.suffixes import SuffixStripper

Listed = Mapping[str, Sequence[str]]


def normalized(example: Example, normalizer: Normalizer) -> Example:
    """With its entities' offsets in the normalised text."""
    aligned = normalizer.aligned(example.text)
    spans = ((one, aligned.from_original(one.start, one.end)) for one in example.entities)
    moved = tuple(replace(entity, start=span[0], end=span[1]) for entity, span in spans if span)
    return Example(aligned.text, example.intent, moved)


@dataclass(frozen=True)
class EntityResolver:
    """Turns tagged words into entities: without a suffix, in the typed text, and with a value."""

    normalizer: Normalizer
    synonyms: Mapping[str, str]
    strippers: Mapping[str, SuffixStripper]

    @classmethod
    def fit(
        cls,
        examples: Sequence[Example],
        listed: Listed,
        lookups: Listed,
        normalizer: Normalizer,
        strip: bool,
    ) -> Self:
        """`examples` are normalised, `listed` are synonyms, and `strip` cuts suffixes."""
        spans = [(entity, example.text) for example in examples for entity in example.entities]
        pairs = [(text[e.start : e.end], e.value) for e, text in spans if e.value]
        pairs += [(value, value) for value in listed]
        pairs += [(word, value) for value, words in listed.items() for word in words]
        synonyms = {turkish.lower(normalizer.folded(word)): value for word, value in pairs}
        strippers = {}
        for kind in sorted({entity.type for entity, _ in spans}) if strip else ():
            own = [(e, _folded(text)) for e, text in spans if e.type == kind]
            strippers[kind] = SuffixStripper.fit(
                ((text[e.start : e.end], text[e.end :]) for e, text in own),
                map(_folded, [*lookups.get(kind, ()), *synonyms]),
            )
        return cls(normalizer, synonyms, strippers)

    def state(self) -> dict[str, Any]:
        strippers = {kind: asdict(stripper) for kind, stripper in self.strippers.items()}
        return {"synonyms": self.synonyms, "suffixes": strippers}

    @classmethod
    def load(cls, saved: Mapping[str, Any], normalizer: Normalizer) -> Self:
        strippers = {kind: SuffixStripper(**one) for kind, one in saved.get("suffixes", {}).items()}
        return cls(normalizer, saved["synonyms"], strippers)

    def __call__(self, spans: Sequence[Entity], aligned: Aligned, typed: str) -> list[Entity]:
        """`spans` are in `aligned`, which was made from `typed`."""
        return [self._resolve(span, aligned, typed) for span in spans if span.end > span.start]

    def _resolve(self, span: Entity, aligned: Aligned, typed: str) -> Entity:
        end = span.end
        if stripper := self.strippers.get(span.type):
            end = span.start + stripper.length(_folded(aligned.text[span.start : end]))
        start, end = aligned.to_original(span.start, end)
        key = turkish.lower(self.normalizer.folded(typed[start:end]))
        return Entity(start, end, span.type, self.synonyms.get(key, typed[start:end]))


def _folded(text: str) -> str:
    return turkish.ascii_fold(text).lower()
