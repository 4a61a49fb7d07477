"""A cascade: the cheaper of two models answers, and hands its least sure rows to the other."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import cycle
from statistics import fmean

import numpy as np

from niyet.results.arrays import Array, Flags, SeedPredictions
from niyet.results.groups import EntryResults
from niyet.scoring.bootstrap import Bootstrap, Estimate
from niyet.scoring.costs import MESSAGES, costs_of, usage_of
from niyet.scoring.metrics import estimate_runs
from niyet.scoring.verdicts import Gain, Interval

FRACTIONS = (0.05, 0.1, 0.2)


@dataclass(frozen=True, kw_only=True)
class CascadePoint:
    """A cascade's score and costs when it hands on so many of the rows.

    Attributes
    ----------
    handed_on : float
        The fraction of the rows. 0 is the first model alone, and 1 the second alone.
    score : float
        By the comparison's metric.
    interval : (float, float)
        Its 95% interval.
    gain : Gain or None
        The paired gain over the first model alone, which itself has None.
    price_per_1000 : float or None
        Of 1,000 messages, in dollars. A model without a price is free, unless both are without.
    latency_ms : float or None
        The first model's latency, and the second's for that fraction of the messages. None
        with `mixed_hardware`.
    """

    handed_on: float
    score: float
    interval: Interval
    gain: Gain | None
    price_per_1000: float | None
    latency_ms: float | None


@dataclass(frozen=True, kw_only=True)
class Cascade:
    """What two models give together, worked out from their stored predictions.

    Attributes
    ----------
    first : str
        The model that answers every message: the cheaper by price, and then by latency.
    second : str
        The model that gets those of which the first is least sure.
    points : list of CascadePoint
        For 0, 5, 10, 20 and 100% handed on. Empty if the first model has no confidences.
    shared : bool
        Whether a latency was measured while other jobs shared the machine.
    mixed_hardware : bool
        Whether the latencies were measured on different hardware, and so can't be added. An
        endpoint's latency can be added to any.
    """

    first: str
    second: str
    points: list[CascadePoint]
    shared: bool
    mixed_hardware: bool


def cascade_of(
    models: Mapping[str, EntryResults],
    alone: Mapping[str, Estimate],
    bootstrap: Bootstrap,
    metric: str,
) -> Cascade:
    """Of two models, each with its own score in `alone`."""
    costs = {name: costs_of(one.jobs, one.runs) for name, one in models.items()}
    latencies = {name: known["latency_ms"] for name, (known, _) in costs.items()}
    usages = {name: usage_of(one.runs) for name, one in models.items()}
    prices = {name: usage and usage.price_per_1000 for name, usage in usages.items()}
    unsure = {name: any(r.confidence is None for r in one.runs) for name, one in models.items()}
    first, second = sorted(
        models, key=lambda name: (prices[name] or 0, latencies[name] or math.inf, unsure[name])
    )
    shared = any("latency_ms" in marked for _, marked in costs.values())
    machines = {job.hardware for one in models.values() for job in one.jobs if job.hardware}
    mixed = len(machines) > 1 and not any(usages.values())
    cascade = Cascade(first=first, second=second, points=[], shared=shared, mixed_hardware=mixed)
    if unsure[first]:
        return cascade
    priced = any(price is not None for price in prices.values())

    def point(part: float, score: Estimate, price: float, latency: float | None) -> CascadePoint:
        gap = score - alone[first]
        return CascadePoint(
            handed_on=part,
            score=score.value,
            interval=score.interval,
            gain=Gain(gap.value, gap.interval, gap.p_value) if part else None,
            price_per_1000=price if priced else None,
            latency_ms=latency,
        )

    quick, slow = (None, None) if mixed else (latencies[first], latencies[second])
    points = [point(0, alone[first], prices[first] or 0, quick)]
    for fraction in FRACTIONS:
        runs, spent = [], []
        for own, other in _paired(models[first].runs, models[second].runs):
            handed = _least_sure(own, fraction)
            runs.append(_combined(own, other, handed))
            spent.append(MESSAGES * float((_prices(own) + handed * _prices(other)).mean()))
        latency = None if quick is None or slow is None else quick + fraction * slow
        points.append(
            point(fraction, estimate_runs(runs, bootstrap)[metric], fmean(spent), latency)
        )
    points.append(point(1, alone[second], prices[second] or 0, slow))
    return replace(cascade, points=points)


def _paired(
    first: list[SeedPredictions], second: list[SeedPredictions]
) -> list[tuple[SeedPredictions, SeedPredictions]]:
    """Seed with seed. Those of the model that has fewer are used again."""
    pairs = zip(cycle(first), cycle(second))
    return [next(pairs) for _ in range(max(len(first), len(second)))]


def _least_sure(run: SeedPredictions, fraction: float) -> Flags:
    """Ties are broken at random, since rows are often sorted by intent."""
    assert run.confidence is not None
    lots = np.random.RandomState(0).permutation(len(run.gold))
    places = np.lexsort((lots, run.confidence)).argsort()
    return np.asarray(places < round(fraction * len(places)))


def _combined(own: SeedPredictions, other: SeedPredictions, handed: Flags) -> SeedPredictions:
    labels = list(dict.fromkeys([*own.labels, *other.labels]))
    places = {label: place for place, label in enumerate(labels)}
    theirs = np.array([places[label] for label in other.labels])[other.predicted]
    spans = None
    if own.spans is not None and other.spans is not None:
        spans = np.where(handed, other.spans, own.spans)
    confidence = None
    if own.confidence is not None and other.confidence is not None:
        confidence = np.where(handed, other.confidence, own.confidence)
    combined = own.with_labels(np.where(handed, theirs, own.predicted))
    return replace(combined, labels=labels, confidence=confidence, spans=spans)


def _prices(run: SeedPredictions) -> Array:
    """Of each row. One whose price isn't known costs the mean of the others."""
    if run.replies is None or np.isnan(run.replies.price).all():
        return np.zeros(len(run.gold))
    return np.nan_to_num(run.replies.price, nan=float(np.nanmean(run.replies.price)))
