"""The file of texts that a card names as `out_of_scope`."""

from collections.abc import Iterable

from niyet.data import limits
from niyet.data.formats import known_endings
from niyet.data.formats.columns import UNLABELLED
from niyet.data.formats.grid import EmptyFile
from niyet.data.formats.input_file import InputFile, lines_of
from niyet.data.formats.rows import NoExamples, clean_texts
from niyet.data.formats.table import READERS, read_table
from niyet.data.read_options import ReadOptions
from niyet.errors import InputError


def read_out_of_scope(file: InputFile) -> tuple[str, ...]:
    values = limits.within_row_limit(_values(file), file.path)
    return tuple(text for place, value in values for text in clean_texts([value], "text", place))


def _values(file: InputFile) -> Iterable[tuple[str, str | None]]:
    path, column = file.path, file.options.text_column
    if file.ending not in READERS:
        if file.ending in known_endings() and file.ending != ".txt":
            raise InputError(f"{path}: save out-of-scope texts as .txt, or as a table such as .csv")
        return ((f"{path}: line {n}", line) for n, line in enumerate(lines_of(file.text, path), 1))
    # The card's options describe its rows' file, and hold here only as far as they fit.
    encoding = None if "json" in path.suffix.lower() else file.options.encoding
    for name in dict.fromkeys([None if (column or "").isdigit() else column, None]):
        options = ReadOptions(encoding=encoding, text_column=name)
        try:
            rows = read_table(InputFile(path, options), UNLABELLED).raw_rows(options)
        except EmptyFile:
            return ()
        except NoExamples:
            continue
        return ((raw.place, raw.fields.get("text")) for raw in rows)
    raise InputError(f"{path}: can't tell the column of texts; name it 'text'")
