"""Accuracy, precision, recall and F1, from counts, for one sample or a thousand at once."""

import numpy as np

from niyet.results.arrays import Array, Labels

METRICS = (
    "accuracy",
    "macro_f1",
    "weighted_f1",
    "macro_precision",
    "weighted_precision",
    "macro_recall",
    "weighted_recall",
)
DEFAULT_METRIC = "weighted_f1"
SPAN_F1 = "span_f1"


def ratio(part: Array, whole: Array) -> Array:
    return part / np.maximum(whole, 1)


def per_intent(hits: Array, answers: Array, support: Array) -> dict[str, Array]:
    return {
        "precision": ratio(hits, answers),
        "recall": ratio(hits, support),
        "f1": ratio(2 * hits, answers + support),
    }


def from_counts(hits: Array, answers: Array, support: Array) -> dict[str, Array]:
    """The first axis is the intents. Averages cover those that occur among the gold labels."""
    weights = {"weighted": support, "macro": np.minimum(support, 1)}
    totals = {averaging: weight.sum(axis=0) for averaging, weight in weights.items()}
    scores = {"accuracy": hits.sum(axis=0) / totals["weighted"]}
    for measure, values in per_intent(hits, answers, support).items():
        for averaging, weight in weights.items():
            summed = np.einsum("i...,i...->...", values, weight)
            scores[f"{averaging}_{measure}"] = summed / totals[averaging]
    return {metric: scores[metric] for metric in METRICS}


def count(gold: Labels, predicted: Labels, width: int) -> list[Array]:
    """For each intent: hits, answers and support."""
    counted = (gold[gold == predicted], predicted, gold)
    return [np.bincount(labels, minlength=width).astype(float) for labels in counted]


def score(gold: Labels, predicted: Labels) -> dict[str, float]:
    counts = count(gold, predicted, max(gold.max(), predicted.max()) + 1)
    return {metric: float(value) for metric, value in from_counts(*counts).items()}
