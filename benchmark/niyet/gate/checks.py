"""Has saved models answer labelled rows, exactly as `predict` does, and checks their scores."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from niyet.data.dataset import Entity, Row, scorable
from niyet.data.duplicates import Duplicates, has_near_copy
from niyet.data.out_of_scope import INTENT as OUT_OF_SCOPE
from niyet.errors import InputError, first_few
from niyet.gate.rows import scored_as
from niyet.gate.scores import (
    LABELS,
    OF_INTENTS,
    Comparison,
    Evaluation,
    Predictions,
    changes,
    worse_intents,
)
from niyet.inference.classifier import Classifier, Prediction
from niyet.inference.manifest import Manifest, read_manifest
from niyet.inference.refusals import row_hash
from niyet.models.loading import open_model
from niyet.results.arrays import Array, Flags, SeedPredictions
from niyet.scoring.bootstrap import ALPHA
from niyet.scoring.mistakes import worst_intents

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SavedModel:
    folder: str
    """As the user named it."""
    path: Path
    threshold: float | None
    trust_code: bool
    renames: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def manifest(self) -> Manifest:
        return read_manifest(self.path)

    @cached_property
    def intents(self) -> dict[str, str]:
        """Its labels, each with the name that it is scored under."""
        return {label: scored_as(label, self.renames) for label in self.manifest.labels}

    def predict(self, rows: Sequence[Row]) -> list[Prediction]:
        model, manifest = open_model(self.path, self.trust_code)
        with Classifier(model, manifest) as classifier:
            if manifest != self.manifest:
                raise InputError(f"{self.folder} was replaced while it was being scored; try again")
            return classifier.predict([row.text for row in rows], top=1, threshold=self.threshold)

    def seen(self, rows: Sequence[Row]) -> Flags | None:
        """The rows that it was trained on, or on near copies of, with a warning of any."""
        if self.manifest.row_hashes is None:
            return None
        hashes = set(self.manifest.row_hashes)
        seen = np.array([row_hash(row.text) in hashes for row in rows])
        labels = defaultdict(list)
        for label, intent in self.intents.items():
            labels[intent].append(label)
        asked = [(at, label) for at, row in enumerate(rows) for label in labels[row.intent]]
        examples = (replace(rows[at], intent=label) for at, label in asked)
        for at, _ in compress(asked, has_near_copy(examples, self.manifest.near_hashes or [])):
            seen[at] = True
        if seen.any():
            logger.warning(
                "%s was trained on %s of these %s rows, or on near copies, which flatters its "
                "scores",
                *(self.folder, f"{seen.sum():,}", f"{len(rows):,}"),
            )
        return seen


def evaluate_model(
    new: SavedModel,
    old: SavedModel | None,
    rows: Sequence[Row],
    metric: str,
    minimums: Mapping[str, float],
    *,
    data: str,
    skipped: int,
) -> Evaluation:
    rows = [replace(row, intent=scored_as(row.intent, new.renames)) for row in rows]
    _require_rows_for(list(minimums), rows)
    predictions, seen = new.predict(rows), new.seen(rows)
    groups = Duplicates.of(rows).numbers()
    answers = _answers(rows, predictions, new, groups)
    estimates = answers.estimates(seen)
    scores: dict[str, Any] = {name: estimate.value for name, estimate in estimates.items()}
    failures = [
        _shortfall(name, scores.get(name), least)
        for name, least in minimums.items()
        if name not in scores or scores[name] < least
    ]
    comparison = _compare(new, old, rows, predictions, groups, metric) if old else None
    failures += _regressions(comparison) if comparison else []
    return Evaluation(
        model=new.folder,
        data=data,
        n=len(rows),
        splits=dict(Counter(row.split for row in rows if row.split)),
        skipped=skipped,
        **scores,
        threshold=new.manifest.threshold if new.threshold is None else new.threshold,
        fallbacks=dict(Counter(str(p.reason) for p in predictions if p.fallback).most_common()),
        out_of_scope_rows=int(answers.out_of_scope.sum()),
        seen_in_training=_count(seen),
        intervals={name: estimate.interval for name, estimate in estimates.items()},
        unknown_intents=_unknown(rows, new),
        intents=worst_intents(answers.run),
        curve=answers.curve(),
        against=comparison,
        failures=failures,
        passed=not failures,
    )


def _require_rows_for(metrics: Sequence[str], rows: Sequence[Row]) -> None:
    """A check that can't be made is an error, and never a pass."""
    if "span_f1" in metrics and not any(row.entities for row in rows):
        raise InputError("span_f1 can't be checked: the rows have no entities")
    outside = sum(row.intent == OUT_OF_SCOPE for row in rows)
    for metric in ("out_of_scope_recall", "in_scope_accuracy"):
        if metric in metrics and not outside:
            raise InputError(f"{metric} can't be checked: no row is out of scope")
    if "in_scope_accuracy" in metrics and outside == len(rows):
        raise InputError("in_scope_accuracy can't be checked: every row is out of scope")


def _answers(
    rows: Sequence[Row], predictions: Sequence[Prediction], model: SavedModel, groups: Sequence[int]
) -> Predictions:
    gold, predicted = [row.intent for row in rows], [model.intents[p.intent] for p in predictions]
    labels = sorted(set(gold)) + sorted(set(predicted) - set(gold))
    number = {label: position for position, label in enumerate(labels)}
    run = SeedPredictions(
        seed=model.manifest.seed,
        labels=labels,
        gold=np.array([number[intent] for intent in gold]),
        predicted=np.array([number[intent] for intent in predicted]),
        confidence=np.array([p.confidence for p in predictions]),
        spans=_span_counts(rows, predictions) if any(row.entities for row in rows) else None,
        perturbed={},
        out_of_scope=None,
    )
    return Predictions(
        run=run,
        answered=np.array([not p.fallback for p in predictions]),
        refused=np.array([p.reason not in (None, "low_confidence") for p in predictions]),
        out_of_scope=np.array([intent == OUT_OF_SCOPE for intent in gold]),
        groups=np.array(groups),
    )


def _span_counts(rows: Sequence[Row], predictions: Sequence[Prediction]) -> Array:
    """As `SeedPredictions.spans`. Nobody labels an out-of-scope row's entities, so it has none."""

    def spans(entities: Sequence[Entity]) -> set[tuple[int, int, str]]:
        return {(entity.start, entity.end, entity.label) for entity in entities}

    counts, judged = np.zeros((2, len(rows))), scorable(rows, [p.entities for p in predictions])
    for i, (row, entities) in enumerate(zip(rows, judged, strict=True)):
        if row.intent != OUT_OF_SCOPE or row.entities:
            gold, found = spans(row.entities), spans(entities)
            counts[:, i] = 2 * len(gold & found), len(gold) + len(found)
    return counts


def _compare(
    new: SavedModel,
    old: SavedModel,
    rows: Sequence[Row],
    predictions: Sequence[Prediction],
    groups: Sequence[int],
    metric: str,
) -> Comparison:
    """On the rows that the old model could get right, so that a gain on others hides no loss."""
    knew, knows = set(old.intents.values()), set(new.intents.values())
    unknown, dropped = _unknown(rows, old), sorted(knew - knows - {OUT_OF_SCOPE})
    compared = [at for at, row in enumerate(rows) if row.intent not in unknown]
    if not (compared or dropped):
        raise InputError(
            f"{old.folder} knows none of the rows' intents, so nothing can be compared"
        )
    comparison = Comparison(
        model=old.folder,
        metric=metric,
        threshold=old.manifest.threshold,
        n=len(compared),
        new_intents=unknown,
        dropped_intents=dropped,
        seen_in_training=_count(old.seen(rows)),
    )
    if not compared:
        return replace(comparison, worse=True)
    _require_rows_for([metric], [rows[at] for at in compared])
    answered = (old, old.predict(rows)), (new, predictions)

    def both(places: Sequence[int]) -> list[Predictions]:
        own, numbers = [rows[at] for at in places], [groups[at] for at in places]
        return [_answers(own, [said[at] for at in places], one, numbers) for one, said in answered]

    before, after = both(compared)
    found = changes(before, after)
    of_intents = metric if metric in OF_INTENTS else OF_INTENTS[0]
    deciding = (metric, of_intents, "span_f1", "out_of_scope_recall")
    checked = [name for name in found if name in deciding]
    checked += ["precision"] if metric == "precision" and not after.answered.any() else []
    # By F1 or accuracy, only a model that learned out-of-scope rows can be right on them.
    inside = [at for at in compared if rows[at].intent != OUT_OF_SCOPE]
    if OUT_OF_SCOPE in knew ^ knows and inside:
        before, after = both(inside)
        found |= {name: one for name, one in changes(before, after).items() if name in OF_INTENTS}
    comparison = replace(
        comparison,
        checked=checked,
        changes=found,
        fixed=int((after.run.correct & ~before.run.correct).sum()),
        broken=int((before.run.correct & ~after.run.correct).sum()),
        worse_intents=worse_intents(before, after),
    )
    return replace(comparison, worse=any(_regressions(comparison)))


def _unknown(rows: Sequence[Row], model: SavedModel) -> dict[str, int]:
    known = {*model.intents.values(), OUT_OF_SCOPE}
    return dict(Counter(row.intent for row in rows if row.intent not in known).most_common())


def _count(seen: Flags | None) -> int | None:
    return None if seen is None else int(seen.sum())


def _shortfall(metric: str, score: float | None, least: float) -> str:
    if score is None:
        return f"{LABELS[metric]} can't reach its minimum, since the model answers no row."
    return f"{LABELS[metric]} is {score:.2%}, below the minimum of {least * 100:g}%."


def _regressions(comparison: Comparison) -> Iterator[str]:
    if dropped := comparison.dropped_intents:
        yield (
            f"The model no longer knows {first_few(dropped)}, which {comparison.model} does. If "
            f"that is meant, --rename FROM=TO names what an intent became, or {OUT_OF_SCOPE}."
        )
    for name in comparison.checked:
        if not (change := comparison.changes.get(name)):
            yield f"{LABELS[name]} can't be compared, since the model answers no row."
        elif change.difference < 0 and change.p_value < ALPHA:
            yield (
                f"{LABELS[name]} is significantly worse than that of {comparison.model}: "
                f"{change.new:.1%} against {change.old:.1%}."
            )
    for one in comparison.worse_intents:
        if one.lost and one.intent not in dropped:
            yield (
                f"The intent {one.intent} is significantly worse than in {comparison.model}: an F1 "
                f"of {one.new_f1:.1%} against {one.old_f1:.1%}."
            )
