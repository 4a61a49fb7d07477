"""The metrics that can rank. A new one is a `Scorer` in this folder, and a line of `METRICS`."""

from collections.abc import Iterable, Iterator, Sequence
from pkgutil import resolve_name
from statistics import median
from typing import NamedTuple

import numpy as np

from niyet.results.arrays import SeedPredictions
from niyet.scoring.bootstrap import Bootstrap, Estimate
from niyet.scoring.metrics.scorer import Scorer, Scores


class Metric(NamedTuple):
    label: str
    scorer: str
    """The `module:Class` that computes it. Metrics that name the same one share a pass."""
    always_shown: bool = True
    """If not, it is in a table only when it is the one that ranks."""


_INTENTS = "niyet.scoring.metrics.intents:IntentScorer"
METRICS = {
    "accuracy": Metric("Accuracy", _INTENTS),
    "macro_f1": Metric("Macro F1", _INTENTS),
    "weighted_f1": Metric("Weighted F1", _INTENTS),
    "macro_precision": Metric("Macro precision", _INTENTS, always_shown=False),
    "weighted_precision": Metric("Weighted precision", _INTENTS, always_shown=False),
    "macro_recall": Metric("Macro recall", _INTENTS, always_shown=False),
    "weighted_recall": Metric("Weighted recall", _INTENTS, always_shown=False),
    "span_f1": Metric("Span F1", "niyet.scoring.metrics.spans:SpanScorer"),
}
DEFAULT_METRIC = "weighted_f1"
HEADLINE_METRICS = ("weighted_f1", "macro_f1", "accuracy")


def score_run(run: SeedPredictions) -> Scores:
    """Every metric that the run has the predictions for."""
    scores: Scores = {}
    for scorer in _scorers():
        if (predicted := scorer.predictions(run)) is not None:
            scores |= scorer.score(run.gold, predicted)
    return scores


def estimate_runs(runs: Sequence[SeedPredictions], bootstrap: Bootstrap) -> dict[str, Estimate]:
    """The median over a model's seeds, with its interval, of every metric that all of them have."""
    estimates: dict[str, Estimate] = {}
    for scorer in _scorers():
        found = [one for one in map(scorer.predictions, runs) if one is not None]
        if len(found) == len(runs):
            estimates |= scorer.estimate(np.stack(found), bootstrap)
    return estimates


def median_scores(by_seed: Iterable[Scores]) -> Scores:
    """Of the scores that every seed has."""
    first, *_ = seeds = list(by_seed)
    shared = [name for name in first if all(name in scores for scores in seeds)]
    return {name: median(scores[name] for scores in seeds) for name in shared}


def _scorers() -> Iterator[Scorer]:
    return (resolve_name(name)() for name in dict.fromkeys(m.scorer for m in METRICS.values()))
