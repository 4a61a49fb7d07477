"""A file of texts without labels: a table with a column of them, or a text a line."""

from pathlib import Path

from niyet.data import limits
from niyet.data.formats.columns import UNLABELLED
from niyet.data.formats.input_file import InputFile, lines_of
from niyet.data.formats.table import read_table
from niyet.data.read_options import ReadOptions

TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".json", ".jsonl", ".ndjson", ".parquet")


def read_texts(file: Path, options: ReadOptions) -> list[tuple[str, str]]:
    """Each with its place before it."""
    if file.suffix.lower() in TABLES or options.text_column or options.sheet:
        rows = read_table(InputFile(file, options), UNLABELLED).raw_rows(options)
        return [(raw.place, str(raw.fields.get("text", ""))) for raw in rows]
    lines = limits.within_row_limit(lines_of(InputFile(file, options).text, file), file)
    return [(f"{file}: line {number}", line) for number, line in enumerate(lines, 1)]
