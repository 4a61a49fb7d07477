"""Keeps emoji and punctuation out of entities. To a tagger, a new symbol looks like a new name."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import regex

from niyet.data.dataset import Entity

Tag = Callable[[Sequence[str]], list[list[Entity]]]
_EMOJI = r"[\p{So}\p{Extended_Pictographic}]"
_OF_A_VALUE = regex.compile(rf"^\W+|\W+$|{_EMOJI}")
# As in ₺50, %5, C#, -3 and (0212).
_MEANINGFUL = r"[\p{Sc}%#+@°]|[-(]\d"


def symbols_in(values: Iterable[str]) -> str:
    """The emoji in them, and the other symbols that they begin or end with."""
    runs = (run for value in values for run in _OF_A_VALUE.findall(value))
    return "".join(sorted({symbol for run in runs for symbol in run} - {" "}))


@dataclass(frozen=True)
class Symbols:
    known: str | None = None
    """Those of the training values, which are left to the model. None leaves all of them to it."""

    def ignoring(self, tag: Tag, texts: Sequence[str]) -> list[list[Entity]]:
        """Tags the texts without emoji and leading symbols, which sway the words beside them."""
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
        return kept

    @cached_property
    def _stray(self) -> regex.Pattern[str]:
        known = "".join(f"|{regex.escape(symbol)}" for symbol in self.known or "")
        return regex.compile(rf"(?!\w|{_MEANINGFUL}{known})\X")

    @cached_property
    def _ignored(self) -> regex.Pattern[str]:
        stray = self._stray.pattern
        return regex.compile(rf"^(?:{stray})+|(?: ?(?={_EMOJI}){stray})+ ?")
