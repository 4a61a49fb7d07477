"""What to fix next: a model's worst intents, its confusions and its confident mistakes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from niyet.results.arrays import Labels, SeedPredictions
from niyet.results.groups import ResultGroup
from niyet.scoring.metrics import count, per_intent


@dataclass(frozen=True)
class IntentScore:
    intent: str
    rows: int
    precision: float
    recall: float
    f1: float
    mistaken_for: str | None
    """Its commonest wrong prediction."""


@dataclass(frozen=True)
class Confusion:
    intent: str
    answer: str
    rows: int
    share: float
    """Of the intent's rows."""
    reverse: int
    """The rows that went the other way."""
    example: str | None


@dataclass(frozen=True)
class Mistake:
    row_id: str
    intent: str
    answer: str
    confidence: float | None
    text: str | None
    place: str | None = None
    """File and line."""


@dataclass(frozen=True, kw_only=True)
class ErrorReport:
    """Each list is whole, and starts with the worst."""

    model: str
    dataset: str
    seed: int
    n: int
    intents: list[IntentScore]
    confusions: list[Confusion]
    mistakes: list[Mistake]


def analyse(
    group: ResultGroup, model: str, texts: Sequence[str], places: Sequence[str]
) -> ErrorReport:
    """`texts` and `places` are those of the rows that were run, in order, or empty."""
    run = group.models[model].typical
    mistakes = confident_mistakes(group, run, texts, places)
    examples = {(m.intent, m.answer): m.text for m in reversed(mistakes)}
    hits, predictions, support = count(run.gold, run.predicted, len(run.labels))
    pairs = {(gold, predicted): rows for gold, predicted, rows in confused_pairs(run).tolist()}
    confusions = [
        Confusion(
            intent=run.labels[gold],
            answer=run.labels[predicted],
            rows=rows,
            share=float(rows / support[gold]),
            reverse=pairs.get((predicted, gold), 0),
            example=examples[run.labels[gold], run.labels[predicted]],
        )
        for (gold, predicted), rows in pairs.items()
    ]
    confusions.sort(key=lambda pair: (-pair.rows, -pair.share))
    commonest = {pair.intent: pair.answer for pair in reversed(confusions)}
    measures = per_intent(hits, predictions, support)
    intents = [
        IntentScore(
            intent=name,
            rows=int(support[i]),
            mistaken_for=commonest.get(name),
            **{measure: float(values[i]) for measure, values in measures.items()},
        )
        for i, name in enumerate(run.intents)
    ]
    return ErrorReport(
        model=model,
        dataset=group.name,
        seed=run.seed,
        n=len(run.gold),
        intents=sorted(intents, key=lambda one: (one.f1, -one.rows)),
        confusions=confusions,
        mistakes=mistakes,
    )


def confused_pairs(run: SeedPredictions) -> Labels:
    """A line for each pair that occurs: the gold label, the wrong prediction, and how often."""
    wrong, width = ~run.correct, len(run.labels)
    pairs, rows = np.unique(run.gold[wrong] * width + run.predicted[wrong], return_counts=True)
    return np.column_stack([*np.divmod(pairs, width), rows])


def confident_mistakes(
    group: ResultGroup,
    run: SeedPredictions,
    texts: Sequence[str],
    places: Sequence[str] = (),
    limit: int | None = None,
) -> list[Mistake]:
    wrong = np.flatnonzero(~run.correct)
    if run.confidence is not None:
        wrong = wrong[np.argsort(-run.confidence[wrong], kind="stable")]
    return [
        Mistake(
            row_id=group.benchmark.row_ids[group.tested[row]],
            intent=run.labels[run.gold[row]],
            answer=run.labels[run.predicted[row]],
            confidence=None if run.confidence is None else float(run.confidence[row]),
            text=texts[group.tested[row]] if texts else None,
            place=(places[group.tested[row]] or None) if places else None,
        )
        for row in wrong[:limit]
    ]
