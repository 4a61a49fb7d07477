"""Rows of cells, from any kind of file: which one is the header, and which columns are meant."""

import logging
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from niyet.data.escaping import ESCAPED, unguard
from niyet.data.formats import columns
from niyet.data.formats.columns import LABELLED, Kinds, candidates
from niyet.data.formats.entity_columns import column_kind
from niyet.data.formats.rows import NoExamples, RawRow, plain_name
from niyet.data.read_options import DEFAULT_READ_OPTIONS, ReadOptions

logger = logging.getLogger(__name__)

MAX_TITLE_ROWS = 50
_MAX_TITLES = 4
"""Above a name that only the row before it sets apart."""
Rows = list[tuple[int, list[str]]]
"""Those that aren't blank, each with its number in the file."""
_TWO_WORDS = re.compile(r"[^\W\d]\s+[^\W\d]")


class EmptyFile(NoExamples):
    pass


class Cell(str):
    """A number, a truth value or a date, as a spreadsheet shows it: the label 10 is stored as 10.0.

    It keeps its value and its number format, such as 00000 for a postcode, to be written again.
    """

    __slots__ = ("number_format", "value")
    value: Any
    number_format: str | None

    def __new__(cls, value: Any, number_format: str | None = None) -> Self:
        text = str(value).lower() if isinstance(value, bool) else str(value)
        if isinstance(value, float):
            text = "" if math.isnan(value) else text.removesuffix(".0")
        if number_format and not number_format.strip("0") and text.isdigit():
            text = text.zfill(len(number_format))
        cell = super().__new__(cls, text)
        cell.value, cell.number_format = value, number_format
        return cell


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[tuple[str, list[str]]]
    """Each with its place. One may be shorter than the header."""
    columns: dict[str, int]
    """The position of each of a row's fields."""
    place: str
    """Of the header."""
    separator: str = ","

    @cached_property
    def _guards(self) -> list[int]:
        return [at for at, name in enumerate(self.header) if plain_name(name) == ESCAPED][:1]

    def fields(self, cells: Sequence[str]) -> dict[str, str]:
        """Without the guards of a CSV file that Niyet wrote."""
        fields = {kind: cells[at] for kind, at in self.columns.items() if at < len(cells)}
        for at in self._guards:
            for kind in fields.keys() & "".join(cells[at : at + 1]).split():
                fields[kind] = unguard(fields[kind])
        return fields

    def raw_rows(self, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Iterator[RawRow]:
        """Less the header's repeats, which joined files have."""
        header, taken = self.header, self.columns.values()
        extra = [at for at, name in enumerate(header) if column_kind(name) and at not in taken]
        plain, first = list(map(plain_name, header)), next(iter(taken))
        longest = len(header[first]) + 4

        def raw_rows() -> Iterator[RawRow]:
            for place, cells in self.rows:
                short = len(cells) == len(header) and len(cells[first]) <= longest
                if short and list(map(plain_name, cells)) == plain:
                    continue
                others = {header[at]: cells[at] for at in extra if at < len(cells)} if extra else {}
                yield RawRow(place, self.fields(cells), extra=others)

        names = {kind: header[at] for kind, at in self.columns.items()}
        return columns.reject_row_numbers(raw_rows(), names, options, self.place)


def find_header(rows: Rows, kinds: Kinds, options: ReadOptions) -> int | None:
    """The position of the row that names these columns, below any titles.

    One name may as well be a text, or a title such as 'Müşteri Mesajları'. So its row must stand
    apart from those above it, and gives way to a wider one.
    """
    found: list[int] = []
    widest = 0
    for at, (number, cells) in enumerate(rows[:MAX_TITLE_ROWS]):
        if all(columns.is_named(kind, cells, options) for kind in kinds):
            is_wider = _filled(cells) > widest and at + 1 < len(rows)
            is_apart = not at or (at <= _MAX_TITLES and _ends_titles(rows[at - 1], number))
            is_first = not found and (is_apart or columns.is_certain(cells, options, kinds))
            if len(kinds) > 1 or is_wider or is_first:
                found.append(at)
        widest = max(widest, _filled(cells))

    def rank(at: int) -> tuple[bool, bool]:
        return columns.is_certain(rows[at][1], options, kinds), _filled(rows[at][1]) > 1

    return max(found, key=rank, default=None)


def table_of(
    rows: Rows, header_at: int | None, source: str, kinds: Kinds, options: ReadOptions
) -> Table:
    """`source` and a row's number make its place, as in 'a.csv: line 2'."""
    placed = [(f"{source} {number}", cells) for number, cells in rows]
    widths = (at for at, (_, cells) in enumerate(rows) if _filled(cells) > 1)
    top = next(widths, 0) if header_at is None else header_at
    place, first = placed[top]
    if header_at is None and (found := _without_header(rows[top:], kinds, options, place)):
        names = {at: kind for kind, at in found.items()}
        header = [names.get(at, f"column_{at + 1}") for at in range(len(first))]
        return Table(header, placed, found, place)
    try:
        found = columns.find_columns(first, options, place, kinds)
    except NoExamples as error:
        raise NoExamples(f"{error} (if there is no header, by number: 1, 2, ...)") from None
    if top:
        logger.info("%s: read as the header, so what is above it is left out", place)
    found.pop("entities", None)
    return Table(first, placed[top + 1 :], found, place)


def _without_header(
    rows: Rows, kinds: Kinds, options: ReadOptions, place: str
) -> dict[str, int] | None:
    """The columns, given by number or told by their cells, unless the first row is a header."""
    first, *below = (cells for _, cells in rows)
    numbers = [str(number) for number in range(1, len(first) + 1)]
    used = [at for at, cell in enumerate(first) if cell.strip()]
    given = [columns.asked(kind, options) for kind in kinds]
    if "".join(first).isdigit() and columns.is_header(first, options, kinds):
        return None  # as pandas names columns
    if all(set((name or "").split(columns.JOIN)) <= set(numbers) for name in given):
        found = columns.find_columns(numbers, options, place, kinds)
    elif any(given) or len(used) != len(kinds):
        return None
    elif kinds == LABELLED:
        orders = (dict(zip(kinds, order, strict=True)) for order in (used, used[::-1]))
        found = next((at for at in orders if _are_examples(first, below, **at)), {})
    else:
        found = {"text": used[0]} if kinds == columns.UNLABELLED else {}
    # A label that other rows have too is no column's name.
    if found and not ("intent" in found and _recurs(first, below, found["intent"])):
        if any(candidates(kind, [first[found[kind]]], DEFAULT_READ_OPTIONS) for kind in kinds):
            return None
        logger.info("%s: read as a row; if it is a header, name the columns", place)
    elif found and not any(given):
        logger.info("%s: no header; the texts are in column %d", place, found["text"] + 1)
    return found


def _are_examples(first: list[str], below: list[list[str]], text: int, intent: int) -> bool:
    """Whether one column has phrases, and the other labels that recur, the first row's too."""
    pairs = [(row[text], row[intent].strip()) for row in below if len(row) > max(text, intent)]
    texts, labels = {text for text, _ in pairs}, {label for _, label in pairs}
    return (
        _recurs(first, below, intent)
        and 2 <= len(labels) <= (len(texts) + 1) / 2
        and sum(columns.is_sentence(label) for _, label in pairs) < len(pairs) / 2
        and any(map(_TWO_WORDS.search, texts))
    )


def _recurs(first: list[str], below: list[list[str]], at: int) -> bool:
    labels = (cells[at].strip() for cells in below if at < len(cells) and cells != first)
    return first[at].strip() in labels


def _ends_titles(row: tuple[int, list[str]], next_number: int) -> bool:
    """Whether a blank row follows it, or it is a comment or Excel's hint at the separator."""
    number, text = row[0], "".join(row[1])
    return next_number > number + 1 + text.count("\n") or text.startswith(("# ", "sep="))


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
