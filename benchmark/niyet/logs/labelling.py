"""A workbook or CSV file to label: its columns, and how it is written and read back."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from niyet.data import out_of_scope
from niyet.data.dataset import Entity, Example, Row
from niyet.data.escaping import CONTROL, ESCAPED, as_csv, guard, needs_guard, with_guards
from niyet.data.formats import rasa_markup
from niyet.data.formats.columns import LABELLED
from niyet.data.formats.entity_columns import column_kind, with_entities
from niyet.data.formats.grid import Table
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import RawRow, build_rows, clean_texts, plain_name
from niyet.data.formats.table import read_table
from niyet.data.read_options import DEFAULT_READ_OPTIONS, ReadOptions
from niyet.data.workbooks import Sheet, Value, workbook
from niyet.errors import InputError, first_few

SUFFIXES = (".xlsx", ".csv")
INTENT, GROUP, GROUP_INTENT, MARKUP = "intent", "group", "group_intent", "markup"
OUT_OF_SCOPE, SKIP = "out of scope", "skip this row"
"""The drop-down's choices that are no intent. The second keeps a row out of its group's label."""
_PROMPTS = {
    INTENT: "Choose an intent, or type a new name or 'out of scope'. Empty changes nothing.",
    GROUP_INTENT: "Fill in one cell to label the whole group. A row's own intent comes first.",
}


@dataclass(frozen=True)
class ToLabel:
    text: str
    predicted_intent: str
    count: int = 1
    group: int | None = None
    entities: Sequence[Entity] = ()
    extra: Mapping[str, Value] = field(default_factory=dict)
    """Further columns, by name."""


def to_label(rows: Sequence[ToLabel]) -> Sheet:
    """Without the columns for groups' labels and for entities, where no row has any."""
    columns: dict[str, list[Value]] = {
        "text": [row.text for row in rows],
        "count": [row.count for row in rows],
        "predicted_intent": [row.predicted_intent for row in rows],
        INTENT: [None] * len(rows),
        GROUP: [row.group for row in rows],
    }
    if any(row.group for row in rows):
        columns[GROUP_INTENT] = [None] * len(rows)
    if any(row.entities for row in rows):
        columns[MARKUP] = list(map(_markup, rows))
    for name in dict.fromkeys(name for row in rows for name in row.extra):
        columns[name] = [row.extra.get(name) for row in rows]
    return Sheet("To label", list(columns), list(zip(*columns.values(), strict=True)))


def _markup(row: ToLabel) -> str | None:
    """A value that only repeats the words would be in the way of correcting them."""
    spans = tuple(
        replace(span, value=None) if span.value == row.text[span.start : span.end] else span
        for span in row.entities
    )
    annotated, is_exact = rasa_markup.annotate(Example(row.text, "", spans))
    return annotated if spans and is_exact else None


def written(sheets: Sequence[Sheet], intents: Iterable[str], suffix: str) -> str | bytes:
    """A workbook with a drop-down of the `intents`, or else the first sheet as CSV."""
    if suffix.lower() == ".xlsx":
        names = sorted(set(intents) - {out_of_scope.INTENT})
        return labelling_workbook(sheets, [*names, OUT_OF_SCOPE, SKIP])

    def shown(value: Value) -> str:
        return f"{value:.3f}" if isinstance(value, float) else "" if value is None else str(value)

    header, rows = sheets[0].header, (list(map(shown, row)) for row in sheets[0].rows)
    names = list(map(plain_name, header))
    return as_csv(
        with_guards([header, *rows], names, is_risky=lambda c: needs_guard(c.lstrip(" ")))
    )


def labelling_workbook(sheets: Sequence[Sheet], choices: Sequence[str] = ()) -> bytes:
    """A column named exactly `intent` is for the labels, and gets a drop-down."""
    return workbook(
        [replace(_storable(sheet), prompts=_PROMPTS) for sheet in sheets],
        [guard(name) if CONTROL.search(name) else name for name in choices],
    )


def _storable(sheet: Sheet) -> Sheet:
    """What XML can't hold is guarded as in a CSV file, so that the text can be read back."""
    rows = []
    for row in sheet.rows:
        cells = [cell.replace("\r\n", "\n") if isinstance(cell, str) else cell for cell in row]
        risky = [at for at, c in enumerate(cells) if isinstance(c, str) and CONTROL.search(c)]
        cells = [guard(str(cell)) if at in risky else cell for at, cell in enumerate(cells)]
        rows.append([*cells, " ".join(plain_name(sheet.header[at]) for at in risky) or None])
    if any(row[-1] for row in rows):
        return Sheet(sheet.title, [*sheet.header, ESCAPED], rows)
    return Sheet(sheet.title, sheet.header, [row[:-1] for row in rows])


def read_labels(path: Path, options: ReadOptions = DEFAULT_READ_OPTIONS) -> list[Row]:
    """The rows that have a label, their own or their group's. Any table of texts and intents does.

    `options` describe the team's data, and hold here only as far as they fit.
    """
    table = _table(path, options)
    others = {re.sub(r"[ -]", "_", plain_name(name)): at for at, name in enumerate(table.header)}
    kinds = {name: others[name] for name in (GROUP, GROUP_INTENT, MARKUP) if name in others}
    kinds |= {kind: table.columns[kind] for kind in LABELLED}
    kinds |= {name: at for name, at in others.items() if column_kind(name) == "entities"}
    raw_rows = list(replace(table, columns=kinds).raw_rows())
    labelled = list(_labelled(raw_rows, _group_labels(raw_rows)))
    if not labelled:
        raise InputError(
            f"{path}: no row has a label; fill in its column '{table.header[kinds[INTENT]]}', "
            "and save the file"
        )
    return list(build_rows(with_entities(labelled), path)[0])


def _table(path: Path, options: ReadOptions) -> Table:
    """The exact names come first, since the workbook of `errors` also has a column `Intent`."""
    # --encoding may be meant for the data alone.
    own = ReadOptions(encoding="utf-8" if is_utf8(path) else options.encoding)
    exact = ReadOptions(text_column="text", intent_column=INTENT).over(own)
    given = own.over(options.model_copy(update={"sheet": None}))
    # A number would fit any file, so only another column's name can come before them.
    named = plain_name(options.intent_column or INTENT)
    first = [given] if named != INTENT and not named.isdigit() else []
    problems = {}
    for each in (*first, exact, own, given, own.over(options)):
        try:
            return read_table(InputFile(path, each), LABELLED)
        except InputError as error:
            problems[each is own] = error
    raise problems[True]


def is_utf8(path: Path) -> bool:
    content = InputFile(path).content()
    return content.decode(errors="ignore").encode() == content


def _cell(raw: RawRow, name: str) -> str:
    return "".join(clean_texts([raw.fields.get(name)], name, raw.place))


def _group_labels(raw_rows: Sequence[RawRow]) -> dict[str, str]:
    labels: dict[str, dict[str, None]] = {}
    for raw in raw_rows:
        if not (label := _cell(raw, GROUP_INTENT)):
            continue
        if not (group := _cell(raw, GROUP)):
            raise InputError(
                f"{raw.place}: this row is in no group; put its label under '{INTENT}'"
            )
        labels.setdefault(group, {})[label] = None
        if len(labels[group]) > 1:
            names = first_few([f"'{name}'" for name in labels[group]])
            raise InputError(
                f"{raw.place}: group {group} has two labels, {names}; keep one under "
                f"'{GROUP_INTENT}', and label the rows that differ under '{INTENT}'"
            )
    return {group: next(iter(names)) for group, names in labels.items()}


def _labelled(raw_rows: Sequence[RawRow], groups: Mapping[str, str]) -> Iterator[RawRow]:
    for raw in raw_rows:
        label, text = _cell(raw, INTENT) or groups.get(_cell(raw, GROUP)), raw.fields.get("text")
        if not label or plain_name(label) == SKIP:
            continue
        fields: dict[str, Any] = {"text": text, "intent": label}
        if markup := _cell(raw, MARKUP):
            fields |= _parsed(markup, _cell(raw, "text"), raw.place)
        extra = {name: cell for name, cell in raw.fields.items() if column_kind(name)}
        yield RawRow(raw.place, fields, extra=extra)


def _parsed(markup: str, text: str, place: str) -> dict[str, Any]:
    try:
        plain, spans = rasa_markup.parse(markup)
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None
    if plain.split() != text.split():
        raise InputError(
            f"{place}: '{MARKUP}' spells '{plain:.80}', and the text is '{text:.80}'; "
            f"write an entity as [words](type), or empty the cell"
        )
    return {"text": plain, "entities": spans}
