"""A table for people, apart from how it is drawn."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

TableColumns = list[tuple[str, list[str]]]


@dataclass(frozen=True)
class Table:
    title: str
    headers: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)
    text_columns: Collection[int] = (1,)
    """The others hold numbers, and are set to the right."""
    bold: Collection[tuple[int, int]] = ()
    """Cells, by row and column."""
    spans: Sequence[tuple[str, int]] = ()
    """Headings above the headers, each with the number of columns under it."""


def table_of(
    title: str,
    columns: TableColumns,
    texts: Collection[str] = ("Model",),
    notes: Sequence[str] = (),
) -> Table:
    """Without the columns that are empty."""
    headers, cells = zip(*(column for column in columns if any(column[1])), strict=True)
    rows = [list(row) for row in zip(*cells, strict=True)]
    text_columns = [place for place, header in enumerate(headers) if header in texts]
    return Table(title, list(headers), rows, list(notes), text_columns)
