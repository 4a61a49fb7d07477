"""How well a model's confidence tells out-of-scope texts from the rows that have an intent."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median, variance

import numpy as np
from scipy.special import expit, logit, ndtri

from niyet.results.arrays import Array, Labels, SeedPredictions
from niyet.scoring.fallback import Fallback

_Z = float(ndtri(0.975))


@dataclass(frozen=True, kw_only=True)
class OutOfScope:
    """How well a model's confidence tells out-of-scope texts from the test rows.

    Attributes
    ----------
    n : int
        The number of out-of-scope texts that were scored.
    auroc : float
        The chance that a test row gets a higher confidence than an out-of-scope text. A tie counts
        half, so a confidence that says nothing scores 0.5.
    auroc_interval : (float, float)
        Its 95% interval.
    recall : float or None
        The fraction of the texts that fall back at the model's threshold. None if it has none.
    """

    n: int
    auroc: float
    auroc_interval: tuple[float, float]
    recall: float | None


def score_seeds(
    runs: Sequence[SeedPredictions], groups: Labels, fallback: Fallback | None
) -> OutOfScope | None:
    """None unless every seed has confidences for as many texts. The recall is `fallback`'s."""
    seeds = [
        (run.confidence, run.out_of_scope)
        for run in runs
        if run.confidence is not None and run.out_of_scope is not None
    ]
    counts = {outside.shape[-1] for _, outside in seeds}
    if not fallback or len(seeds) < len(runs) or len(counts) > 1:
        return None
    auroc, interval = estimate_auroc(seeds, groups)
    recall = fallback.out_of_scope_caught
    return OutOfScope(n=counts.pop(), auroc=auroc, auroc_interval=interval, recall=recall)


def estimate_auroc(
    seeds: Sequence[tuple[Array, Array]], groups: Labels | None = None
) -> tuple[float, tuple[float, float]]:
    """The median over a model's seeds, and DeLong's interval on the logit scale."""
    rows, texts = len(seeds[0][0]), seeds[0][1].shape[-1]
    distinct, units = np.unique(np.arange(rows) if groups is None else groups, return_inverse=True)
    values, variances = zip(*(_delong(*confidences, units) for confidences in seeds), strict=True)
    value = float(median(values))
    between_seeds = variance(values) / len(values) if len(values) > 1 else 0.0
    # A sample can't show what none of its texts did, and this fraction of them may yet do it.
    unseen = _Z**2 / (min(len(distinct), texts) + _Z**2)
    low, high = value * (1 - unseen), value + (1 - value) * unseen
    if 0 < value < 1:
        margin = _Z * (fmean(variances) + between_seeds) ** 0.5 / (value * (1 - value))
        low = min(low, float(expit(logit(value) - margin)))
        high = max(high, float(expit(logit(value) + margin)))
    return value, (low, high)


def _delong(in_scope: Array, out_of_scope: Array, units: Labels) -> tuple[float, float]:
    """The AUROC and its variance. Duplicates count once, as do a text's scores from each fold."""
    inside, outside = in_scope, np.atleast_2d(out_of_scope)
    by_row = _fraction_below(inside, outside)
    by_text = 1 - _fraction_below(outside, inside).mean(axis=0)
    value = float(by_row.mean())
    deviations = np.bincount(units, by_row - value) / len(by_row), (by_text - value) / len(by_text)
    return value, sum(float(d @ d) * len(d) / max(len(d) - 1, 1) for d in deviations)


def _fraction_below(values: Array, others: Array) -> Array:
    ordered = np.sort(others, axis=None)
    below, not_above = ordered.searchsorted(values, "left"), ordered.searchsorted(values, "right")
    return np.asarray((below + not_above) / (2 * len(ordered)))
