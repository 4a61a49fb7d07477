"""The stored table of a job's predictions, and how it is read into arrays."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from niyet.data.dataset import Entity
from niyet.inference.refusals import is_fallback_intent
from niyet.results.arrays import Array, Flags, Labels, Replies, SeedPredictions
from niyet.results.schema import CONTRAST, NO_PREDICTION, NONE, OUT_OF_SCOPE, TYPED

_SPAN = pa.struct([("start", pa.int32()), ("end", pa.int32()), ("type", pa.string())])
REPLY_FIELDS = (
    pa.field("latency_ms", pa.float32()),
    pa.field("input_tokens", pa.int32()),
    pa.field("output_tokens", pa.int32()),
    pa.field("price", pa.float64()),
    pa.field("shortlisted", pa.bool_()),
)
PREDICTIONS = pa.schema(
    [
        ("set", pa.string()),
        ("row_id", pa.string()),
        ("gold", pa.string()),
        ("gold_probability", pa.float32()),
        ("labels", pa.list_(pa.string())),
        ("probabilities", pa.list_(pa.float32())),
        ("gold_entities", pa.list_(_SPAN)),
        ("entities", pa.list_(_SPAN)),
        *REPLY_FIELDS,
    ]
)


def stored_spans(entities: Iterable[Entity]) -> list[dict[str, int | str]]:
    """A stored `type` includes any role and group, so a span with the wrong one is a miss."""
    return [{"start": one.start, "end": one.end, "type": one.label} for one in entities]


def read_predictions(
    seed: int, folds: Sequence[pa.Table], row_ids: pa.Array | None = None
) -> SeedPredictions:
    """In the order of `row_ids`. Raises ValueError unless each of them has just one prediction."""
    table = pa.concat_tables(folds)
    sets = _positions(table, folds)
    ids = table["row_id"].combine_chunks()
    wanted = ids.take(sets["test"]) if row_ids is None else row_ids
    ordered = {
        name: _in_order(rows, ids, wanted)
        for name, rows in sets.items()
        if name == "test" or name.startswith(TYPED)
    }
    test = ordered.pop("test")
    gold = table["gold"].take(test)
    chosen = pc.list_element(table["labels"], 0)
    intents = sorted(gold.unique().to_pylist())
    replies = _replies(table, chosen, test)
    # Where a dataset has an intent for what fits no other, "none" is that intent.
    if replies and (catch_all := next(filter(is_fallback_intent, intents), None)):
        chosen = pc.if_else(pc.equal(chosen, NONE), catch_all, chosen)
    labels = intents + sorted(set(chosen.unique().to_pylist()).difference(intents))
    predicted = _numbered(chosen, labels)
    highest = pc.list_element(table["probabilities"], 0)
    confidence = None if highest.null_count else highest.to_numpy().astype(float)
    extracts = table["entities"].is_valid().to_numpy()[test].all()
    entities = table.select(["gold_entities", "entities"])
    unknown = _by_fold(sets.get(OUT_OF_SCOPE), folds)
    return SeedPredictions(
        seed=seed,
        labels=labels,
        gold=_numbered(gold, labels),
        predicted=predicted[test],
        confidence=None if confidence is None else confidence[test],
        spans=span_counts(entities.take(test)) if extracts else None,
        perturbed={name.removeprefix(TYPED): predicted[rows] for name, rows in ordered.items()},
        out_of_scope=None if confidence is None or unknown is None else confidence[unknown],
        out_of_scope_predicted=None if unknown is None else predicted[unknown],
        replies=replies,
        contrast=_contrast(table["gold"], chosen, _by_fold(sets.get(CONTRAST), folds)),
    )


def span_counts(predictions: pa.Table) -> Array:
    sides = [predictions[name].combine_chunks() for name in ("gold_entities", "entities")]
    rows = [np.from_dlpack(side.value_parent_indices()) for side in sides]
    fields = pa.concat_arrays([side.flatten() for side in sides]).flatten()
    codes = [np.from_dlpack(field.dictionary_encode().indices) for field in fields]
    shape = [len(predictions), *(int(code.max(initial=0)) + 1 for code in codes)]
    keys = np.ravel_multi_index([np.concatenate(rows), *codes], shape)
    gold, predicted = map(np.unique, np.split(keys, [len(rows[0])]))
    matching = np.intersect1d(gold, predicted, assume_unique=True)
    counted = ([matching, matching], [gold, predicted])
    in_rows = (np.concatenate(spans) // np.prod(shape[1:]) for spans in counted)
    return np.array([np.bincount(found, minlength=shape[0]) for found in in_rows], dtype=float)


def _replies(table: pa.Table, chosen: pa.ChunkedArray, test: Labels) -> Replies | None:
    none, invalid = (pc.equal(chosen, label).to_numpy() for label in (NONE, NO_PREDICTION))
    columns = {field.name: table[field.name] for field in REPLY_FIELDS}
    if not (none | invalid).any() and all(c.null_count == len(c) for c in columns.values()):
        return None
    numbers = {name: c.cast(pa.float64()).to_numpy()[test] for name, c in columns.items()}
    return Replies(**numbers, none=none[test], invalid=invalid[test])


def _contrast(gold: pa.ChunkedArray, chosen: pa.ChunkedArray, rows: Labels | None) -> Flags | None:
    if rows is None:
        return None
    wanted, given = (
        np.array(column.take(rows.ravel()).to_pylist(), dtype=object).reshape(len(rows), -1, 2)
        for column in (gold, chosen)
    )
    # An edit that has no intent must only not get that of its text.
    return np.asarray(np.where(wanted.astype(bool), given == wanted, given != wanted[..., :1]))


def _positions(table: pa.Table, folds: Sequence[pa.Table]) -> dict[str, Labels]:
    """Of the rows of each set that every fold has."""
    each = [fold["set"].unique().to_pylist() for fold in folds]
    return {
        name: np.flatnonzero(pc.equal(table["set"], name).to_numpy())
        for name in each[0]
        if all(name in names for names in each)
    }


def _by_fold(rows: Labels | None, folds: Sequence[pa.Table]) -> Labels | None:
    """None if the folds hold different numbers of them, as after a rerun that was cut short."""
    if rows is None:
        return None
    each = np.split(rows, rows.searchsorted(np.cumsum([len(fold) for fold in folds[:-1]])))
    return np.stack(each) if len(set(map(len, each))) == 1 else None


def _in_order(rows: Labels, ids: pa.Array, wanted: pa.Array) -> Labels:
    found = ids.take(rows)
    if found.equals(wanted):
        return rows
    places = pc.index_in(wanted, found)
    if places.null_count or len(found) != len(wanted):
        raise ValueError("its predictions are not for the rows of its folds")
    return np.asarray(rows[places.to_numpy()])


def _numbered(names: pa.ChunkedArray, labels: list[str]) -> Labels:
    return np.asarray(pc.index_in(names, pa.array(labels)), dtype=np.int64)
