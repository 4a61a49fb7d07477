"""What a row's label means, where that takes all of a dataset's rows to tell."""

import logging
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from niyet.data.dataset import Dataset, Row
from niyet.data.formats.columns import JOIN
from niyet.data.out_of_scope import set_aside
from niyet.data.read_options import ReadOptions
from niyet.errors import InputError, first_few, nearest
from niyet.text import turkish

logger = logging.getLogger(__name__)

# A single row under another scenario is more likely a labelling error than an intent.
MIN_TEXTS_A_SCENARIO = 2
# A few texts, such as greetings, may occur under several scenarios by chance.
MAX_SHARED_FRACTION = 0.05
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0+")


def as_read(name: str) -> str:
    """An intent's name that a user typed, as a reader would give it."""
    return turkish.visible(turkish.compose(name).strip())


def cleaned_renames(renames: Mapping[str, str]) -> dict[str, str]:
    names = {as_read(old): as_read(new) for old, new in renames.items()}
    for old, new in names.items():
        if names.get(new, new) != new:
            raise InputError(
                f"rename: '{old}' becomes '{new}', which is renamed too; give each its last name"
            )
    return names


def resolve_labels(dataset: Dataset, options: ReadOptions) -> Dataset:
    dataset = _with_whole_numbers(dataset)
    label, every = options.out_of_scope_label, dataset.rows
    if label is not None:
        label = as_read(label)
        dataset = _move_to_out_of_scope(dataset, label)
    if options.intent_column is None:
        if not (split := [intent for intent in _split_by_scenario(every) if intent != label]):
            return dataset
        logger.warning(
            "%s: intents are named scenario/intent, since several scenarios have their own %s; "
            "to keep the intents alone, name their column with --intent-column",
            *(dataset.name, first_few([f"'{intent}'" for intent in split])),
        )
    elif JOIN not in options.intent_column:
        return dataset
    rows = (replace(row, intent=_joined(row), scenario="") for row in dataset.rows)
    return replace(dataset, rows=tuple(rows))


def _with_whole_numbers(dataset: Dataset) -> Dataset:
    """pandas writes the label 1 as 1.0 in a column with gaps. Without a 1, it stays as it is."""
    found = filter(None, map(_WHOLE_NUMBER.fullmatch, dataset.intents))
    if not (same := {number[0]: number[1] for number in found if number[1] in dataset.intents}):
        return dataset
    pairs = first_few([f"'{decimal}' and '{whole}'" for decimal, whole in same.items()])
    logger.warning("%s: read as one intent: %s", dataset.name, pairs)
    rows = (replace(row, intent=same.get(row.intent, row.intent)) for row in dataset.rows)
    return replace(dataset, rows=tuple(rows))


def _joined(row: Row) -> str:
    return f"{row.scenario}/{row.intent}" if row.scenario else row.intent


def _split_by_scenario(rows: Sequence[Row]) -> list[str]:
    """The intents that have texts of their own in several scenarios, as HWU64's `query` has.

    Where the scenarios share texts, the column only tells where a row came from.
    """
    texts: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for row in rows:
        if row.scenario:
            texts[row.intent][row.scenario].add(turkish.duplicate_key(row.text))
    split, counted, distinct = [], 0, 0
    for intent, scenarios in texts.items():
        if sum(len(own) >= MIN_TEXTS_A_SCENARIO for own in scenarios.values()) > 1:
            split.append(intent)
            counted += sum(map(len, scenarios.values()))
            distinct += len(set().union(*scenarios.values()))
    return sorted(split) if counted - distinct <= MAX_SHARED_FRACTION * counted else []


def _move_to_out_of_scope(dataset: Dataset, label: str) -> Dataset:
    kept: list[Row] = []
    aside: list[Row] = []
    for row in dataset.rows:
        (aside if label in (row.intent, _joined(row)) else kept).append(row)
    if not aside and all(row.intent != label for row in dataset.out_of_scope_rows):
        close = nearest(label, dataset.intents)
        advice = f"did you mean '{close}'?" if close else f"it has {first_few(dataset.intents)}"
        raise InputError(f"{dataset.name}: no row has the out-of-scope label '{label}'; {advice}")
    if not kept:
        raise InputError(f"{dataset.name}: every row has the out-of-scope label '{label}'")
    return set_aside(replace(dataset, rows=tuple(kept)), aside)
