"""Gives entities their roles and groups: a linear classifier for each type, after the tagger.

The tagger knows only types, so all of a type's rows teach it one thing, however many roles.
"""

import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from niyet.data.dataset import Entity
from niyet.text import turkish
from niyet.text.suffixes import PLACES
from niyet.text.tokens import folded_words

Features = dict[str, float]
# A larger feature needs a smaller weight, so it counts for more where the rows are few.
_STRONG = 2.0
_WEAK = 0.5  # for the intent, which is a prediction
_CASE = re.compile(
    r"(?:(?P<ablative>[dt][ae]n)|(?P<locative>[dt][ae](?:ki|y[iu][mz])?)|(?P<dative>[ae]))$"
)
_SEPARATORS = frozenset(["ve", "ile", ",", "de", "da"])


@dataclass(frozen=True)
class RoleClassifier:
    """`asdict` makes JSON of it."""

    type: str
    field: str
    """Of `Entity`: role or group."""
    labels: Sequence[str | None]
    weights: Mapping[str, Sequence[float]]
    """Each feature's, for each label."""

    def __call__(self, entity: Entity, features: Features) -> Entity:
        if entity.type != self.type:
            return entity
        scores = np.zeros(len(self.labels))
        for name, value in features.items():
            scores += np.multiply(self.weights.get(name, 0), value)
        change: dict[str, Any] = {self.field: self.labels[int(scores.argmax())]}
        return replace(entity, **change)


def role_features(
    spans: Sequence[Entity], text: str, intent: int, stems: Container[str]
) -> Iterator[Features]:
    """Of each of the spans, which are in order. `stems` are values that have no suffix."""
    words = folded_words(text)
    before = [[word.text for word in words if word.end <= span.start] for span in spans]
    after = [[word for word in words if word.start >= span.end][:2] for span in spans]
    starts = {span.start for span in spans}
    cases = []
    for span, following in zip(spans, after, strict=True):
        # In Ankara otogarından, the next word carries the case.
        head = "".join(word.text for word in following[:1] if word.start not in starts)
        case = _CASE.search(_ending(span, text, stems)) or _CASE.search(head)
        cases.append((case and case.lastgroup) or "")
    runs: Counter[str] = Counter()
    for i, span in enumerate(spans):
        # Entities of one type with no word between them, such as two toppings, are one run.
        previous = spans[i - 1]
        runs[span.type] += previous.type != span.type or text[previous.end : span.start] != " "
        same = [j for j, other in enumerate(spans) if other.type == span.type]
        left, right = [word[:3] for word in before[i][-2:]], [word.text[:3] for word in after[i]]
        names = [
            "bias",
            f"run {runs[span.type]}",
            f"separators {sum(word in _SEPARATORS for word in before[i][len(before[0]) :])}",
            *(f"other {cases[j]}" for j in same if j != i),
            *(f"near {stem}" for stem in left + right),
            *(f"previous {stem}" for stem in left[-1:]),
            *(f"next {stem}" for stem in right[:1]),
        ]
        # Only -dan and -a tell a direction.
        usual = base_features(span, spans, intent, ordered=cases[i] not in ("ablative", "dative"))
        yield usual | dict.fromkeys(names, 1.0) | ({cases[i]: _STRONG} if cases[i] else {})


def base_features(span: Entity, spans: Sequence[Entity], intent: int, ordered: bool) -> Features:
    """The order decides where no suffix does, as in Ankara İzmir bileti."""
    same = [other for other in spans if other.type == span.type]
    order = {f"{same.index(span)} of {len(same)}": _STRONG} if ordered else {}
    return {f"intent {intent}": _WEAK} | order


def _ending(span: Entity, text: str, stems: Container[str]) -> str:
    """The suffix after the span, or else its own words, which may end in one."""
    if suffix := re.match(r"'?\w+", text[span.end :]):
        return turkish.folded(suffix[0])
    value = turkish.folded(text[span.start : span.end])
    # Adana and Hindistan only look inflected.
    return "" if value in stems or value in PLACES else value
