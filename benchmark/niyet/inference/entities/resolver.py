"""Turns tagged words into entities of the typed text: where they end, and their values."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from operator import ne
from typing import Any, Self

import regex

from niyet.data.dataset import Entity, Example
from niyet.inference.entities.patterns import Match, Pattern
from niyet.inference.entities.roles import RoleClassifier, role_features
from niyet.text import turkish
from niyet.text.cleaning import Aligned, clean
from niyet.text.normalizer import Normalizer
from niyet.text.suffixes import VOWELS, SuffixStripper, known_stem
from niyet.text.tokens import Token, folded_words

Tag = Callable[[Sequence[str]], list[list[Entity]]]
_EMOJI = r"[\p{So}\p{Extended_Pictographic}]"
_OF_A_VALUE = regex.compile(rf"^\W+|\W+$|{_EMOJI}")
# As in ₺50, %5, C#, -3 and (0212).
_MEANINGFUL = r"[\p{Sc}%#+@°]|[-(]\d"
_Entries = dict[str, list[tuple[str, str | None]]]
_AT_SUFFIX = re.compile(r"(?:(?<=\w)'|(?<=\w'))[^\W\d_]+")


def usual_symbols(texts: Iterable[str]) -> str:
    letters = {letter for text in texts for letter in text}
    return "".join(sorted(one for one in letters if not (one.isalnum() or one.isspace())))


def symbols_in(values: Iterable[str]) -> str:
    """The emoji in them, and the other symbols that they begin or end with."""
    runs = (run for value in values for run in _OF_A_VALUE.findall(value))
    return "".join(sorted({symbol for run in runs for symbol in run} - {" "}))


@dataclass(frozen=True)
class Symbols:
    """Keeps emoji and punctuation out of entities. To a tagger, a new symbol looks like a name."""

    known: str | None = None
    """Those of the training values, which are left to the model. None leaves all of them to it."""
    usual: str | None = None
    """Those of the training texts. They stay at a text's end, as the model is used to them."""

    def ignoring(self, tag: Tag, texts: Sequence[str]) -> list[list[Entity]]:
        """Tags the texts without emoji or symbols at their ends, which sway the other words."""
        kept = list(map(self._kept, texts))
        bare = ["".join(own.values()) for own in kept]
        return [
            [replace(one, start=own[one.start], end=own[one.end - 1] + 1) for one in found]
            for own, found in zip(map(list, kept), tag(bare), strict=True)
        ]

    def trimmed(self, span: Entity, text: str) -> Entity | None:
        """Without the symbols at its ends. None if it has nothing else."""
        if self.known is None:
            return span
        inside = [i for i in range(span.start, span.end) if not self._stray.match(text, i)]
        if not any(text[i].isalnum() or text[i] in self.known for i in inside):
            return None
        return replace(span, start=inside[0], end=inside[-1] + 1)

    def _kept(self, text: str) -> dict[int, str]:
        """Characters by their places. One space stays where emoji stood between two words."""
        kept = dict(enumerate(text))
        for run in () if self.known is None else self._ignored.finditer(text):
            start, end = run.span()
            kept[start] = " "
            for place in range(start + (start > 0 and end < len(text)), end):
                del kept[place]
        while kept and self.usual is not None:
            last = next(reversed(kept.values()))
            if last in self.usual or not self._stray.match(last):
                break
            kept.popitem()
        return kept

    @cached_property
    def _stray(self) -> regex.Pattern[str]:
        known = "".join(f"|{regex.escape(symbol)}" for symbol in self.known or "")
        return regex.compile(rf"(?!\w|{_MEANINGFUL}{known})\X")

    @cached_property
    def _ignored(self) -> regex.Pattern[str]:
        stray = self._stray.pattern
        return regex.compile(rf"^(?:{stray})+|(?: ?(?={_EMOJI}){stray})+ ?")


def spelling(words: str) -> str:
    return turkish.lower(clean(words))


@dataclass(frozen=True)
class Synonyms:
    """Values by `spelling`. Diacritics decide only between entries that differ in them alone."""

    normalizer: Normalizer
    untyped: Mapping[str, str]
    typed: Mapping[str, Mapping[str, str | None]]
    """By entity type. None is for words that stand for themselves."""

    def value(self, kind: str, words: str, inflected: bool = False) -> str:
        """`words` themselves if they stand for none. `inflected` ones may end in a suffix."""
        entries, key = self._entries.get(kind, self._entries[None]), self._key(words)
        found = entries.get((inflected and known_stem(key, entries)) or key, [("", None)])
        typed = spelling(words)
        return min(found, key=lambda entry: sum(map(ne, entry[0], typed)))[1] or words

    @cached_property
    def _entries(self) -> dict[str | None, _Entries]:
        """By type and key, with a type's own first."""
        tables: dict[str | None, _Entries] = {}
        for kind, own in [(None, {}), *self.typed.items()]:
            entries = tables[kind] = {}
            for words, value in [*own.items(), *self.untyped.items()]:
                entries.setdefault(self._key(words), []).append((words, value))
        return tables

    def _key(self, words: str) -> str:
        return turkish.lower(self.normalizer.folded(words))


def normalized(example: Example, normalizer: Normalizer) -> Example:
    """With its entities' offsets in the normalised text."""
    aligned = normalizer.aligned(example.text)
    spans = ((one, aligned.from_original(one.start, one.end)) for one in example.entities)
    moved = tuple(replace(entity, start=span[0], end=span[1]) for entity, span in spans if span)
    return replace(example, text=aligned.text, entities=moved)


@dataclass(frozen=True)
class EntityResolver:
    """Cuts the suffix off a span, and gives it a value and any role and group."""

    normalizer: Normalizer
    synonyms: Synonyms
    strippers: Mapping[str, SuffixStripper]
    patterns: Sequence[Pattern]
    roles: Sequence[RoleClassifier] = ()
    symbols: Symbols = field(default_factory=Symbols)

    def state(self) -> dict[str, Any]:
        return {
            "synonyms": self.synonyms.untyped,
            "typed_synonyms": self.synonyms.typed,
            "symbols": self.symbols.known,
            "usual_symbols": self.symbols.usual,
            "roles": list(map(asdict, self.roles)),
            "suffixes": {kind: asdict(stripper) for kind, stripper in self.strippers.items()},
            "patterns": list(map(asdict, self.patterns)),
        }

    @classmethod
    def load(cls, saved: Mapping[str, Any], normalizer: Normalizer) -> Self:
        strippers = {kind: SuffixStripper(**one) for kind, one in saved.get("suffixes", {}).items()}
        patterns = [Pattern(**fields) for fields in saved.get("patterns", ())]
        synonyms = Synonyms(normalizer, saved["synonyms"], saved.get("typed_synonyms", {}))
        roles = [RoleClassifier(**fields) for fields in saved.get("roles", ())]
        # Before format 3 no symbols were saved, but a tagger's values were.
        known = symbols_in(saved["values"]) if "values" in saved else None
        symbols = Symbols(saved.get("symbols", known), saved.get("usual_symbols"))
        return cls(normalizer, synonyms, strippers, patterns, roles, symbols)

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(value for one in self.strippers.values() for value in one.values)

    def matches(self, aligned: Aligned, typed: str, words: Sequence[Token]) -> list[Match]:
        return [match for one in self.patterns for match in one.find(aligned, typed, words)]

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
            matches = self.matches(aligned, typed, folded_words(text))
        whole = (self._whole(span, text) for span in spans if span.end > span.start)
        trimmed = (self.symbols.trimmed(span, text) for span in whole if span)
        stems = {span: self._stem(span, text) for span in trimmed if span}
        for span, stem in _overruling(matches, list(stems)):
            stems = {other: own for other, own in stems.items() if not overlap(other, span)}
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
        pattern, touching = match.pattern, [span for span in tagged if overlap(span, match)]
        agreed = [span.type for span in touching if span.type in pattern.types]
        kind = agreed[0] if agreed else pattern.default
        is_part = any(span.type in pattern.inside and match.is_inside(span) for span in touching)
        if match.sure and kind and not is_part:
            # A pattern that fits fewer types says more: five digits, as against any number.
            rank = (match.start - match.end, len(pattern.types), not agreed, not pattern.entries)
            ranked.append((rank, Entity(match.start, match.end, kind), match.stem))
    chosen: list[tuple[Entity, str]] = []
    for _, span, stem in sorted(ranked, key=lambda one: one[0]):
        if not any(overlap(span, other) for other, _ in chosen):
            chosen.append((span, stem))
    return chosen


def overlap(first: Entity, second: Entity | Match) -> bool:
    return first.start < second.end and second.start < first.end


def _hardened(value: str, stem: str) -> str:
    """A vowel softens the consonant before it: ekmeği is ekmek, and pirinci is pirinç."""
    if turkish.folded(value[-1]) == stem[-1] != "c":
        return value
    letter = stem[-1].replace("c", "ç")
    return value[:-1] + (letter.upper() if value[-1].isupper() else letter)
