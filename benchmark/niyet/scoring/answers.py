"""Scores what a saved model answered, alone and against another's answers to the same rows."""

from dataclasses import dataclass

import numpy as np

from niyet.results.arrays import Flags, SeedPredictions
from niyet.scoring.bootstrap import Bootstrap, Estimate
from niyet.scoring.evaluation import CHECKED, LABELS, Change, IntentChange
from niyet.scoring.metrics import estimate_runs
from niyet.scoring.mistakes import worst_intents
from niyet.scoring.operating_points import precision_curve
from niyet.scoring.thresholds import CoveragePoint


@dataclass(frozen=True, eq=False)
class Answers:
    """Each array has an item for each row."""

    run: SeedPredictions
    answered: Flags
    refused: Flags
    """Those that fall back at any threshold."""
    out_of_scope: Flags
    seen: Flags | None

    @property
    def seen_rows(self) -> int | None:
        return None if self.seen is None else int(self.seen.sum())

    def curve(self) -> tuple[CoveragePoint, ...]:
        assert self.run.confidence is not None
        confidence = np.where(self.refused, np.nan, self.run.confidence)
        return precision_curve(confidence, self.run.correct, confidence[self.out_of_scope])

    def estimates(self, bootstrap: Bootstrap) -> dict[str, Estimate]:
        """Of each metric that has rows to be measured on, in the order of `LABELS`."""
        correct, everything = self.run.correct, np.ones_like(self.answered)
        fractions = {
            "coverage": (self.answered, everything),
            "precision": (correct, self.answered),
            "out_of_scope_recall": (~self.answered, self.out_of_scope),
        }
        if self.out_of_scope.any():
            fractions["in_scope_accuracy"] = correct, ~self.out_of_scope
        if self.seen is not None and self.seen.any():
            fractions["unseen_accuracy"] = correct, ~self.seen
        found = estimate_runs([self.run], bootstrap) | {
            name: _fraction(hits, among, bootstrap)
            for name, (hits, among) in fractions.items()
            if among.any()
        }
        return {name: found[name] for name in LABELS if name in found}


def changes(old: dict[str, Estimate], new: dict[str, Estimate]) -> dict[str, Change]:
    gaps = {name: new[name] - old[name] for name in CHECKED if name in old and name in new}
    return {
        name: Change(old[name].value, new[name].value, gap.value, gap.interval, gap.p_value)
        for name, gap in gaps.items()
    }


def worse_intents(old: SeedPredictions, new: SeedPredictions) -> list[IntentChange]:
    before = {one.intent: one.f1 for one in worst_intents(old)}
    fallen = [
        IntentChange(one.intent, one.rows, before[one.intent], one.f1)
        for one in worst_intents(new)
        if one.f1 < before[one.intent]
    ]
    return sorted(fallen, key=lambda one: (one.new_f1 - one.old_f1) * one.rows)


def _fraction(hits: Flags, among: Flags, bootstrap: Bootstrap) -> Estimate:
    value, weights = float(hits[among].mean()), among.astype(float)
    part, whole = bootstrap.total(hits * weights), bootstrap.total(weights)
    # A resample with none of those rows says nothing.
    replicates = np.where(whole > 0, part / np.maximum(whole, 1), value)
    return bootstrap.estimate([value], [replicates], weights, weights)
