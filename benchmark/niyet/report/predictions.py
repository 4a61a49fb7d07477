"""A saved model's predictions: as text, as JSON, or beside the columns of a user's table."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import chain, count
from typing import Any

from niyet.data.escaping import ESCAPED, as_csv, needs_guard, spell_out, with_guards
from niyet.data.formats.grid import Cell, Table
from niyet.data.formats.rows import plain_name
from niyet.data.workbooks import Sheet, workbook
from niyet.errors import InputError
from niyet.inference.classifier import Prediction
from niyet.report.text import printable

_COLUMNS = (
    *("predicted_intent", "confidence", "fallback", "reason"),
    *("other_intents", "predicted_entities"),
)
_ALWAYS = 4
_NUMBER = re.compile(r"[+-]?[0-9]+(?:[.,][0-9]+)*(?:[eE][+-]?[0-9]+)?|-")
"""No formula, though it starts as one does."""
_MAX_CELL_CHARACTERS, _MAX_COLUMNS = 32_767, 16_384


def _text(prediction: Prediction | str) -> str:
    if isinstance(prediction, str):
        return f"\n  error: {printable(prediction)}\n"
    intents = ", ".join(f"{intent} {confidence:.3f}" for intent, confidence in prediction.top)
    lines = [
        prediction.text,
        f"  {f'fallback ({prediction.reason}); ' if prediction.fallback else ''}{intents}",
        *(f"  {entity.label}: {entity.value}" for entity in prediction.entities),
    ]
    return "".join(f"{printable(line)}\n" for line in lines)


def _json(prediction: Prediction | str) -> str:
    fields: dict[str, Any]
    if isinstance(prediction, str):
        # With a prediction's fields, so that a reader of those falls back.
        fields = {"text": None, "intent": None, "confidence": None, "fallback": True}
        fields |= {"top": [], "entities": [], "reason": "error", "error": prediction}
    else:
        top = [{"intent": intent, "confidence": value} for intent, value in prediction.top]
        entities = [entity.fields() for entity in prediction.entities]
        fields = asdict(prediction) | {"top": top, "entities": entities}
    line = json.dumps(fields, ensure_ascii=False)
    # JSON lets these stand as they are, but terminals and line readers act on them.
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in line) + "\n"


FORMATS = {"text": _text, "json": _json}
"""Each takes a prediction, or the error that stands in its place."""


def written(
    table: Table | None,
    answers: Sequence[Prediction | str],
    order: Sequence[int],
    suffix: str | None,
) -> str | bytes:
    """`answers` has a prediction or an error for each row. With no table, the texts are one."""
    if table is None:
        texts = [(f"line {n}", [getattr(a, "text", "")]) for n, a in enumerate(answers, 1)]
        table = Table(["text"], texts, {"text": 0}, "")
    added, width = list(map(_cells, answers)), len(table.header)
    used = [i for i in range(len(_COLUMNS)) if i < _ALWAYS or any(row[i] for row in added)]
    rows = [
        (place, (cells + [""] * width)[:width] + [more[i] for i in used])
        for (place, cells), more in zip(table.rows, added, strict=True)
    ]
    header = table.header + _unused([_COLUMNS[i] for i in used], table.header)
    whole = replace(table, header=header, rows=[rows[at] for at in order])
    kind = (suffix or "").lower()
    if kind == ".xlsx":
        return _workbook(whole)
    if kind == ".csv" and table.separator == "\t":
        return _csv(whole, ",")
    return _csv(whole, "\t" if kind == ".tsv" else table.separator)


def _cells(answer: Prediction | str) -> list[str]:
    if isinstance(answer, str):
        return ["", "", Cell(True), "error", "", ""]
    return [
        answer.intent,
        Cell(round(answer.confidence, 6), "0.000"),
        Cell(answer.fallback),
        answer.reason or "",
        ", ".join(f"{intent} {confidence:.3f}" for intent, confidence in answer.top[1:]),
        ", ".join(f"{entity.label}: {entity.value}" for entity in answer.entities),
    ]


def _unused(names: Sequence[str], header: Sequence[str]) -> list[str]:
    """With one number after them all, if the table has any of these columns already."""
    taken = set(map(plain_name, header))
    endings = chain([""], (f"_{number}" for number in count(2)))
    ending = next(end for end in endings if taken.isdisjoint(name + end for name in names))
    return [name + ending for name in names]


def _is_risky(text: str) -> bool:
    plain = text.replace("\r\n", "\n")
    return (needs_guard(plain) or needs_guard(plain.lstrip())) and not _NUMBER.fullmatch(
        text.strip()
    )


def _csv(table: Table, separator: str) -> str:
    """A guarded cell is named in a last column, so that Niyet reads the row back as it was."""
    names = ["_".join(plain_name(name).split()) for name in table.header]
    names[table.columns["text"]] = "text"

    def shown(cell: str) -> str:
        # Where semicolons part the cells, Excel takes 0.953 for a whole number.
        is_decimal = separator == ";" and isinstance(cell, Cell) and isinstance(cell.value, float)
        return cell.replace(".", ",") if is_decimal else cell

    lines = [table.header, *(list(map(shown, row)) for _, row in table.rows)]
    [column] = _unused([ESCAPED], table.header)
    return as_csv(with_guards(lines, names, column, _is_risky), separator)


def _workbook(table: Table) -> bytes:
    header = _storable(table.header, "the header")
    rows = [_storable(cells, place) for place, cells in table.rows]
    return workbook([Sheet("Predictions", header, rows)])


def _storable(cells: Sequence[str], place: str) -> list[str]:
    """What XML can't hold is spelt out. The library would silently cut a long cell short."""
    if len(cells) > _MAX_COLUMNS:
        raise InputError(f"a workbook holds at most {_MAX_COLUMNS:,} columns; write a .csv file")
    line = [c if isinstance(c, Cell) else spell_out(c.replace("\r\n", "\n")) for c in cells]
    if max(map(len, line)) > _MAX_CELL_CHARACTERS:
        raise InputError(
            f"{place}: a workbook's cell holds at most {_MAX_CELL_CHARACTERS:,} characters; "
            "write a .csv file"
        )
    return line
