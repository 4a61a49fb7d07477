"""Reads a contrast set: texts, each with an edit that changes its intent."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from niyet.data.dataset import ContrastPair, Dataset
from niyet.data.formats.columns import LABELLED, find_columns
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import clean_texts
from niyet.data.formats.table import read_table
from niyet.data.labels import as_read
from niyet.data.read_options import ReadOptions
from niyet.errors import InputError, first_few
from niyet.text import turkish

logger = logging.getLogger(__name__)
_FIRST = ReadOptions(text_column="text", intent_column="intent")
_EDITED = ReadOptions(text_column="contrast", intent_column="contrast_intent")


def read_pairs(path: Path) -> Iterator[ContrastPair]:
    table = read_table(InputFile(path, _FIRST), LABELLED)
    edited = find_columns(table.header, _EDITED, table.place)
    columns = table.columns | {"contrast": edited["text"], "contrast_intent": edited["intent"]}
    for raw in replace(table, columns=columns).raw_rows(_FIRST):
        text, intent, contrast, other = (
            "".join(clean_texts([raw.fields.get(name)], name, raw.place))
            for name in ("text", "intent", "contrast", "contrast_intent")
        )
        if not (text or intent or contrast or other):
            continue
        if not (text and intent and contrast):
            raise InputError(f"{raw.place}: a pair needs its 'text', 'intent' and 'contrast'")
        if text == contrast or intent == other:
            raise InputError(f"{raw.place}: the contrast should differ in its text and its intent")
        yield ContrastPair(text, as_read(intent), contrast, as_read(other) or None, raw.place)


def scored_pairs(dataset: Dataset) -> tuple[ContrastPair, ...]:
    """Less those that no model could get right, and those that one may have learned."""
    if not dataset.contrast_pairs:
        return ()
    rows = {turkish.duplicate_key(row.text) for row in dataset.rows}
    intents = {*dataset.intents, None}
    kept, unknown, copied = [], [], []
    for pair in dataset.contrast_pairs:
        if names := [name for name in (pair.intent, pair.contrast_intent) if name not in intents]:
            unknown.append(f"{pair.place} ('{names[0]}')")
        elif rows.intersection(map(turkish.duplicate_key, (pair.text, pair.contrast))):
            copied.append(pair.place)
        else:
            kept.append(pair)
    for fault, places in {"name an intent that it lacks": unknown, "copy a row": copied}.items():
        if places:
            logger.warning(
                "%s: left out the contrast pairs that %s: %s",
                *(dataset.name, fault, first_few(places)),
            )
    return tuple(kept)
