"""Accuracy, precision, recall and F1, from counts, for one sample or a thousand at once."""

import numpy as np

from niyet.results.arrays import Array, Labels
from niyet.scoring.bootstrap import Bootstrap
from niyet.scoring.metrics.scorer import Predicted, Scorer, Scores


class IntentScorer(Scorer):
    def score(self, gold: Labels, predicted: Predicted) -> Scores:
        counts = count(gold, predicted, max(gold.max(), predicted.max()) + 1)
        return {metric: float(value) for metric, value in _from_counts(*counts).items()}

    def replicates(self, predicted: Predicted, bootstrap: Bootstrap) -> dict[str, Array]:
        # Counting only the mistakes is several times faster than counting the hits.
        wrong = np.flatnonzero(predicted != bootstrap.gold)
        missed = bootstrap.tally(bootstrap.gold, wrong)
        mistaken = bootstrap.tally(predicted, wrong)
        steps = []
        for support, misses, false_alarms in zip(bootstrap.support, missed, mistaken, strict=True):
            hits = support - misses
            steps.append(_from_counts(hits, hits + false_alarms, support))
        return {metric: np.concatenate([step[metric] for step in steps]) for metric in steps[0]}

    def row_weights(self, metric: str, gold: Labels, seeds: Predicted) -> Array:
        return 1 / np.bincount(gold)[gold] if metric.startswith("macro") else np.ones(len(gold))


def ratio(part: Array, whole: Array) -> Array:
    return part / np.maximum(whole, 1)


def count(gold: Labels, predicted: Labels, width: int) -> list[Array]:
    """For each intent: hits, predictions and support."""
    counted = (gold[gold == predicted], predicted, gold)
    return [np.bincount(labels, minlength=width).astype(float) for labels in counted]


def per_intent(hits: Array, predictions: Array, support: Array) -> dict[str, Array]:
    return {
        "f1": ratio(2 * hits, predictions + support),
        "precision": ratio(hits, predictions),
        "recall": ratio(hits, support),
    }


def _from_counts(hits: Array, predictions: Array, support: Array) -> dict[str, Array]:
    """The first axis is the intents. Averages cover those that occur among the gold labels."""
    weights = {"macro": np.minimum(support, 1), "weighted": support}
    totals = {averaging: weight.sum(axis=0) for averaging, weight in weights.items()}
    scores = {"accuracy": hits.sum(axis=0) / totals["weighted"]}
    for measure, values in per_intent(hits, predictions, support).items():
        for averaging, weight in weights.items():
            summed = np.einsum("i...,i...->...", values, weight)
            scores[f"{averaging}_{measure}"] = summed / totals[averaging]
    return scores
