"""One seed's stored predictions, as the arrays that scores are made from."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Labels = NDArray[np.int64]
Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Replies:
    """What a model behind an endpoint reported for each test row. NaN is unknown."""

    latency_ms: Array
    input_tokens: Array
    output_tokens: Array
    price: Array
    shortlisted: Array
    """1 where the gold intent was on the shortlist, and 0 where it wasn't."""
    none: Flags
    invalid: Flags


@dataclass(frozen=True, eq=False)
class SeedPredictions:
    """The first choices for the test rows, fold after fold. Labels are positions in `labels`."""

    seed: int
    labels: list[str]
    """The gold intents in sorted order, and then any other prediction that was given."""
    gold: Labels
    predicted: Labels
    confidence: Array | None
    spans: Array | None
    """2 x rows: how many of a row's gold and predicted spans match, and how many there are."""
    perturbed: dict[str, Labels]
    """The predictions to the same rows under each perturbation."""
    out_of_scope: Array | None
    """Folds x texts: the confidence for each text that has no intent."""
    out_of_scope_predicted: Labels | None = None
    """The first choices for the same."""
    replies: Replies | None = None
    contrast: Flags | None = None
    """Folds x pairs x 2: whether the answers to a text and to its edit are right."""

    @property
    def correct(self) -> Flags:
        return np.asarray(self.predicted == self.gold)

    @property
    def intents(self) -> list[str]:
        return self.labels[: self.gold.max() + 1]

    def with_labels(self, predicted: Labels, rows: Labels | slice = slice(None)) -> Self:
        """Those rows, with these predicted labels and no other predictions."""
        gold, predicted = self.gold[rows], predicted[rows]
        return replace(
            self, gold=gold, predicted=predicted, confidence=None, spans=None, replies=None
        )
