"""A Dataset as JSON Lines, CSV or Rasa's YAML."""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from niyet.data.dataset import Dataset, Example, Row
from niyet.data.escaping import CONTROL, as_csv, quoted, spell_out, with_guards
from niyet.data.formats.rasa_markup import ORIGINAL, VALUE_TYPES, annotate
from niyet.data.formats.rows import ANNOTATED_KEY, OUT_OF_SCOPE_COLUMN
from niyet.errors import InputError, first_few

logger = logging.getLogger(__name__)

# Rasa expands \uXXXX, even inside examples, in a file that is all ASCII. This line prevents that.
_RASA_HEAD = '# Niyet → Rasa\nversion: "3.1"\n\nnlu:\n'
_PLAIN = re.compile(r"(?!(?i:null|true|false|yes|no|on|off|y|n)$)[^\W\d_][\w/.+-]*")


def to_jsonl(dataset: Dataset) -> str:
    lines = []
    for row, outside in _every_row(dataset):
        spans = [span.fields() for span in row.entities]
        fields = {"text": row.text, "intent": row.intent}
        optional: dict[str, object] = {"id": row.id, "split": row.split, "fold": row.fold}
        optional |= {"entities": spans, OUT_OF_SCOPE_COLUMN: outside}
        present = {name: value for name, value in optional.items() if value}
        present |= {} if row.annotated else {ANNOTATED_KEY: False}
        lines.append(json.dumps(fields | present, ensure_ascii=False) + "\n")
    _warn_of_lost_resources(dataset, "JSON Lines")
    return spell_out("".join(lines))


def to_csv(dataset: Dataset) -> str:
    numbered = all(row.id == str(number) for number, row in enumerate(dataset.rows, 1))
    header = ["text", "intent", "id", "split", "fold", OUT_OF_SCOPE_COLUMN]
    rows: list[list[Any]] = [
        [row.text, row.intent, "" if numbered else row.id, row.split, row.fold, outside and "true"]
        for row, outside in _every_row(dataset)
    ]
    used = [at for at in range(len(header)) if any(cells[at] for cells in rows)]
    lines = [[cells[at] or "" for at in used] for cells in (header, *rows)]
    if any(row.entities for row in dataset.rows):
        logger.warning("CSV has no place for entities; jsonl and rasa keep them")
    _warn_of_lost_resources(dataset, "CSV")
    return as_csv(with_guards(lines, lines[0]))


def _every_row(dataset: Dataset) -> list[tuple[Row, bool]]:
    """Each with whether it is out of scope."""
    return [(row, False) for row in dataset.rows] + [(r, True) for r in dataset.out_of_scope_rows]


def _warn_of_lost_resources(dataset: Dataset, name: str) -> None:
    if dataset.synonyms or dataset.regexes or dataset.lookups:
        logger.warning("%s has no place for synonyms, regexes and lookups; rasa keeps them", name)


def to_rasa(dataset: Dataset) -> str:
    by_intent: dict[str, list[Row]] = defaultdict(list)
    for row in (*dataset.rows, *dataset.out_of_scope_rows):
        by_intent[row.intent].append(row)
    if refused := [intent for intent in by_intent if intent.count("/") > 1]:
        raise InputError(f"Rasa allows one / in an intent's name; rename {first_few(refused)}")
    blocks, altered = [], []
    for intent, rows in by_intent.items():
        examples = list(map(annotate, rows))
        altered += [row.place for row, (_, exact) in zip(rows, examples, strict=True) if not exact]
        blocks.append(f"- intent: {yaml_name(intent)}\n  examples:{_examples(rows, examples)}")
    resources = {"synonym": dataset.synonyms, "regex": dataset.regexes, "lookup": dataset.lookups}
    for kind, named in resources.items():
        blocks += [
            f"- {kind}: {yaml_name(name)}\n  examples:{_dashed(items)}"
            for name, items in named.items()
            if items
        ]
    if dataset.entity_values:
        lines = (
            f"  {quoted(kind)}: {quoted(own)}\n" for kind, own in dataset.entity_values.items()
        )
        blocks.append(f"{VALUE_TYPES}:\n{''.join(lines)}")
    _warn_of_what_rasa_lacks(dataset, altered)
    return _RASA_HEAD + "\n".join(blocks)


def _examples(rows: Sequence[Row], examples: Sequence[tuple[str, bool]]) -> str:
    if all(exact and fits_a_line(annotated) for annotated, exact in examples):
        return _dashed([annotated for annotated, _ in examples])
    return "\n" + "".join(f"  {line}\n" for row in rows for line in rasa_item(row))


def rasa_item(row: Example) -> list[str]:
    """The lines of an example in the form that can hold any text."""
    annotated, exact = annotate(row)
    original = {"text": row.text, "entities": [span.fields() for span in row.entities]}
    metadata = [] if exact else [f"  metadata: {quoted({ORIGINAL: original})}"]
    return [f"- text: {quoted(annotated)}", *metadata]


def _dashed(items: Sequence[str]) -> str:
    if all(map(fits_a_line, items)):
        return " |\n" + "".join(f"    - {item}\n" for item in items)
    lines = "\n".join(f"- {' '.join(item.splitlines())}" for item in items)
    return f" {quoted(lines)}\n"


def fits_a_line(text: str) -> bool:
    return "\n" not in text and not CONTROL.search(text)


def yaml_name(name: str) -> str:
    return name if _PLAIN.fullmatch(name) else quoted(name)


def _warn_of_what_rasa_lacks(dataset: Dataset, altered: list[str]) -> None:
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
