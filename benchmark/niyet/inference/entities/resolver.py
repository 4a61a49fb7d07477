"""Entities between a text as it was typed and as a model reads it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from niyet.data.dataset import Entity, Example
from niyet.inference.entities.patterns import Match, Patterns
from niyet.inference.entities.roles import RoleClassifier, role_features
from niyet.inference.entities.symbols import Symbols, symbols_in
from niyet.inference.entities.synonyms import Synonyms
from niyet.text import turkish
from niyet.text.cleaning import Aligned
from niyet.text.normalizer import Normalizer
from niyet.text.suffixes import VOWELS, SuffixStripper
from niyet.text.tokens import folded_words

_AT_SUFFIX = re.compile(r"(?:(?<=\w)'|(?<=\w'))[^\W\d_]+")


def normalized(example: Example, normalizer: Normalizer) -> Example:
    """With its entities' offsets in the normalised text."""
    aligned = normalizer.aligned(example.text)
    spans = ((one, aligned.from_original(one.start, one.end)) for one in example.entities)
    moved = tuple(replace(entity, start=span[0], end=span[1]) for entity, span in spans if span)
    return replace(example, text=aligned.text, entities=moved)


@dataclass(frozen=True)
class EntityResolver:
    """Turns tagged words into entities: without a suffix, in the typed text, and with a value
    and any role and group.
    """

    normalizer: Normalizer
    synonyms: Synonyms
    strippers: Mapping[str, SuffixStripper]
    patterns: Patterns
    roles: Sequence[RoleClassifier] = ()
    symbols: Symbols = field(default_factory=Symbols)

    def state(self) -> dict[str, Any]:
        return {
            "synonyms": self.synonyms.untyped,
            "typed_synonyms": self.synonyms.typed,
            "symbols": self.symbols.known,
            "roles": list(map(asdict, self.roles)),
            "suffixes": {kind: asdict(stripper) for kind, stripper in self.strippers.items()},
            "patterns": self.patterns.state(),
        }

    @classmethod
    def load(cls, saved: Mapping[str, Any], normalizer: Normalizer) -> Self:
        strippers = {kind: SuffixStripper(**one) for kind, one in saved.get("suffixes", {}).items()}
        patterns = Patterns.load(saved.get("patterns", ()))
        synonyms = Synonyms(normalizer, saved["synonyms"], saved.get("typed_synonyms", {}))
        roles = [RoleClassifier(**fields) for fields in saved.get("roles", ())]
        # Before format 3 no symbols were saved, but a tagger's values were.
        known = symbols_in(saved["values"]) if "values" in saved else None
        symbols = Symbols(saved.get("symbols", known))
        return cls(normalizer, synonyms, strippers, patterns, roles, symbols)

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(value for one in self.strippers.values() for value in one.values)

    def __call__(
        self,
        spans: Sequence[Entity],
        aligned: Aligned,
        typed: str,
        intent: int = 0,
        matches: Sequence[Match] | None = None,
    ) -> list[Entity]:
        """`spans` are in `aligned`, which was made from `typed`. Roles depend on the `intent`, a
        column. `matches` saves finding them.
        """
        text = aligned.text
        if matches is None:
            matches = self.patterns.find(aligned, typed, folded_words(text))
        whole = (self._whole(span, text) for span in spans if span.end > span.start)
        trimmed = (self.symbols.trimmed(span, text) for span in whole if span)
        stems = {span: self._stem(span, text) for span in trimmed if span}
        for span, stem in _overruling(matches, list(stems)):
            stems = {other: own for other, own in stems.items() if not _overlap(other, span)}
            stems[span] = stem if self.strippers[span.type].values else self._stem(span, text)
        ordered = sorted(stems, key=lambda span: span.start)
        cut = [_cut(span, stems[span]) for span in ordered]
        found = [self._resolve(span, stems[span], aligned, typed) for span in ordered]
        for i, features in enumerate(
            role_features(cut, text, intent, self.stems) if self.roles else ()
        ):
            for classifier in self.roles:
                found[i] = classifier(found[i], features)
        return found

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
        cut = _cut(span, stem).end
        start, end = aligned.to_original(span.start, cut)
        value = typed[start:end]
        if stem and turkish.folded(aligned.text[cut : span.end]).startswith(VOWELS):
            value = _hardened(value, stem)
        inflected = bool(stem) and not self.strippers[span.type].values
        return Entity(start, end, span.type, self.synonyms.value(span.type, value, inflected))


def _cut(span: Entity, stem: str | None) -> Entity:
    return replace(span, end=min(span.start + len(stem), span.end)) if stem else span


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
