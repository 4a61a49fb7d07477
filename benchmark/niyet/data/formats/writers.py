"""A Dataset as JSON Lines or CSV."""

import csv
import io
import json
import logging

from niyet.data.dataset import Dataset, Row
from niyet.data.escaping import ESCAPED, guard, needs_guard, spell_out, with_byte_order_mark
from niyet.data.formats.rows import ANNOTATED_KEY, OUT_OF_SCOPE_COLUMN

logger = logging.getLogger(__name__)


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
    rows = []
    for row, outside in _every_row(dataset):
        cells = {"text": row.text, "intent": row.intent, "id": "" if numbered else row.id}
        cells |= {"split": row.split or "", "fold": row.fold or ""}
        cells |= {OUT_OF_SCOPE_COLUMN: "true" if outside else ""}
        risky = {name: guard(cell) for name, cell in cells.items() if needs_guard(cell)}
        rows.append(cells | risky | {ESCAPED: " ".join(risky)})
    output = io.StringIO()
    used = [name for name in rows[0] if any(cells[name] for cells in rows)]
    writer = csv.DictWriter(output, used, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    if any(row.entities for row in dataset.rows):
        logger.warning("CSV has no place for entities; jsonl and rasa keep them")
    _warn_of_lost_resources(dataset, "CSV")
    return with_byte_order_mark(output.getvalue())


def _every_row(dataset: Dataset) -> list[tuple[Row, bool]]:
    """Each with whether it is out of scope."""
    return [(row, False) for row in dataset.rows] + [(r, True) for r in dataset.out_of_scope_rows]


def _warn_of_lost_resources(dataset: Dataset, name: str) -> None:
    if dataset.synonyms or dataset.regexes or dataset.lookups:
        logger.warning("%s has no place for synonyms, regexes and lookups; rasa keeps them", name)
