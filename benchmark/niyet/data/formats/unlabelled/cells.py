"""A table's cells as its file holds them, and how its column of texts is found."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

from niyet.data.escaping import ESCAPED, unguard
from niyet.data.formats.columns import candidates, not_found
from niyet.data.formats.grid import cell_text
from niyet.data.formats.rows import plain_name
from niyet.data.read_options import DEFAULT_READ_OPTIONS, ReadOptions
from niyet.errors import InputError

logger = logging.getLogger(__name__)


class Cell(NamedTuple):
    value: Any
    """A text, a number, a truth value, a date or a time."""
    number_format: str | None = None
    """A workbook's, such as 00000 for a postcode."""

    @property
    def text(self) -> str:
        text, shape = cell_text(self.value), self.number_format
        is_padded = shape and set(shape) == {"0"} and not isinstance(self.value, str)
        return text.zfill(len(shape or "")) if is_padded and text.isdigit() else text


@dataclass(frozen=True)
class TextTable:
    header: list[str]
    rows: list[list[Cell]]
    """Each as wide as the header."""
    places: list[str]
    text_at: int
    separator: str = ","

    @classmethod
    def of(
        cls,
        header: Sequence[str],
        placed: Sequence[tuple[str, list[Cell]]],
        text_at: int,
        separator: str = ",",
    ) -> Self:
        width = len(header)
        rows = [(cells + [Cell("")] * (width - len(cells)))[:width] for _, cells in placed]
        return cls(list(header), rows, [place for place, _ in placed], text_at, separator)

    @cached_property
    def texts(self) -> list[str]:
        """Without the guards of a CSV file that Niyet wrote."""
        names = list(map(plain_name, self.header))
        escaped = names.index(ESCAPED) if ESCAPED in names else None
        return [
            unguard(row[self.text_at].text)
            if escaped is not None and "text" in row[escaped].text.split()
            else row[self.text_at].text
            for row in self.rows
        ]


def filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def header_row(opening: Sequence[Sequence[str]], options: ReadOptions) -> int | None:
    """Of a table's first rows, the one that names the texts. Only narrower titles lie above it.

    A title may be a column's name too, as 'Müşteri Mesajları' is, so a wider row beats it.
    """
    found, widest = None, 0
    for position, cells in enumerate(opening):
        is_alone = found is not None and filled(opening[found]) == 1
        if (found is None or is_alone) and candidates("text", cells, options):
            # A last row that holds such a name is a text, and a column's number names nothing.
            is_widest = filled(cells) > widest and any(map(filled, opening[position + 1 :]))
            is_named = found is None and not (options.text_column or "1").isdigit()
            if is_widest or is_named or not widest:
                found = position
        widest = max(widest, filled(cells))
    return found


def note_titles(count: int, place: object) -> None:
    if count:
        logger.info("%s: read as the header, so what is above it is left out", place)


def text_position(header: Sequence[str], options: ReadOptions, place: object) -> int:
    found = candidates("text", header, options)
    numbers = [str(number) for number in range(1, len(header) + 1)]
    if not found and options.text_column in numbers:
        return numbers.index(options.text_column)
    if not found and options.text_column is None and len(header) == 1:
        return 0
    if not found:
        raise not_found({"text": options.text_column}, header, place)
    if len(found) > 1:
        rivals = " or ".join(f"'{header[at].strip()}'" for at in found)
        raise InputError(f"{place}: the texts could be in {rivals}; choose with --text-column")
    return found[0]


def without_names(
    placed: Sequence[tuple[str, list[Cell]]], options: ReadOptions, separator: str = ","
) -> TextTable:
    """Where no row names the texts: they are the only column, or are given by number."""
    texts = [[cell.text for cell in cells] for _, cells in placed]
    used = sorted({at for cells in texts for at, cell in enumerate(cells) if cell.strip()})
    top = next((i for i, cells in enumerate(texts) if filled(cells) > 1), 0)
    place, width = placed[top][0], max(map(len, texts))
    if options.text_column is None and len(used) == 1:
        at = used[0]
    else:
        at = text_position(texts[top] + [""] * (width - len(texts[top])), options, place)
        if candidates("text", texts[top][at : at + 1], DEFAULT_READ_OPTIONS):
            return TextTable.of(texts[top], placed[top + 1 :], at, separator)
    logger.info("%s: read as a row; if it is a header, name it with --text-column", placed[0][0])
    header = ["text" if i == at else f"column_{i + 1}" for i in range(width)]
    return TextTable.of(header, placed, at, separator)
