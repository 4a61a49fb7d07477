"""Entities between a text as it was typed and as a model reads it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from niyet.data.dataset import Entity, Example
from niyet.inference.patterns import Match, Patterns
from niyet.text import turkish
from niyet.text.cleaning import Aligned
from niyet.text.normalizer import Normalizer
from niyet.text.suffixes import VOWELS, SuffixStripper, known_stem
from niyet.text.tokens import folded_words

_AT_SUFFIX = re.compile(r"(?:(?<=\w)'|(?<=\w'))[^\W\d_]+")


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
    patterns: Patterns

    def state(self) -> dict[str, Any]:
        return {
            "synonyms": self.synonyms,
            "suffixes": {kind: asdict(stripper) for kind, stripper in self.strippers.items()},
            "patterns": self.patterns.state(),
        }

    @classmethod
    def load(cls, saved: Mapping[str, Any], normalizer: Normalizer) -> Self:
        strippers = {kind: SuffixStripper(**one) for kind, one in saved.get("suffixes", {}).items()}
        patterns = Patterns.load(saved.get("patterns", ()))
        return cls(normalizer, saved["synonyms"], strippers, patterns)

    def __call__(
        self,
        spans: Sequence[Entity],
        aligned: Aligned,
        typed: str,
        matches: Sequence[Match] | None = None,
    ) -> list[Entity]:
        """`spans` are in `aligned`, which was made from `typed`. `matches` saves finding them."""
        text = aligned.text
        if matches is None:
            matches = self.patterns.find(aligned, typed, folded_words(text))
        whole = (self._whole(span, text) for span in spans if span.end > span.start)
        stems = {span: self._stem(span, text) for span in whole if span}
        for span, stem in _overruling(matches, list(stems)):
            stems = {other: own for other, own in stems.items() if not _overlap(other, span)}
            stems[span] = stem if self.strippers[span.type].values else self._stem(span, text)
        ordered = sorted(stems, key=lambda span: span.start)
        return [self._resolve(span, stems[span], aligned, typed) for span in ordered]

    def _whole(self, span: Entity, text: str) -> Entity | None:
        """DIET tags an apostrophe and a suffix apart from their word, but the stripper decides."""
        if span.type not in self.strippers:
            return span
        if _AT_SUFFIX.match(text, span.start):
            return None
        suffix = _AT_SUFFIX.match(text, span.end)
        return replace(span, end=suffix.end()) if suffix else span

    def _stem(self, span: Entity, text: str) -> str | None:
        stripper = self.strippers.get(span.type)
        return stripper.stem(turkish.folded(text[span.start : span.end])) if stripper else None

    def _resolve(self, span: Entity, stem: str | None, aligned: Aligned, typed: str) -> Entity:
        cut = min(span.start + len(stem), span.end) if stem else span.end
        start, end = aligned.to_original(span.start, cut)
        value = typed[start:end]
        if stem and turkish.folded(aligned.text[cut : span.end]).startswith(VOWELS):
            value = _hardened(value, stem)
        key = turkish.lower(self.normalizer.folded(value))
        if stem and not self.strippers[span.type].values:
            key = known_stem(key, self.synonyms) or key
        return Entity(start, end, span.type, self.synonyms.get(key, value))


def _overruling(matches: Sequence[Match], tagged: Sequence[Entity]) -> list[tuple[Entity, str]]:
    """The sure matches as spans, each with its stem. Of those that overlap, the longest counts."""
    ranked = []
    for match in matches:
        pattern, touching = match.pattern, [span for span in tagged if _overlap(span, match)]
        agreed = [span.type for span in touching if span.type in pattern.types]
        kind = agreed[0] if agreed else pattern.default
        is_part = any(span.type in pattern.inside and match.is_inside(span) for span in touching)
        if match.sure and kind and not is_part:
            # A pattern that fits fewer types says more: five digits, as against any number.
            rank = (match.start - match.end, len(pattern.types), not agreed, not pattern.entries)
            ranked.append((rank, Entity(match.start, match.end, kind), match.stem))
    chosen: list[tuple[Entity, str]] = []
    for _, span, stem in sorted(ranked, key=lambda one: one[0]):
        if not any(_overlap(span, other) for other, _ in chosen):
            chosen.append((span, stem))
    return chosen


def _overlap(first: Entity, second: Entity | Match) -> bool:
    return first.start < second.end and second.start < first.end


def _hardened(value: str, stem: str) -> str:
    """A vowel softens the consonant before it: ekmeği is ekmek, and pirinci is pirinç."""
    if turkish.folded(value[-1]) == stem[-1] != "c":
        return value
    letter = stem[-1].replace("c", "ç")
    return value[:-1] + (letter.upper() if value[-1].isupper() else letter)
