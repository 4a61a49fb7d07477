"""A saved model's scores on labelled rows, alone and against another's on the same rows."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import bdtr

from niyet.results.arrays import Flags, Labels, SeedPredictions
from niyet.scoring.bootstrap import ALPHA, Bootstrap, Estimate
from niyet.scoring.metrics import estimate_runs
from niyet.scoring.mistakes import IntentScore, worst_intents
from niyet.scoring.thresholds import CoveragePoint, precision_curve
from niyet.scoring.verdicts import Interval

LABELS = {
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1",
    "weighted_f1": "Weighted F1",
    "span_f1": "Span F1",
    "coverage": "Coverage",
    "precision": "Precision",
    "in_scope_accuracy": "In-scope accuracy",
    "out_of_scope_recall": "Out-of-scope recall",
    "unseen_accuracy": "Accuracy on unseen rows",
}
"""The metrics, each of which is an attribute of `Evaluation`."""
CHECKED = tuple(name for name in LABELS if name != "unseen_accuracy")
"""Those that are over the same rows for any model, and so can be compared or given a minimum."""
OF_INTENTS = ("weighted_f1", "macro_f1", "accuracy", "in_scope_accuracy")


@dataclass(frozen=True)
class Change:
    """One metric of two models, by a paired bootstrap.

    Attributes
    ----------
    old, new, difference : float
        The two scores, and the new one less the old one.
    interval : (float, float)
        The 95% interval of the difference.
    p_value : float
        Two-sided, against no difference.
    """

    old: float
    new: float
    difference: float
    interval: Interval
    p_value: float


@dataclass(frozen=True)
class IntentChange:
    """Two models' F1 on one intent.

    Attributes
    ----------
    intent : str
        Its name.
    rows : int
        Its rows.
    old_f1, new_f1 : float
        As fractions.
    lost : bool
        The new model gets at most half as many of its rows right, and that is no luck: by a sign
        test, with Bonferroni's correction for the number of intents.
    """

    intent: str
    rows: int
    old_f1: float
    new_f1: float
    lost: bool


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """A model against an older one, on the same rows.

    Attributes
    ----------
    model : str
        The older model's folder.
    metric : str
        The one that was asked for.
    threshold : float
        The older model's. A lower one in the new model costs out-of-scope recall.
    checked : list of str
        The metrics that decide: that one, one of the intents, and those of the entities and the
        out-of-scope rows where there are any.
    worse : bool
        The new model is lower on one of them, with p below 0.05, or has dropped or lost an intent.
    n : int
        The rows that are compared.
    new_intents : dict of str to int
        The intents that the old model never knew, with their rows, which are not compared.
    changes : dict of str to Change
        Each metric that both models have.
    fixed, broken : int
        The rows that only the new model gets right, and those that only the old one does.
    worse_intents : list of IntentChange
        Those whose F1 fell, the most rows' worth first, after any that are lost.
    dropped_intents : list of str
        The intents that only the old model knows.
    seen_in_training : int or None
        The rows that the old model was trained on, with near copies.
    """

    model: str
    metric: str
    threshold: float
    checked: list[str] = field(default_factory=list)
    worse: bool = False
    n: int
    new_intents: dict[str, int]
    changes: dict[str, Change] = field(default_factory=dict)
    fixed: int = 0
    broken: int = 0
    worse_intents: list[IntentChange] = field(default_factory=list)
    dropped_intents: list[str]
    seen_in_training: int | None


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """A saved model's scores on labelled rows. Scores are fractions.

    Attributes
    ----------
    model, data : str
        What was scored, and on what.
    n : int
        The rows that were scored, with duplicates and out-of-scope rows.
    splits : dict of str to int
        How many of them each part has, where the data names its parts.
    skipped : int
        The rows that can't be scored, since they lack a text or an intent.
    accuracy, macro_f1, weighted_f1 : float
        Of the most probable intent of all `n` rows, whether or not the model falls back.
    span_f1 : float or None
        Of the entities. None if the rows have none.
    threshold : float
        The confidence below which the model fell back.
    coverage : float
        The fraction of the `n` rows that don't fall back.
    precision : float or None
        The fraction of those that are right. None if there are none.
    fallbacks : dict of str to int
        How many rows fall back for each reason.
    out_of_scope_rows : int
        The rows that belong to no intent.
    out_of_scope_recall, in_scope_accuracy : float or None
        The fraction of those that fall back, and the accuracy on the rest. None without such rows.
    seen_in_training : int or None
        The rows that the model was trained on, with near copies. None for a folder with no hashes
        of its rows.
    unseen_accuracy : float or None
        The accuracy on the rest, where some rows were seen and some not.
    intervals : dict of str to (float, float)
        The 95% interval of each score.
    unknown_intents : dict of str to int
        The intents that the model doesn't know, with their rows. Those count as wrong.
    intents : list of IntentScore
        Each intent's scores, the lowest F1 first.
    curve : tuple of CoveragePoint
        What other thresholds give on these rows, the highest first.
    against : Comparison or None
        With the older model, if one was given.
    failures : list of str
        A sentence for each check that failed.
    passed : bool
        No check failed.

    Examples
    --------
    >>> scores = niyet.evaluate("bank-model", "bnkd-mini", min_score={"coverage": 0.5})
    >>> scores.passed, scores.seen_in_training == scores.n
    (True, True)
    """

    model: str
    data: str
    n: int
    splits: dict[str, int]
    skipped: int
    accuracy: float
    macro_f1: float
    weighted_f1: float
    span_f1: float | None = None
    threshold: float
    coverage: float
    precision: float | None = None
    fallbacks: dict[str, int]
    out_of_scope_rows: int
    out_of_scope_recall: float | None = None
    in_scope_accuracy: float | None = None
    seen_in_training: int | None
    unseen_accuracy: float | None = None
    intervals: dict[str, Interval] = field(repr=False)
    unknown_intents: dict[str, int]
    intents: list[IntentScore] = field(repr=False)
    curve: tuple[CoveragePoint, ...] = field(repr=False)
    against: Comparison | None = field(repr=False)
    failures: list[str]
    passed: bool


@dataclass(frozen=True, eq=False)
class Predictions:
    """Each array has an item for each row."""

    run: SeedPredictions
    answered: Flags
    refused: Flags
    """Those that fall back at any threshold."""
    out_of_scope: Flags
    groups: Labels
    """Near copies share a number."""

    def curve(self) -> tuple[CoveragePoint, ...]:
        assert self.run.confidence is not None
        confidence = np.where(self.refused, np.nan, self.run.confidence)
        return precision_curve(confidence, self.run.correct, self.out_of_scope, self.groups)

    def estimates(self, seen: Flags | None = None) -> dict[str, Estimate]:
        """Of each metric that has rows to be measured on, in the order of `LABELS`.

        Predictions for the same rows get the same resamples.
        """
        bootstrap = Bootstrap(self.run.gold, self.groups)
        correct, everything = self.run.correct, np.ones_like(self.answered)
        fractions = {
            "coverage": (self.answered, everything),
            "precision": (correct, self.answered),
            "out_of_scope_recall": (~self.answered, self.out_of_scope),
        }
        if self.out_of_scope.any():
            fractions["in_scope_accuracy"] = correct, ~self.out_of_scope
        if seen is not None and seen.any():
            fractions["unseen_accuracy"] = correct, ~seen
        found = estimate_runs([self.run], bootstrap) | {
            name: _fraction(hits, among, bootstrap)
            for name, (hits, among) in fractions.items()
            if among.any()
        }
        return {name: found[name] for name in LABELS if name in found}


def changes(before: Predictions, after: Predictions) -> dict[str, Change]:
    old, new = before.estimates(), after.estimates()
    gaps = {name: new[name] - old[name] for name in CHECKED if name in old and name in new}
    return {
        name: Change(old[name].value, new[name].value, gap.value, gap.interval, gap.p_value)
        for name, gap in gaps.items()
    }


def worse_intents(old: Predictions, new: Predictions) -> list[IntentChange]:
    before, lost = {one.intent: one.f1 for one in worst_intents(old.run)}, _lost_intents(old, new)
    fallen = [
        IntentChange(one.intent, one.rows, before[one.intent], one.f1, one.intent in lost)
        for one in worst_intents(new.run)
        if one.f1 < before[one.intent]
    ]
    return sorted(fallen, key=lambda one: (not one.lost, (one.new_f1 - one.old_f1) * one.rows))


def _lost_intents(old: Predictions, new: Predictions) -> set[str]:
    """One intent among many can fall to nothing, and move no mean significantly."""
    lost, intents = set(), old.run.intents
    was, now = old.run.correct & ~old.out_of_scope, new.run.correct
    for number, intent in enumerate(intents):
        own = old.run.gold == number
        if 2 * now[own].sum() <= was[own].sum():
            gains = np.bincount(old.groups[own], now[own].astype(int) - was[own])
            if bdtr((gains > 0).sum(), np.count_nonzero(gains), 0.5) * len(intents) < ALPHA / 2:
                lost.add(intent)
    return lost


def _fraction(hits: Flags, among: Flags, bootstrap: Bootstrap) -> Estimate:
    value, weights = float(hits[among].mean()), among.astype(float)
    part, whole = bootstrap.total(hits * weights), bootstrap.total(weights)
    # A resample with none of those rows says nothing.
    replicates = np.where(whole > 0, part / np.maximum(whole, 1), value)
    return bootstrap.estimate([value], [replicates], weights, weights)
