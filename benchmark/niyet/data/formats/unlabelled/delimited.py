"""CSV and its relatives."""

from itertools import islice

from niyet.data import limits
from niyet.data.formats.grid import MAX_TITLE_ROWS
from niyet.data.formats.input_file import InputFile, lines_of
from niyet.data.formats.table import MAX_COLUMNS, long_cells, placed_rows, split_line
from niyet.data.formats.unlabelled.cells import (
    Cell,
    TextTable,
    header_row,
    note_titles,
    text_position,
    without_names,
)
from niyet.errors import InputError

_SEPARATORS = "\t;|,"


def read(file: InputFile) -> TextTable:
    if not file.text.strip():
        raise InputError(f"{file.path}: the file is empty")
    lines = [line.rstrip("\r\n") for line in islice(lines_of(file.text, file.path), MAX_TITLE_ROWS)]
    with long_cells():
        split = {s: [split_line(line, s) for line in lines] for s in _SEPARATORS}
        widest = max(len(cells) for rows in split.values() for cells in rows)
        limits.refuse_above(MAX_COLUMNS, widest, "columns", file.path)
        headers = {
            separator: at
            for separator, rows in split.items()
            if (at := header_row(rows, file.options)) is not None and _fits(rows[at:])
        }
        if not headers:
            return _without_header(file, split)
        separator = max(headers, key=lambda s: len(split[s][headers[s]]))
        at = headers[separator]
        header, place = split[separator][at], f"{file.path}: line {at + 1}"
        note_titles(sum(map(any, split[separator][:at])), place)
        if len(header) == 1:
            if file.options.text_column or header == ["text"] or not _has_columns(split):
                return TextTable.of(header, _one_column(file, at + 1), 0)
            return _without_header(file, split)  # that was a title
        padded = f"{separator} " in lines[at]
        rows = _rows(file, at + 1, separator, len(header), padded)
    text_at = text_position(header, file.options, place)
    return TextTable.of(header, rows, text_at, separator)


def _fits(rows: list[list[str]]) -> bool:
    """Whether the first can be the header of the rest, and not a text with a comma in it."""
    header, *below = (cells for cells in rows if cells)
    return len(header) == 1 or 2 * sum(len(cells) > 1 for cells in below) >= len(below)


def _has_columns(split: dict[str, list[list[str]]]) -> str | None:
    """The separator that splits nearly every line alike. Texts have commas too, but not so."""
    for separator, rows in split.items():
        widths = [len(cells) for cells in rows if cells]
        usual = max(set(widths), key=widths.count, default=0)
        if usual > 1 and widths.count(usual) >= max(2, 0.75 * len(widths)):
            return separator
    return None


def _without_header(file: InputFile, split: dict[str, list[list[str]]]) -> TextTable:
    separator = _has_columns(split)
    if separator:
        rows = _rows(file, 0, separator, max(map(len, split[separator])))
    else:
        rows = _one_column(file, 0)
    if not rows:
        raise InputError(f"{file.path}: the file is empty")
    return without_names(rows, file.options, separator or ",")


def _one_column(file: InputFile, above: int) -> list[tuple[str, list[Cell]]]:
    """With nothing to separate, a comma or a tab in a text is just a character."""
    rows = placed_rows(file.text, above, "\t", MAX_COLUMNS, file, padded=False)
    return [(place, [Cell("\t".join(cells))]) for place, cells in rows]


def _rows(
    file: InputFile, above: int, separator: str, width: int, padded: bool = False
) -> list[tuple[str, list[Cell]]]:
    rows = placed_rows(file.text, above, separator, width, file, padded)
    return [(place, list(map(Cell, cells))) for place, cells in rows]
