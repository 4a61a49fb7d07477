"""The cells that a change fills in a table, and their editing in a CSV file."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from niyet.data.dataset import Row
from niyet.data.escaping import ESCAPED, guard, needs_guard
from niyet.data.formats import delimited
from niyet.data.formats.columns import LABELLED
from niyet.data.formats.entity_columns import column_kind, massive_entities
from niyet.data.formats.grid import Table
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import OUT_OF_SCOPE_COLUMN, is_marked, plain_name
from niyet.logs.changes import Change
from niyet.logs.editing.text import TextFile, spliced

MASSIVE_MARKUP = "annot_utt"
WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}")
"""One that is spelt the same as a number, and that a spreadsheet holds exactly."""
_ROWS_IMITATED = 20
"""The last so many show which columns are always quoted."""


def number_of(place: str) -> int:
    """Of the line or the row."""
    return int(place.rpartition(" ")[2])


def label_fields(change: Change, like: Row, kinds: Collection[str]) -> dict[str, str]:
    """Those among `kinds` that say what a row's intent is. `like` is a row of the same file."""
    fields = {"intent": change.intent, OUT_OF_SCOPE_COLUMN: "true" * change.is_out_of_scope}
    if "scenario" in kinds and not like.scenario and "/" in change.intent:
        # The reader joined the two columns.
        fields["scenario"], _, fields["intent"] = change.intent.partition("/")
    elif like.scenario and like.intent == change.intent:
        fields["scenario"] = like.scenario
    return {kind: value for kind, value in fields.items() if kind in kinds}


def massive_markup(row: Row) -> tuple[str, Row]:
    """With the row as that markup can hold it: it has no values, roles or groups."""
    marks = ((e.start, e.end, f"[{e.type} : {row.text[e.start : e.end]}]") for e in row.entities)
    markup = spliced(row.text, marks)
    try:
        massive_entities(markup, row.text)
    except ValueError:
        return "", replace(row, entities=())
    spans = (replace(span, value=None, role=None, group=None) for span in row.entities)
    return markup, replace(row, entities=tuple(spans))


class Columns:
    """Turns a change into cells, by their columns' positions."""

    def __init__(self, table: Table) -> None:
        self.table, self.cells = table, dict(table.rows)
        self.names = list(map(plain_name, table.header))

    def relabelled(self, change: Change, like: Row) -> dict[int, str]:
        """Only those that differ."""
        old = self.table.fields(self.cells[change.row.place])
        new = label_fields(change, like, self.table.columns)
        if is_marked(old.get(OUT_OF_SCOPE_COLUMN)) == change.is_out_of_scope:
            new.pop(OUT_OF_SCOPE_COLUMN, None)
        changed = (kind for kind in new if new[kind] != old.get(kind, "").strip())
        return {self.table.columns[kind]: new[kind] for kind in changed}

    def added(self, change: Change, like: Row) -> tuple[dict[int, str], Row]:
        """With the row as the table holds it, which may have no place for its entities."""
        row, kinds = change.row, self.table.columns
        split = self.table.fields(self.cells[like.place]).get("split")
        fields = {"text": row.text, "id": row.id, "split": split, "fold": row.fold}
        fields |= label_fields(change, like, kinds)
        cells = {kinds[kind]: value for kind, value in fields.items() if value and kind in kinds}
        spans = next((at for at, name in enumerate(self.names) if self._has_spans(at, name)), None)
        if MASSIVE_MARKUP in self.names:
            cells[self.names.index(MASSIVE_MARKUP)], row = massive_markup(row)
        elif spans is None:
            row = replace(row, entities=())
        elif row.entities:
            cells[spans] = json.dumps([span.fields() for span in row.entities], ensure_ascii=False)
        return cells, row

    def _has_spans(self, at: int, name: str) -> bool:
        """And not BIO tags, which depend on how the team splits words."""
        filled = (cells[at] for cells in self.cells.values() if "".join(cells[at : at + 1]).strip())
        return column_kind(name) == "entities" and next(filled, "[").startswith("[")

    def guarded(self, cells: Mapping[int, str]) -> dict[int, str]:
        """A spreadsheet runs no cell that starts with a space, and Niyet reads past one."""
        risky = [at for at, cell in cells.items() if needs_guard(cell)]
        text = self.table.columns["text"]
        safe = {at: f" {cells[at]}" for at in risky if not WHOLE_NUMBER.fullmatch(cells[at])}
        if text in risky and ESCAPED in self.names:
            safe |= {text: guard(cells[text]), self.names.index(ESCAPED): "text"}
        return {**cells, **safe}


class _RawCell(NamedTuple):
    start: int
    end: int
    padding: str
    """The spaces before it."""
    is_quoted: bool


class CsvFile(TextFile):
    def __init__(self, file: InputFile) -> None:
        super().__init__(file)
        table = delimited.read_table(file, LABELLED)
        self._columns, self._separator = Columns(table), table.separator
        recent = [self._raw_cells(place) for place, _ in table.rows[-_ROWS_IMITATED:]]
        self._last = recent[-1]
        self._quoted = [all(c.is_quoted for c in column) for column in zip(*recent, strict=False)]

    def relabel(self, change: Change, like: Row) -> None:
        raw = self._raw_cells(change.row.place)
        cells = self._columns.guarded(self._columns.relabelled(change, like))
        for at in cells.keys() & range(len(raw)):
            self.replace(raw[at].start, raw[at].end, self._written(cells[at], raw[at].is_quoted))
        if missing := range(len(raw), max(cells, default=0) + 1):  # the row was a short one
            rest = (self._separator + self._written(cells.get(at, ""), False) for at in missing)
            self.replace(raw[-1].end, raw[-1].end, "".join(rest))

    def add(self, change: Change, like: Row) -> Row:
        cells, row = self._columns.added(change, like)
        cells, width = self._columns.guarded(cells), len(self._columns.names)
        paddings = [cell.padding if at else "" for at, cell in enumerate(self._last)] + [""] * width
        quoted = self._quoted + [False] * width
        line = (paddings[at] + self._written(cells.get(at, ""), quoted[at]) for at in range(width))
        self.insert_lines(self._last[-1].end, [self._separator.join(line)])
        return row

    def _written(self, cell: str, is_quoted: bool) -> str:
        # Most programs write tabs with no quoting, where a quote mark is just a character.
        has_quote = cell.startswith('"') if self._separator == "\t" else '"' in cell
        is_needed = has_quote or cell.startswith(" ") or set(cell) & {self._separator, "\n", "\r"}
        return _in_quotes(cell) if is_quoted or is_needed else cell

    def _raw_cells(self, place: str) -> Sequence[_RawCell]:
        """Finds each of the cells that the reader gave, so no dialect has to be guessed again."""
        raw, position = [], self.starts[number_of(place) - 1]
        for cell in self._columns.cells[place]:
            start = position
            while self.text.startswith(" ", start):
                start += 1
            is_quoted = self.text.startswith(_in_quotes(cell), start)
            end = start + len(_in_quotes(cell) if is_quoted else cell.lstrip(" "))
            raw.append(_RawCell(start, end, self.text[position:start], is_quoted))
            position = end + 1
        return raw


def _in_quotes(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'
