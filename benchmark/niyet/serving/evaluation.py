"""Has saved models answer labelled rows, exactly as `predict` does, and checks their scores."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from niyet.data.dataset import Entity, Row
from niyet.data.out_of_scope import INTENT as OUT_OF_SCOPE
from niyet.errors import InputError
from niyet.inference.gibberish import row_hash
from niyet.results.arrays import Array, SeedPredictions
from niyet.scoring.answers import Answers, changes, worse_intents
from niyet.scoring.bootstrap import ALPHA, Bootstrap, Estimate
from niyet.scoring.evaluation import LABELS, Comparison, Evaluation
from niyet.scoring.mistakes import worst_intents
from niyet.serving.classifier import Prediction, load_model
from niyet.serving.labelled import scored_as
from niyet.serving.manifest import Manifest, read_manifest
from niyet.text import turkish

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SavedModel:
    folder: str
    """As the user named it."""
    path: Path
    threshold: float | None
    trust_code: bool

    @cached_property
    def manifest(self) -> Manifest:
        return read_manifest(self.path)

    def predict(self, rows: Sequence[Row]) -> list[Prediction]:
        with load_model(self.path, trust_code=self.trust_code) as classifier:
            return classifier.predict([row.text for row in rows], top=1, threshold=self.threshold)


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
    _require_rows_for([*minimums, *([metric] if old else [])], rows)
    predictions = new.predict(rows)
    answers = _answers(new, rows, predictions)
    bootstrap = Bootstrap(answers.run.gold, np.array(_duplicate_groups(rows)))
    estimates = answers.estimates(bootstrap)
    scores: dict[str, Any] = {name: estimate.value for name, estimate in estimates.items()}
    failures = [
        _shortfall(name, scores.get(name), least)
        for name, least in minimums.items()
        if name not in scores or scores[name] < least
    ]
    comparison = None
    if old:
        comparison = _compare(new, old, rows, answers, estimates, bootstrap, metric)
        failures += [_regression(comparison)] if comparison.worse else []
    known = {*new.manifest.labels, OUT_OF_SCOPE}
    unknown = Counter(row.intent for row in rows if row.intent not in known)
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
        seen_in_training=answers.seen_rows,
        intervals={name: estimate.interval for name, estimate in estimates.items()},
        unknown_intents=dict(unknown.most_common()),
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


def _answers(model: SavedModel, rows: Sequence[Row], predictions: list[Prediction]) -> Answers:
    gold, predicted = [row.intent for row in rows], [scored_as(p.intent) for p in predictions]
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
    seen = None
    if model.manifest.row_hashes is not None:
        hashes = set(model.manifest.row_hashes)
        seen = np.array([row_hash(row.text) in hashes for row in rows])
    if seen is not None and seen.any():
        message = "%s was trained on %s of these %s rows, which flatters its scores"
        logger.warning(message, model.folder, f"{seen.sum():,}", f"{len(rows):,}")
    return Answers(
        run=run,
        answered=np.array([not p.fallback for p in predictions]),
        refused=np.array([p.reason not in (None, "low_confidence") for p in predictions]),
        out_of_scope=np.array([intent == OUT_OF_SCOPE for intent in gold]),
        seen=seen,
    )


def _span_counts(rows: Sequence[Row], predictions: list[Prediction]) -> Array:
    """As `SeedPredictions.spans`. Nobody labels an out-of-scope row's entities, so it has none."""

    def spans(entities: Sequence[Entity]) -> set[tuple[int, int, str]]:
        return {(entity.start, entity.end, entity.type) for entity in entities}

    counts = np.zeros((2, len(rows)))
    for i, (row, prediction) in enumerate(zip(rows, predictions, strict=True)):
        if row.intent != OUT_OF_SCOPE or row.entities:
            gold, found = spans(row.entities), spans(prediction.entities)
            counts[:, i] = 2 * len(gold & found), len(gold) + len(found)
    return counts


def _duplicate_groups(rows: Sequence[Row]) -> list[int]:
    numbers: dict[str, int] = {}
    return [numbers.setdefault(turkish.duplicate_key(row.text), len(numbers)) for row in rows]


def _compare(
    new: SavedModel,
    old: SavedModel,
    rows: Sequence[Row],
    answers: Answers,
    estimates: dict[str, Estimate],
    bootstrap: Bootstrap,
    metric: str,
) -> Comparison:
    before = _answers(old, rows, old.predict(rows))
    old_estimates = before.estimates(bootstrap)
    found = changes(old_estimates, estimates)
    if change := found.get(metric):
        worse = change.difference < 0 and change.p_value < ALPHA
    else:  # a precision, of a model that answers nothing
        worse = metric not in estimates
    return Comparison(
        model=old.folder,
        metric=metric,
        worse=worse,
        changes=found,
        fixed=int((answers.run.correct & ~before.run.correct).sum()),
        broken=int((before.run.correct & ~answers.run.correct).sum()),
        worse_intents=worse_intents(before.run, answers.run),
        dropped_intents=sorted(set(old.manifest.labels) - set(new.manifest.labels)),
        seen_in_training=before.seen_rows,
    )


def _shortfall(metric: str, score: float | None, least: float) -> str:
    if score is None:
        return f"{LABELS[metric]} can't reach its minimum, since the model answers no row."
    return f"{LABELS[metric]} is {score:.2%}, below the minimum of {least * 100:g}%."


def _regression(comparison: Comparison) -> str:
    label = LABELS[comparison.metric]
    if not (change := comparison.changes.get(comparison.metric)):
        return f"{label} can't be compared, since the model answers no row."
    return (
        f"{label} is significantly worse than that of {comparison.model}: "
        f"{change.new:.1%} against {change.old:.1%}."
    )
