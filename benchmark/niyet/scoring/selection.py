"""Chooses among models, and scores the choice on rows that didn't make it.

Predictions are labels by model, the cheapest model first. A model that ran on only the first folds
has them for only the first rows.
"""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from niyet.results.arrays import Flags, Labels
from niyet.scoring.bootstrap import Bootstrap, Estimate
from niyet.scoring.metrics import DEFAULT_METRIC
from niyet.scoring.metrics.intents import IntentScorer

BLOCKS = 10


def choose(gold: Labels, predictions: Mapping[str, Labels], using: Flags | None = None) -> str:
    """Each model takes the lead if it beats the leader on the rows that both have."""
    allowed = np.arange(len(gold)) if using is None else np.flatnonzero(using)
    leader, *challengers = predictions
    for challenger in challengers:
        pair = predictions[leader], predictions[challenger]
        rows = allowed[allowed < min(map(len, pair))]
        if len(rows):
            held, new = (IntentScorer().score(gold[rows], p[rows])[DEFAULT_METRIC] for p in pair)
            leader = challenger if new > held else leader
    return leader


def cross_chosen(gold: Labels, predictions: Mapping[str, Labels], duplicates: Labels) -> Labels:
    """For each row, the prediction of the model that the rows of the other blocks choose.

    The best of several scores is too high, by the luck that made it the best. These predictions
    have none of that luck, and they take no rows from training and no further fits.
    """
    blocks = np.unique(duplicates, return_inverse=True)[1] % BLOCKS
    ends = sorted({0, *map(len, predictions.values())})
    chosen = np.empty(ends[-1], dtype=np.int64)
    for start, end in pairwise(ends):
        having = {model: labels for model, labels in predictions.items() if len(labels) >= end}
        for block in range(BLOCKS):
            rows = start + np.flatnonzero(blocks[start:end] == block)
            chosen[rows] = having[choose(gold, having, blocks != block)][rows]
    return chosen


def estimate(gold: Labels, predicted: Labels, duplicates: Labels) -> Estimate:
    """Of the default metric, with its interval."""
    return IntentScorer().estimate(predicted[None], Bootstrap(gold, duplicates))[DEFAULT_METRIC]
