"""The rows that a saved model is scored on. None is merged with another, or left out unasked."""

import logging
import os
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from niyet.data.dataset import Dataset, Row, mark_unannotated
from niyet.data.formats.rows import SPLITS, plain_name
from niyet.data.labels import as_read, cleaned_renames
from niyet.data.loading import load_dataset
from niyet.data.out_of_scope import INTENT as OUT_OF_SCOPE
from niyet.data.read_options import ReadOptions
from niyet.errors import InputError, first_few, suggest
from niyet.inference.refusals import is_fallback_intent

logger = logging.getLogger(__name__)


def scored_as(intent: str, renames: Mapping[str, str]) -> str:
    """Rows and predictions of no intent are scored under one label, whatever they are called."""
    intent = renames.get(intent, intent)
    return OUT_OF_SCOPE if is_fallback_intent(intent) else intent


def read_labelled(
    sources: Sequence[str | os.PathLike[str]],
    reading: ReadOptions,
    split: str | None,
    known: Collection[str],
) -> tuple[list[Row], int]:
    """The rows, and how many more lack a text or an intent. `known` has the models' intents."""
    if not sources:
        raise InputError("data: name at least one dataset")
    if split is not None and plain_name(split) not in SPLITS:
        raise InputError(f"unknown split '{split}'; {suggest(split, set(SPLITS.values()))}")
    # Marked here, so that all of a file's rows may have the label, or none.
    plain = reading.model_copy(update={"out_of_scope_label": None})
    datasets = [load_dataset(source, reading=plain) for source in sources]
    rows = [row for dataset in datasets for row in _named_as(dataset, known)]
    rows = mark_unannotated(rows, [at for at, dataset in enumerate(datasets) for _ in dataset.rows])
    rows += [row for dataset in datasets for row in _outside(dataset)]
    if reading.out_of_scope_label is not None:
        rows = _marked(rows, reading.out_of_scope_label)
    if split is not None:
        rows = _part(rows, SPLITS[plain_name(split)])
    skipped = sum(len(dataset.skipped) for dataset in datasets)
    return rows, skipped


def checked_renames(renames: Mapping[str, str], known: Collection[str]) -> dict[str, str]:
    """`known` has the intents of the rows and of the models."""
    names = cleaned_renames(renames)
    for old, new in names.items():
        for name in (old, new):
            if name not in known and not is_fallback_intent(name):
                raise InputError(
                    f"rename: no row or model has the intent '{name}'; {suggest(name, known)}"
                )
    return names


def _outside(dataset: Dataset) -> list[Row]:
    """The rows that the file marks as out of scope, and the texts that its card lists."""
    rows = [replace(row, intent=OUT_OF_SCOPE) for row in dataset.out_of_scope_rows]
    listed = Counter(dataset.out_of_scope) - Counter(row.text for row in rows)
    return rows + [Row(text, OUT_OF_SCOPE, id="") for text in listed.elements()]


def _named_as(dataset: Dataset, known: Collection[str]) -> Sequence[Row]:
    """Whether intents are named scenario/intent depends on a file's rows, so two may differ."""
    if any(not is_fallback_intent(intent) and intent in known for intent in dataset.intents):
        return dataset.rows

    def name(row: Row) -> str:
        other = f"{row.scenario}/{row.intent}" if row.scenario else row.intent.partition("/")[2]
        return other if other in known else row.intent

    return [replace(row, intent=name(row)) for row in dataset.rows]


def _marked(rows: list[Row], label: str) -> list[Row]:
    label = as_read(label)
    if not any(row.intent == label for row in rows):
        logger.warning("no row has the out-of-scope label '%s'", label)
    return [replace(row, intent=OUT_OF_SCOPE) if row.intent == label else row for row in rows]


def _part(rows: list[Row], split: str) -> list[Row]:
    """With the out-of-scope texts that belong to no part."""
    if any(row.split == split for row in rows):
        return [r for r in rows if r.split == split or (not r.split and r.intent == OUT_OF_SCOPE)]
    parts = list(dict.fromkeys(row.split for row in rows if row.split))
    has = (
        f"its parts are {first_few(parts)}" if parts else "it names no parts, so leave --split out"
    )
    raise InputError(f"the data has no {split} rows; {has}")
