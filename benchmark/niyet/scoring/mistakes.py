"""What to fix next: a model's worst intents, its confusions and its confident mistakes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from niyet.results.arrays import Labels, SeedPredictions
from niyet.results.groups import ResultGroup
from niyet.scoring.metrics.intents import count, per_intent


@dataclass(frozen=True)
class IntentScore:
    """A model's scores on one intent.

    Attributes
    ----------
    intent : str
        Its name.
    rows : int
        Its test rows.
    precision, recall, f1 : float
        As fractions.
    mistaken_for : str or None
        The commonest wrong prediction for its rows.
    """

    intent: str
    rows: int
    precision: float
    recall: float
    f1: float
    mistaken_for: str | None


@dataclass(frozen=True)
class Confusion:
    """A cell of the confusion matrix, off the diagonal.

    Attributes
    ----------
    intent, answer : str
        The gold intent and the predicted one.
    rows : int
        How often that happened.
    share : float
        ``rows`` as a fraction of the gold intent's rows.
    reverse : int
        How often the two were confused the other way.
    example : str or None
        The text of the most confident of these mistakes, if the dataset is at hand.
    """

    intent: str
    answer: str
    rows: int
    share: float
    reverse: int
    example: str | None


@dataclass(frozen=True)
class Mistake:
    """A test row whose prediction was wrong.

    Attributes
    ----------
    row_id : str
        The row's id in the dataset.
    intent, answer : str
        The gold intent and the predicted one.
    confidence : float or None
        The probability of the prediction, if the model gave one.
    text, place : str or None
        The utterance, and its file and line, if the dataset is at hand.
    """

    row_id: str
    intent: str
    answer: str
    confidence: float | None
    text: str | None
    place: str | None = None


@dataclass(frozen=True, kw_only=True)
class ErrorReport:
    """A model's errors on one dataset. Each list is whole, and starts with the worst.

    Attributes
    ----------
    model, dataset : str
        Their names.
    seed : int
        The seed that is reported on: the one of median accuracy.
    n : int
        The number of test rows.
    intents : list of IntentScore
        The lowest F1 first.
    confusions : list of Confusion
        The commonest first.
    mistakes : list of Mistake
        The most confident first.
    """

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
    support = np.bincount(run.gold)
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
    return ErrorReport(
        model=model,
        dataset=group.name,
        seed=run.seed,
        n=len(run.gold),
        intents=worst_intents(run),
        confusions=confusions,
        mistakes=mistakes,
    )


def worst_intents(run: SeedPredictions) -> list[IntentScore]:
    """Every gold intent, the lowest F1 first."""
    hits, predictions, support = count(run.gold, run.predicted, len(run.labels))
    pairs = sorted(confused_pairs(run).tolist(), key=lambda pair: -pair[2])
    commonest = {gold: run.labels[predicted] for gold, predicted, _ in reversed(pairs)}
    measures = per_intent(hits, predictions, support)
    intents = [
        IntentScore(
            intent=name,
            rows=int(support[i]),
            mistaken_for=commonest.get(i),
            **{measure: float(values[i]) for measure, values in measures.items()},
        )
        for i, name in enumerate(run.intents)
    ]
    return sorted(intents, key=lambda one: (one.f1, -one.rows))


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
