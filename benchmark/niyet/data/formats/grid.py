"""Rows of cells under a header, from a text file or a sheet."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from niyet.data.escaping import ESCAPED, unguard
from niyet.data.formats import columns
from niyet.data.formats.entity_columns import column_kind
from niyet.data.formats.rows import NoExamples, RawRow, plain_name
from niyet.data.read_options import DEFAULT_READ_OPTIONS, ReadOptions

logger = logging.getLogger(__name__)

MAX_TITLE_ROWS = 50
Cells = Sequence[str]


def best_header(openings: Sequence[Cells], options: ReadOptions) -> int | None:
    """The first row that names both columns; one with 'text' and 'intent' beats a title."""
    headers = [i for i, cells in enumerate(openings) if columns.is_header(cells, options)]
    exact = [i for i in headers if {"text", "intent"} <= set(map(plain_name, openings[i]))]
    return next(iter(exact or headers), None)


def unnamed_rows(rows: Sequence[tuple[str, Cells]], options: ReadOptions) -> Iterator[RawRow]:
    """Where no row names both columns: they are given by number, or there are only two."""
    top = next((i for i, (_, cells) in enumerate(rows) if sum(map(bool, cells)) > 1), 0)
    (place, first), below = rows[top], [cells for _, cells in rows[top + 1 :]]
    numbers = [str(number) for number in range(1, len(first) + 1)]
    if {options.text_column, *(options.intent_column or "").split(columns.JOIN)} <= set(numbers):
        positions = columns.find_columns(numbers, options, place)
        label = first[positions["intent"]]
        # A label that other rows have too is no column's name.
        if any(cells != first and label in cells[positions["intent"] :][:1] for cells in below):
            return grid_rows(numbers, rows, options, place)
        if not any(
            columns.candidates(kind, [first[positions[kind]]], DEFAULT_READ_OPTIONS)
            for kind in ("text", "intent")
        ):
            if below:
                logger.info("%s: read as a row; if it is a header, name the columns", place)
            return grid_rows(numbers, rows, options, place)
    elif not (options.text_column or options.intent_column) and (names := _guessed(first, below)):
        logger.info("%s: no header; the texts are in column %d", place, names.index("text") + 1)
        return grid_rows(names, rows, options, place)
    try:
        columns.find_columns(first, options, place)
    except NoExamples as error:
        raise NoExamples(f"{error} (if there is no header, by number: 1, 2, ...)") from None
    return grid_rows(first, rows[top + 1 :], options, place)


def _guessed(first: Cells, below: Sequence[Cells]) -> list[str] | None:
    """Two columns: one of sentences, and one of labels that recur, the first row's among them."""
    pairs = [cells for cells in below if len(cells) == 2 and cells != first]
    for names in (["text", "intent"], ["intent", "text"]) if len(first) == 2 else ():
        texts, labels = ([cells[names.index(k)] for cells in pairs] for k in ("text", "intent"))
        long_texts, long_labels = (sum(map(columns.is_sentence, c)) for c in (texts, labels))
        if (
            first[names.index("intent")] in labels
            and 2 <= len(set(labels)) <= (len(set(texts)) + 1) / 2
            and long_labels < len(pairs) / 2 <= long_texts
        ):
            return names
    return None


def grid_rows(
    header: Cells, rows: Iterable[tuple[str, Cells]], options: ReadOptions, place: str
) -> Iterator[RawRow]:
    """`rows` have their places, and `place` is the header's."""
    positions = columns.find_columns(header, options, place)
    positions.pop("entities", None)
    extra = [i for i, n in enumerate(header) if column_kind(n) and i not in positions.values()]
    plain = [plain_name(name) for name in header]
    escaped = plain.index(ESCAPED) if ESCAPED in plain else len(header)
    text_at = positions["text"]

    def raw_rows() -> Iterator[RawRow]:
        for own, cells in rows:
            fields = {kind: cells[at] for kind, at in positions.items() if at < len(cells)}
            short = len(fields.get("text", "")) <= len(header[text_at]) + 4
            if short and [plain_name(cell) for cell in cells] == plain:
                continue
            for kind in cells[escaped].split() if escaped < len(cells) else ():
                if kind in fields:
                    fields[kind] = unguard(fields[kind])
            yield RawRow(own, fields, extra={header[i]: cells[i] for i in extra if i < len(cells)})

    names = {kind: header[at] for kind, at in positions.items()}
    return columns.reject_row_numbers(raw_rows(), names, options, place)


def cell_text(value: Any) -> str:
    """A typed cell as a spreadsheet shows it: the label 10 is stored as 10.0."""
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(value).removesuffix(".0")
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)
