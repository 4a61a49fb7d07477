"""How far an export's predictions agree with the original's, and on which texts."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from niyet.inference.classifier import Classifier, Prediction

# A sound int8 copy of niyet-small changed the entities of 2.2% of generated texts, which aren't
# sentences and so are often near a tie, and of 0.9% of real ones.
LEAST_AGREEMENT = {"intents": 0.97, "fallbacks": 0.97, "entities": 0.95}
MOST_CONFIDENCE_CHANGE = 0.02
MOST_ACCURACY_LOSS = 0.01
_WORDS = 600
_LENGTHS = (2, 8)


@dataclass(frozen=True)
class Agreement:
    texts: int
    intents: float
    """Like the next two, the fraction of the texts on which the two models agree."""
    fallbacks: float
    entities: float | None
    """None where neither model found any."""
    confidence_change: float
    """The mean absolute difference."""
    rows: int
    """How many of the texts had a label."""
    original_accuracy: float | None
    accuracy: float | None

    @classmethod
    def of(
        cls, original: Sequence[Prediction], copy: Sequence[Prediction], labels: Sequence[str]
    ) -> Self:
        """`labels` are those of the first texts."""
        pairs = list(zip(original, copy, strict=True))

        def same(part: Callable[[Prediction], object]) -> float:
            return fmean(part(one) == part(other) for one, other in pairs)

        def accuracy(predictions: Sequence[Prediction]) -> float | None:
            right = (one.intent == label for one, label in zip(predictions, labels, strict=False))
            return fmean(right) if labels else None

        has_entities = any(one.entities for one in (*original, *copy))
        return cls(
            texts=len(pairs),
            intents=same(lambda one: one.intent),
            fallbacks=same(lambda one: one.fallback),
            entities=same(lambda one: one.entities) if has_entities else None,
            confidence_change=fmean(abs(one.confidence - other.confidence) for one, other in pairs),
            rows=len(labels),
            original_accuracy=accuracy(original),
            accuracy=accuracy(copy),
        )

    def shortfall(self) -> str | None:
        """Why the copy isn't good enough, if it isn't."""
        for name, least in LEAST_AGREEMENT.items():
            if (fraction := getattr(self, name)) is not None and fraction < least:
                return f"changes the {name} of {1 - fraction:.1%} of {self.texts:,} texts"
        if self.confidence_change > MOST_CONFIDENCE_CHANGE:
            return f"changes a confidence by {self.confidence_change:.3f} on average"
        loss = (self.original_accuracy or 0) - (self.accuracy or 0)
        # One near tie among a few rows says nothing about the copy.
        if round(loss * self.rows) > max(1, MOST_ACCURACY_LOSS * self.rows):
            return f"loses {100 * loss:.1f} points of accuracy on {self.rows:,} rows"
        return None


@dataclass(frozen=True)
class ExportReport:
    precision: str
    size: int
    """In bytes, as is the next."""
    original_size: int
    agreement: Agreement


def generated_texts(classifier: Classifier, words: Sequence[str], count: int) -> list[str]:
    """A saved model holds no utterance, so each text is a few words that point to one intent."""
    if count <= 0:
        return []
    draw = random.Random(0)
    chosen = draw.sample(words, min(len(words), _WORDS))
    by_intent = defaultdict(list)
    for word, intent in zip(chosen, classifier.predict_proba(chosen).argmax(axis=1), strict=True):
        by_intent[intent].append(word)
    groups = list(by_intent.values())
    return [
        " ".join(draw.choices(draw.choice(groups), k=draw.randint(*_LENGTHS))) for _ in range(count)
    ]
