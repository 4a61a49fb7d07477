"""From a model's out-of-fold predictions to its calibrator and threshold.

The leaderboard, `train` and `auto` all take theirs from here.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from niyet.inference.calibration import Calibration
from niyet.inference.refusals import is_fallback_intent
from niyet.results.arrays import Array, Flags, Labels, SeedPredictions
from niyet.results.groups import ResultGroup
from niyet.results.schema import NO_PREDICTION, NONE
from niyet.scoring.calibration import calibration_error, cross_calibrated, fit_calibration
from niyet.scoring.thresholds import (
    DEFAULT_PRECISION,
    CoveragePoint,
    as_threshold,
    default_threshold,
    point_at,
    point_for,
    precision_curve,
)


@dataclass(frozen=True, kw_only=True)
class Fallback:
    """The calibrated confidence below which a model should fall back, and what that costs.

    Attributes
    ----------
    threshold : float or None
        The lowest that reaches the target precision. None if none does.
    answered : float
        The coverage: the fraction of rows, out-of-scope ones included, that don't fall back.
    precision : float or None
        The fraction of the answered rows that are right. None if none is answered.
    answered_interval, precision_interval : (float, float) or None
        Their 95% intervals.
    out_of_scope_caught : float or None
        The fraction of out-of-scope rows that fall back. None if there are none.
    calibration_error : float
        The expected calibration error, over ten bins, on rows that didn't fit the calibrator.
    """

    calibration_error: float
    threshold: float | None
    answered: float
    precision: float | None
    out_of_scope_caught: float | None
    answered_interval: tuple[float, float] | None
    precision_interval: tuple[float, float] | None


@dataclass(frozen=True, kw_only=True)
class OperatingPoint(Fallback):
    """The threshold that a trained model is saved with, and its cross-validated figures.

    Attributes
    ----------
    threshold : float
        Below this confidence the model falls back.
    target_precision : float
        The precision that was asked for, or 0.95.
    reaches_target : bool
        Whether `precision` is at least that.
    answered, precision, answered_interval, precision_interval
        As in `Fallback`.
    out_of_scope_caught, calibration_error
        As in `Fallback`.
    rarely_answered : tuple of str
        The intents that had fewer than half of their rows answered rightly, the worst first.
    curve : tuple of CoveragePoint
        What other thresholds give on the same rows, the highest first.
    """

    threshold: float
    target_precision: float
    reaches_target: bool
    rarely_answered: tuple[str, ...]
    curve: tuple[CoveragePoint, ...] = field(repr=False)


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """A model's first choices for rows that it didn't learn."""

    run: SeedPredictions
    groups: Labels
    """Duplicates share a number."""
    intents: Sequence[str]
    """All that the model knows, tested or not."""
    folds: int
    """How many there are. Some may not have run."""
    refused: Flags | bool = False
    """The test rows that fall back for their text, whatever the confidence."""
    refused_out_of_scope: Flags | bool = False
    """The same, for each fold and out-of-scope text."""

    @classmethod
    def of(cls, group: ResultGroup, run: SeedPredictions) -> Self | None:
        """From stored results, which have no texts. None for predictions without confidences."""
        if run.confidence is None:
            return None
        intents = sorted({*run.labels, *group.benchmark.unscored_intents} - {NONE, NO_PREDICTION})
        return cls(run, group.duplicates, intents, len(group.benchmark.folds))

    @cached_property
    def calibration(self) -> Calibration:
        """Texts of no intent don't fit it, since their number says nothing of live traffic."""
        return fit_calibration(self._top, self.run.correct, len(self.intents))

    @cached_property
    def cross_calibrated(self) -> Array:
        return cross_calibrated(self._top, self.run.correct, len(self.intents), self.groups)

    @cached_property
    def curve(self) -> tuple[CoveragePoint, ...]:
        outside = self.calibration.confidence(self._out_of_scope_top(), len(self.intents))
        return precision_curve(
            np.append(self._confidence, outside),
            np.pad(self.run.correct, (0, len(outside))),
            np.pad(self._is_fallback[self.run.gold], (0, len(outside)), constant_values=True),
            np.append(self.groups, -1 - np.arange(len(outside))),
        )

    @cached_property
    def median_confidences(self) -> dict[str, float]:
        """For each tested intent, the highest threshold that answers half of its rows rightly."""
        earned = as_threshold(np.nan_to_num(self._confidence * self.run.correct))
        return {
            intent: float(np.quantile(earned[self.run.gold == number], 0.5, method="higher"))
            for number, intent in enumerate(self.run.intents)
            if not is_fallback_intent(intent)
        }

    def fallback(self, precision: float) -> Fallback:
        return self._figures(point_for(self.curve, precision))

    def operating_point(
        self, threshold: float | None = None, target: float = DEFAULT_PRECISION
    ) -> OperatingPoint:
        """Without a `threshold`, the default one."""
        if threshold is None:
            in_scope = (intent for intent in self.intents if not is_fallback_intent(intent))
            highest = min((self.median_confidences.get(one, 0) for one in in_scope), default=0)
            threshold = default_threshold(self.curve, highest)
        figures = self._figures(point_at(self.curve, threshold))
        return OperatingPoint(
            **vars(figures),
            target_precision=target,
            reaches_target=(figures.precision or 0) >= target,
            rarely_answered=rarely_answered(self.median_confidences, threshold),
            curve=self.curve,
        )

    def _figures(self, point: CoveragePoint | None) -> Fallback:
        there = point or CoveragePoint(1, 0, 0.0, None, None)
        return Fallback(
            calibration_error=calibration_error(self.cross_calibrated, self.run.correct),
            threshold=point.threshold if point else None,
            answered=there.coverage,
            precision=there.precision,
            out_of_scope_caught=there.out_of_scope_recall,
            answered_interval=there.coverage_interval,
            precision_interval=there.precision_interval,
        )

    @property
    def _top(self) -> Array:
        assert self.run.confidence is not None
        return self.run.confidence

    @cached_property
    def _is_fallback(self) -> Flags:
        return np.array([label == NONE or is_fallback_intent(label) for label in self.run.labels])

    @cached_property
    def _confidence(self) -> Array:
        """NaN for a row that falls back at any threshold."""
        confidence = self.calibration.confidence(self._top, len(self.intents))
        return np.where(self.refused | self._is_fallback[self.run.predicted], np.nan, confidence)

    def _out_of_scope_top(self) -> Array:
        """Every fold predicts every text, and each counts once, as a test row does."""
        if (top := self.run.out_of_scope) is None:
            return np.empty(0)
        refused = self.refused_out_of_scope | self._is_fallback[self.run.out_of_scope_predicted]
        each = np.where(refused, np.nan, top)
        return np.concatenate([own[fold :: self.folds] for fold, own in enumerate(each)])


def rarely_answered(median_confidences: Mapping[str, float], threshold: float) -> tuple[str, ...]:
    worst_first = sorted(median_confidences.items(), key=lambda pair: pair[1])
    return tuple(intent for intent, median in worst_first if median < threshold or not median)
