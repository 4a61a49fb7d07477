"""A Dataset as Rasa's YAML training data."""

import dataclasses
import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from niyet.data.dataset import Dataset, Entity, Example, Row
from niyet.data.escaping import CONTROL, quoted
from niyet.data.formats import markup
from niyet.data.formats.rows import ENTITY_DETAILS
from niyet.errors import InputError, first_few

logger = logging.getLogger(__name__)

ORIGINAL = "niyet_original"
"""The metadata of an example that Rasa's markup can't spell."""
VALUE_TYPES = "niyet_entity_values"
"""A key beside `nlu`, which Rasa ignores. Its own synonyms have no entity type."""
# Rasa expands \uXXXX, even inside examples, in a file that is all ASCII. This line prevents that.
_HEAD = '# Niyet → Rasa\nversion: "3.1"\n\nnlu:\n'
_PLAIN = re.compile(r"(?!(?i:null|true|false|yes|no|on|off|y|n)$)[^\W\d_][\w/.+-]*")


def to_rasa(dataset: Dataset) -> str:
    by_intent: dict[str, list[Row]] = defaultdict(list)
    for row in (*dataset.rows, *dataset.out_of_scope_rows):
        by_intent[row.intent].append(row)
    if refused := [intent for intent in by_intent if intent.count("/") > 1]:
        raise InputError(f"Rasa allows one / in an intent's name; rename {first_few(refused)}")
    blocks, altered = [], []
    for intent, rows in by_intent.items():
        examples = [_example(row) for row in rows]
        altered += [row.place for row, (_, exact) in zip(rows, examples, strict=True) if not exact]
        blocks.append(f"- intent: {_scalar(intent)}\n  examples:{_examples(rows, examples)}")
    resources = {"synonym": dataset.synonyms, "regex": dataset.regexes, "lookup": dataset.lookups}
    for kind, named in resources.items():
        blocks += [
            f"- {kind}: {_scalar(name)}\n  examples:{_dashed(items)}"
            for name, items in named.items()
            if items
        ]
    if dataset.entity_values:
        lines = (
            f"  {quoted(kind)}: {quoted(own)}\n" for kind, own in dataset.entity_values.items()
        )
        blocks.append(f"{VALUE_TYPES}:\n{''.join(lines)}")
    _warn(dataset, altered)
    return _HEAD + "\n".join(blocks)


def approximation(example: Example) -> str:
    """The nearest thing that Rasa can read: square brackets become round ones."""
    spans = tuple(sorted(example.entities, key=lambda span: (span.start, span.end)))
    plain = dataclasses.replace(example, text=markup.without_brackets(example.text), entities=spans)
    return markup.annotate(plain)


def _example(row: Row) -> tuple[str, bool]:
    """The annotated text, and whether it spells the row exactly."""
    annotated = markup.annotate(row)
    with suppress(ValueError):
        text, spans = markup.parse(annotated)
        found = tuple(
            Entity(span["start"], span["end"], span["entity"], *map(span.get, ENTITY_DETAILS))
            for span in spans
        )
        after_bracket = any(row.text[: span.start].endswith("]") for span in row.entities)
        if (text, found) == (row.text, row.entities) and "][" not in row.text and not after_bracket:
            return annotated, True
    return approximation(row), False


def _examples(rows: Sequence[Row], examples: Sequence[tuple[str, bool]]) -> str:
    if all(exact and _fits_a_line(annotated) for annotated, exact in examples):
        return _dashed([annotated for annotated, _ in examples])
    lines = ["\n"]
    for row, (annotated, exact) in zip(rows, examples, strict=True):
        lines.append(f"  - text: {quoted(annotated)}\n")
        if not exact:
            original = {"text": row.text, "entities": [span.fields() for span in row.entities]}
            lines.append(f"    metadata: {quoted({ORIGINAL: original})}\n")
    return "".join(lines)


def _dashed(items: Sequence[str]) -> str:
    if all(map(_fits_a_line, items)):
        return " |\n" + "".join(f"    - {item}\n" for item in items)
    lines = "\n".join(f"- {' '.join(item.splitlines())}" for item in items)
    return f" {quoted(lines)}\n"


def _fits_a_line(text: str) -> bool:
    return "\n" not in text and not CONTROL.search(text)


def _scalar(name: str) -> str:
    return name if _PLAIN.fullmatch(name) else quoted(name)


def _warn(dataset: Dataset, altered: list[str]) -> None:
    if altered:
        logger.warning(
            "Rasa's markup can't spell the square brackets or overlapping entities of %d rows. "
            "Rasa gets round brackets and the first entity, and the metadata keeps the row: %s",
            *(len(altered), first_few(altered)),
        )
    if retrieval := [intent for intent in dataset.intents if "/" in intent]:
        logger.warning("to Rasa, a / makes a retrieval intent: %s", first_few(retrieval))
    if labels := sorted({row.intent for row in dataset.out_of_scope_rows}):
        logger.warning(
            "Rasa's YAML has no mark for out-of-scope rows, so they are an intent there: %s; "
            "name it with --out-of-scope-label when Niyet reads the file",
            first_few(labels),
        )
    if any(others for values in dataset.entity_values.values() for others in values.values()):
        logger.warning(
            "Rasa applies a synonym to every entity type; only Niyet reads their types, under %s",
            VALUE_TYPES,
        )
    if unannotated := sum(not row.annotated for row in dataset.rows):
        logger.warning(
            "Rasa's YAML has no mark for the %d rows whose source marks no entities, so a tagger "
            "will learn that they have none; jsonl keeps the mark",
            unannotated,
        )
    if any(row.split or row.fold for row in dataset.rows):
        logger.warning("Rasa's YAML has no place for splits and folds; all rows are written")
