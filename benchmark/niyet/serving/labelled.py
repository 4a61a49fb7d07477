"""The rows that a saved model is scored on. None is merged with another, or left out unasked."""

import logging
import os
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from niyet.data.dataset import Dataset, Row
from niyet.data.formats.rows import SPLITS, plain_name
from niyet.data.loading import load_dataset
from niyet.data.read_options import ReadOptions
from niyet.errors import InputError, first_few, suggest
from niyet.inference.fallback import is_fallback_intent
from niyet.text import turkish

logger = logging.getLogger(__name__)

OUT_OF_SCOPE = "out_of_scope"
"""The one label that rows and predictions of no intent are scored under."""


def scored_as(intent: str) -> str:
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
    # Marked here, so that those rows keep their part, and a file may hold all of them or none.
    plain = reading.model_copy(update={"out_of_scope_label": None})
    datasets = [load_dataset(source, reading=plain) for source in sources]
    rows = [row for dataset in datasets for row in _named_as(dataset, known)]
    if reading.out_of_scope_label is not None:
        rows = _marked(rows, reading.out_of_scope_label)
    if split is not None:
        rows = _part(rows, SPLITS[plain_name(split)])
    rows += [Row(text, OUT_OF_SCOPE, id="") for one in datasets for text in one.out_of_scope]
    skipped = sum(len(dataset.skipped) for dataset in datasets)
    return [replace(row, intent=scored_as(row.intent)) for row in rows], skipped


def _named_as(dataset: Dataset, known: Collection[str]) -> Sequence[Row]:
    """Whether intents are named scenario/intent depends on a file's rows, so two may differ."""
    if any(scored_as(intent) != OUT_OF_SCOPE and intent in known for intent in dataset.intents):
        return dataset.rows

    def name(row: Row) -> str:
        other = f"{row.scenario}/{row.intent}" if row.scenario else row.intent.partition("/")[2]
        return other if other in known else row.intent

    return [replace(row, intent=name(row)) for row in dataset.rows]


def _marked(rows: list[Row], label: str) -> list[Row]:
    label = turkish.visible(turkish.compose(label).strip())
    if not any(row.intent == label for row in rows):
        logger.warning("no row has the out-of-scope label '%s'", label)
    return [replace(row, intent=OUT_OF_SCOPE) if row.intent == label else row for row in rows]


def _part(rows: list[Row], split: str) -> list[Row]:
    if chosen := [row for row in rows if row.split == split]:
        return chosen
    parts = list(Counter(row.split for row in rows if row.split))
    has = (
        f"its parts are {first_few(parts)}" if parts else "it names no parts, so leave --split out"
    )
    raise InputError(f"the data has no {split} rows; {has}")
