"""A file as one table, whatever its kind, with the columns that the caller needs."""

from collections.abc import Iterator

from niyet.data.formats import delimited, records, workbook
from niyet.data.formats.columns import LABELLED, Kinds
from niyet.data.formats.grid import Table
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import RawRow

READERS = {
    **dict.fromkeys([".csv", ".tsv"], delimited.read_table),
    **dict.fromkeys([".xlsx", ".xlsm"], workbook.read_table),
    **dict.fromkeys([".json", ".jsonl", ".ndjson", ".parquet"], records.read_table),
}


def read(file: InputFile) -> Iterator[RawRow]:
    return delimited.read_table(file, LABELLED).raw_rows(file.options)


def read_table(file: InputFile, kinds: Kinds) -> Table:
    """With every cell as the file holds it, so that the table can be written out again."""
    return READERS.get(file.ending, delimited.read_table)(file, kinds)
