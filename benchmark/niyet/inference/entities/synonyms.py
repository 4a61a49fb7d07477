"""The value that an entity's words stand for."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from operator import ne

from niyet.text import turkish
from niyet.text.cleaning import clean
from niyet.text.normalizer import Normalizer
from niyet.text.suffixes import known_stem

_Entries = dict[str, list[tuple[str, str | None]]]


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
