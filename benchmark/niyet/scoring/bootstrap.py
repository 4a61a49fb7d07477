"""The paired bootstrap: how far scores, and differences between them, could be luck."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median

import numpy as np
from scipy import sparse
from scipy.special import ndtr, ndtri

from niyet.results.arrays import Array, Labels
from niyet.results.groups import ResultGroup

RESAMPLES = 1000
ALPHA = 0.05
_Z = 1.959964
# Small enough that the counts of a step stay in the processor's cache.
_RESAMPLES_AT_ONCE = 100
# More groups of duplicates than this are dealt at random into as many blocks, which are drawn
# whole. That leaves the variance as it is, and keeps time and memory flat.
_MAX_UNITS = 4096


@dataclass(frozen=True)
class Estimate:
    value: float
    replicates: Array
    """The value on each resample. Models on the same rows share the resamples."""

    interval: tuple[float, float]
    """At 95%."""
    min_error: float
    """Resamples can't show what no row did, so a standard error is never taken to be less."""

    @property
    def margin(self) -> float:
        """1.96 standard errors.

        It comes from the replicates' spread, not their percentiles: resampling loses rows of small
        intents, which shifts all replicates of an F1 down.
        """
        return _Z * max(float(self.replicates.std(ddof=1)), self.min_error)

    @property
    def p_value(self) -> float:
        """Two-sided, against a true value of zero."""
        return float(_p_values(np.array(self.value), np.array(self.margin / _Z)))

    def __sub__(self, other: "Estimate") -> "Estimate":
        value, replicates = self.value - other.value, self.replicates - other.replicates
        gap = Estimate(value, replicates, (-1, 1), max(self.min_error, other.min_error))
        return replace(gap, interval=(max(-1.0, value - gap.margin), min(1.0, value + gap.margin)))


def average(estimates: Sequence[Estimate]) -> Estimate:
    """Of independent scores: the distances to their bounds add as errors do (Zou's MOVER)."""
    value = fmean(estimate.value for estimate in estimates)
    distances = [[*np.subtract(one.interval, one.value), one.min_error] for one in estimates]
    below, above, min_error = (np.linalg.norm(distances, axis=0) / len(estimates)).tolist()
    replicates = np.mean([estimate.replicates for estimate in estimates], axis=0)
    return Estimate(
        value, replicates, (max(0.0, value - below), min(1.0, value + above)), min_error
    )


class Bootstrap:
    """One set of resamples of the test rows, for every model that was tested on them.

    Duplicates are drawn together, as the single observation that they are. The draws come from
    RandomState, whose stream numpy never changes, so a published table can be made again.
    """

    def __init__(self, gold: Labels, duplicates: Labels, seed: int = 0) -> None:
        self.gold = gold
        random = np.random.RandomState(seed)
        _, self._groups = np.unique(duplicates, return_inverse=True)
        self._units = random.permutation(self._groups.max() + 1)[self._groups] % _MAX_UNITS
        count = int(self._units.max()) + 1
        drawn = np.empty((RESAMPLES, count), dtype=np.uint8)
        for times in drawn:
            times[:] = np.bincount(random.randint(count, size=count), minlength=count)
        steps = np.split(drawn, RESAMPLES // _RESAMPLES_AT_ONCE)
        self._weights = [np.ascontiguousarray(step.T, dtype=np.float32) for step in steps]
        self._width = int(gold.max()) + 1
        self.support = self.tally(gold, np.arange(len(gold)))

    @classmethod
    def of(cls, group: ResultGroup) -> "Bootstrap":
        gold = group.everyone[0][1].runs[0].gold
        return cls(gold, group.duplicates, seed=int(group.newest.benchmark[:8], 16))

    def __iter__(self) -> Iterator[Labels]:
        """The rows of each resample."""
        for times in (times for step in self._weights for times in step.T):
            yield np.repeat(np.arange(len(self.gold)), times.astype(int)[self._units])

    def total(self, values: Array) -> Array:
        """The sum of the rows' values in each resample."""
        by_unit = np.bincount(self._units, values).astype(np.float32)
        return np.concatenate([by_unit @ weights for weights in self._weights])

    def tally(self, labels: Labels, rows: Labels) -> list[Array]:
        """How often those rows have each gold intent as label: intents x resamples, in steps."""
        rows = rows[labels[rows] < self._width]
        cells = (np.ones(len(rows), dtype=np.float32), (labels[rows], self._units[rows]))
        table = sparse.csr_array(cells, shape=(self._width, len(self._weights[0])))
        return [table @ weights for weights in self._weights]

    def estimate(
        self, values: list[float], replicates: list[Array], seeds: Array, row_weights: Array
    ) -> Estimate:
        """The median over a model's seeds, each with a value, replicates and predictions."""
        scores = np.array(replicates, dtype=float)
        if len(scores) > 1:
            # Seeded by the predictions, so that models draw independently, whoever else is there.
            random = np.random.RandomState(zlib.crc32(seeds.tobytes()))
            drawn = random.randint(len(scores), size=scores.shape)
            scores = np.median(np.take_along_axis(scores, drawn, axis=0), axis=0, keepdims=True)
        # The number of distinct rows, or fewer where they count unequally (Kish's formula).
        totals = np.bincount(self._groups, row_weights)
        rows = float(totals.sum() ** 2 / (totals @ totals)) if totals.any() else 1.0
        return _with_interval(median(values), scores[0], rows)


def shared_ranks(estimates: Sequence[Estimate]) -> list[int]:
    """The best model shares its rank with all that it doesn't clearly beat; so on with the rest."""
    if not estimates:
        return []
    order = sorted(range(len(estimates)), key=lambda position: -estimates[position].value)
    margins = rank_margins(estimates)
    ranks, left = [0] * len(order), order
    while left:
        for place in left:
            ranks[place] = len(order) - len(left) + 1
        best, lead = left[0], estimates[left[0]].value
        left = [place for place in left if lead - estimates[place].value > margins[best, place]]
    return ranks


def rank_margins(estimates: Sequence[Estimate]) -> Array:
    """For each pair, the gap beyond which it differs, after Holm's correction over all pairs.

    Holm's steps end at the level ALPHA / k, where k pairs are left. So that one level gives all
    of its decisions, and an interval at that level agrees with the ranks.
    """
    values = np.array([estimate.value for estimate in estimates])
    covariance = np.atleast_2d(np.cov([estimate.replicates for estimate in estimates]))
    variance = np.add.outer(covariance.diagonal(), covariance.diagonal()) - 2 * covariance
    errors = np.sqrt(variance.clip(min=max(estimate.min_error for estimate in estimates) ** 2))
    pairs = np.triu_indices(len(values), k=1)
    p_values = np.sort(_p_values(np.subtract.outer(values, values)[pairs], errors[pairs]))
    passed = np.logical_and.accumulate(p_values * np.arange(len(p_values), 0, -1) < ALPHA)
    return np.asarray(-ndtri(ALPHA / 2 / max(int((~passed).sum()), 1)) * errors)


def _p_values(differences: Array, errors: Array) -> Array:
    return np.asarray(2 * ndtr(-np.abs(differences) / errors))


def _with_interval(value: float, replicates: Array, rows: float) -> Estimate:
    """With Wilson's interval, for as many rows as would give the replicates' variance.

    That is at most `rows`, as in Korn and Graubard's method, so 0% and 100% are no special case.
    """
    if not -1e-9 < value < 1 + 1e-9:
        raise ValueError(f"a metric's scores must lie between 0 and 1, and one is {value}")
    spread, variance = value * (1 - value), float(replicates.var(ddof=1))
    # The replicates' mean stands in where seeds vary around a median of 0% or 100%.
    center = value if spread > 1e-9 else float(replicates.mean())
    size = min(rows, center * (1 - center) / variance) if variance > 1e-12 else rows
    pull = _Z**2 / size
    middle = (value + pull / 2) / (1 + pull)
    half = float(np.sqrt(pull * max(spread, 0) + pull**2 / 4)) / (1 + pull)
    low, high = max(0.0, min(value, middle - half)), min(1.0, max(value, middle + half))
    return Estimate(value, replicates, (low, high), _Z / (rows + _Z**2))
