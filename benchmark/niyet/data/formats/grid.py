"""Rows of cells under a header, from a text file or a sheet."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from niyet.data.escaping import ESCAPED, unguard
from niyet.data.formats.columns import (
    JOIN,
    candidates,
    find_columns,
    is_header,
    is_sentence,
    reject_row_numbers,
)
from niyet.data.formats.rows import NoExamples, RawRow, plain_name
from niyet.data.read_options import DEFAULT_READ_OPTIONS, ReadOptions

logger = logging.getLogger(__name__)

MAX_TITLE_ROWS = 50
Cells = Sequence[str]


def best_header(openings: Sequence[Cells], options: ReadOptions) -> int | None:
    """The first row that names both columns; one with 'text' and 'intent' beats a title."""
    headers = [i for i, cells in enumerate(openings) if is_header(cells, options)]
    exact = [i for i in headers if {"text", "intent"} <= set(map(plain_name, openings[i]))]
    return next(iter(exact or headers), None)


def unnamed_rows(rows: Sequence[tuple[str, Cells]], options: ReadOptions) -> Iterator[RawRow]:
    """Where no row names both columns: they are given by number, or there are only two."""
    top = next((i for i, (_, cells) in enumerate(rows) if sum(map(bool, cells)) > 1), 0)
    (place, first), below = rows[top], [cells for _, cells in rows[top + 1 :]]
    numbers = [str(number) for number in range(1, len(first) + 1)]
    if {options.text_column, *(options.intent_column or "").split(JOIN)} <= set(numbers):
        columns = find_columns(numbers, options, place)
        label = first[columns["intent"]]
        # A label that other rows have too is no column's name.
        if any(cells != first and label in cells[columns["intent"] :][:1] for cells in below):
            return grid_rows(numbers, rows, options, place)
        if not any(
            candidates(kind, [first[columns[kind]]], DEFAULT_READ_OPTIONS)
            for kind in ("text", "intent")
        ):
            if below:
                logger.info("%s: read as a row; if it is a header, name the columns", place)
            return grid_rows(numbers, rows, options, place)
    elif not (options.text_column or options.intent_column) and (names := _guessed(first, below)):
        logger.info("%s: no header; the texts are in column %d", place, names.index("text") + 1)
        return grid_rows(names, rows, options, place)
    try:
        find_columns(first, options, place)
    except NoExamples as error:
        raise NoExamples(f"{error} (if there is no header, by number: 1, 2, ...)") from None
    return grid_rows(first, rows[top + 1 :], options, place)


def _guessed(first: Cells, below: Sequence[Cells]) -> list[str] | None:
    """Two columns: one of sentences, and one of labels that recur, the first row's among them."""
    pairs = [cells for cells in below if len(cells) == 2 and cells != first]
    for names in (["text", "intent"], ["intent", "text"]) if len(first) == 2 else ():
        texts, labels = ([cells[names.index(k)] for cells in pairs] for k in ("text", "intent"))
        if (
            first[names.index("intent")] in labels
            and 2 <= len(set(labels)) <= (len(set(texts)) + 1) / 2
            and sum(map(is_sentence, labels)) < len(pairs) / 2 <= sum(map(is_sentence, texts))
        ):
            return names
    return None


def grid_rows(
    header: Cells, rows: Iterable[tuple[str, Cells]], options: ReadOptions, place: str
) -> Iterator[RawRow]:
    """`rows` have their places, and `place` is the header's."""
    columns = find_columns(header, options, place)
    columns.pop("entities", None)
    plain = [plain_name(name) for name in header]
    escaped = plain.index(ESCAPED) if ESCAPED in plain else len(header)
    text_at = columns["text"]

    def raw_rows() -> Iterator[RawRow]:
        for row_place, cells in rows:
            fields = {kind: cells[at] for kind, at in columns.items() if at < len(cells)}
            short = len(fields.get("text", "")) <= len(header[text_at]) + 4
            if short and [plain_name(cell) for cell in cells] == plain:
                continue
            for kind in cells[escaped].split() if escaped < len(cells) else ():
                if kind in fields:
                    fields[kind] = unguard(fields[kind])
            yield RawRow(row_place, fields)

    names = {kind: header[at] for kind, at in columns.items()}
    return reject_row_numbers(raw_rows(), names, options, place)


def cell_text(value: Any) -> str:
    """A typed cell as a spreadsheet shows it: the label 10 is stored as 10.0."""
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(value).removesuffix(".0")
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)
