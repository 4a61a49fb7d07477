"""Scores what a saved model answered, alone and against another's answers to the same rows."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from niyet.gate.outcome import CHECKED, LABELS, Change, IntentChange
from niyet.results.arrays import Flags, Labels, SeedPredictions
from niyet.scoring.bootstrap import ALPHA, Bootstrap, Estimate
from niyet.scoring.metrics import estimate_runs
from niyet.scoring.mistakes import worst_intents
from niyet.scoring.thresholds import CoveragePoint, precision_curve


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


def changes(before: Predictions, after: Answers) -> dict[str, Change]:
    old, new = before.estimates(), after.estimates()
    gaps = {name: new[name] - old[name] for name in CHECKED if name in old and name in new}
    return {
        name: Change(old[name].value, new[name].value, gap.value, gap.interval, gap.p_value)
        for name, gap in gaps.items()
    }


def worse_intents(old: Predictions, new: Answers) -> list[IntentChange]:
    before, lost = {one.intent: one.f1 for one in worst_intents(old.run)}, _lost_intents(old, new)
    fallen = [
        IntentChange(one.intent, one.rows, before[one.intent], one.f1, one.intent in lost)
        for one in worst_intents(new.run)
        if one.f1 < before[one.intent]
    ]
    return sorted(fallen, key=lambda one: (not one.lost, (one.new_f1 - one.old_f1) * one.rows))


def _lost_intents(old: Predictions, new: Answers) -> set[str]:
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
