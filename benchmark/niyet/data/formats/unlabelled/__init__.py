"""A table of texts that need no intents, read whole so that it can be written out again."""

from pathlib import Path

from niyet.data.formats.columns import reject_row_numbers
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import RawRow
from niyet.data.formats.unlabelled import delimited, records, sheets
from niyet.data.formats.unlabelled.cells import Cell, TextTable
from niyet.data.read_options import ReadOptions

__all__ = ["Cell", "TextTable", "read_table"]
_READERS = {
    **dict.fromkeys([".xlsx", ".xlsm"], sheets.read),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], records.read_json),
    ".parquet": records.read_parquet,
}


def read_table(path: Path, options: ReadOptions) -> TextTable:
    table = _READERS.get(path.suffix.lower(), delimited.read)(InputFile(path, options))
    rows = (RawRow("", {"text": text}) for text in table.texts)
    names = {"text": table.header[table.text_at], "intent": "intent"}
    for _ in reject_row_numbers(rows, names, options, path):
        pass
    return table
