"""What is wrong with the rows of one job."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import pyarrow as pa

from niyet.data.dataset import Dataset
from niyet.data.out_of_scope import scored_texts
from niyet.errors import first_few
from niyet.results.predictions import stored_spans
from niyet.results.schema import OUT_OF_SCOPE, TOP_LABELS, JobResult
from niyet.submissions.layout import NO_PREDICTION
from niyet.submissions.sets import TEST, rows_of

_SHOWN = 5
GoldLabels = dict[str, str | None]
"""Each row's id and intent, in the order of the predictions."""


def row_problems(
    job: JobResult, sets: Sequence[str], ids: list[str], dataset: Dataset | None, split: str | None
) -> Iterator[str]:
    """`ids` are the fold's test rows. Without the dataset, their stated labels count as true."""
    test = rows_of([job])
    if dataset:
        known = {row.id: row.intent for row in dataset.rows}
    else:
        known = dict(zip(test["row_id"].to_pylist(), test["gold"].to_pylist(), strict=True))
    for name in sets:
        rows = rows_of([job], name)
        if name == OUT_OF_SCOPE:
            gold: GoldLabels = dict.fromkeys(_out_of_scope_ids(rows, dataset, split))
        else:
            gold = {row_id: known.get(row_id, "") or "" for row_id in ids}
        found = [*_id_problems(rows, list(gold))] or [*_gold_problems(rows, gold)]
        found = found or [*_prediction_problems(rows, dataset)]
        if name == TEST and not found:
            found += _entity_problems(rows, dataset)
        yield from (problem if name == TEST else f"{name}: {problem}" for problem in found)


def _out_of_scope_ids(rows: pa.Table, dataset: Dataset | None, split: str | None) -> list[str]:
    count = len(scored_texts(dataset, split)) if dataset else len(rows)
    return [str(number) for number in range(1, count + 1)]


def _id_problems(rows: pa.Table, wanted: list[str]) -> Iterator[str]:
    given = rows["row_id"].to_pylist()
    if given == wanted:
        return
    counts, in_fold = Counter(given), set(wanted)
    faults = {
        "dropped rows: no prediction": [name for name in wanted if name not in counts],
        "repeated rows: several predictions": [name for name in counts if counts[name] > 1],
        "other folds: predictions outside the fold": [n for n in counts if n not in in_fold],
    }
    yield from list(_in_rows(faults)) or ["its rows are not in the fold's order"]


def _gold_problems(rows: pa.Table, gold: GoldLabels) -> Iterator[str]:
    pairs = zip(gold.items(), rows["gold"].to_pylist(), strict=True)
    changed = [
        f"{name} ({given!r:.60} for {true!r})" for (name, true), given in pairs if given != true
    ]
    yield from _in_rows({"changed gold labels": changed})


def _prediction_problems(rows: pa.Table, dataset: Dataset | None) -> Iterator[str]:
    intents = {*dataset.intents, NO_PREDICTION} if dataset else None
    columns = ("row_id", "gold", "gold_probability", "labels", "probabilities")
    values = (rows[name].to_pylist() for name in columns)
    malformed, unknown = [], []
    for row_id, gold, own, labels, probs in zip(*values, strict=True):
        if not _is_well_formed(gold, own, labels or [], probs):
            malformed.append(row_id)
        elif intents and not intents.issuperset(labels):
            unknown.append(row_id)
    yield from _in_rows({"labels and probabilities that don't fit": malformed})
    yield from _in_rows({"predictions that are no intent": unknown})


def _is_well_formed(
    gold: str | None, own: float | None, labels: list[str | None], probs: list[float] | None
) -> bool:
    """`own` is the gold label's probability."""
    if None in labels or not 1 <= len(set(labels)) == len(labels) <= TOP_LABELS:
        return False
    if probs is None:
        return own is None
    if len(probs) != len(labels) or None in probs:
        return False
    if not (all(high >= low for high, low in pairwise([*probs, 0])) and sum(probs) <= 1.02):
        return False
    if own is None:
        return True
    return own == probs[labels.index(gold)] if gold in labels else 0 <= own <= probs[-1]


def _entity_problems(rows: pa.Table, dataset: Dataset | None) -> Iterator[str]:
    true = {row.id: row.entities for row in dataset.rows} if dataset else {}
    broken, changed = [], []
    for row in rows.select(["row_id", "gold_entities", "entities"]).to_pylist():
        row_id, gold = row["row_id"], row["gold_entities"]
        spans = [None] if gold is None else [*gold, *(row["entities"] or [])]
        if any(span is None or None in span.values() for span in spans):
            broken.append(row_id)
        elif dataset and gold != stored_spans(true[row_id]):
            changed.append(row_id)
    yield from _in_rows({"incomplete entities": broken, "changed gold entities": changed})


def _in_rows(faults: dict[str, list[str]]) -> Iterator[str]:
    for fault, names in faults.items():
        if names:
            yield f"{fault} in row{'s' if names[1:] else ''} {first_few(names, _SHOWN)}"
