"""`niyet predict`."""

import codecs
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from io import BufferedReader, IncrementalNewlineDecoder
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Exit

import niyet
from niyet.cli.interrupt import stoppable
from niyet.cli.options import READ_OPTIONS, argument, option
from niyet.cli.output import emit, say
from niyet.errors import InputError, require_choice
from niyet.files import real_path

if TYPE_CHECKING:
    from niyet.data.formats.grid import Table
    from niyet.inference.classifier import Prediction

    Predict = Callable[[list[str]], list[Prediction]]
    Predictions = list[Prediction | str]
    """A prediction for each text, or else an error that names it."""

_OUTPUTS = (".csv", ".tsv", ".xlsx")
_BYTES_AT_A_TIME = 2**16
_FILE = "A text per line, or a table: CSV, xlsx, JSON or Parquet.  [default: stdin]"
_FORMAT = "What to print; json is a line each.  [default: csv for a table, or else text]"
_OUTPUT = "Write the rows with their predictions to a .csv, .tsv or .xlsx file."
_LEAST_SURE = "Sort by confidence. To choose rows to label, `niyet review` does better."


def predict(
    folder: Annotated[Path, argument("DIR", "A saved model.")],
    texts: Annotated[list[str] | None, argument("[TEXT]...", "Texts to classify.")] = None,
    file: Annotated[Path | None, option("PATH", _FILE)] = None,
    format: Annotated[str | None, option("text|json|csv", _FORMAT)] = None,
    output: Annotated[Path | None, option("PATH", _OUTPUT)] = None,
    least_sure_first: Annotated[bool, option(None, _LEAST_SURE, "--least-sure-first")] = False,
    top: Annotated[int, option("N", "Intents to list for each text.", min=1)] = 3,
    threshold: Annotated[float | None, option("T", "Override the fallback threshold.")] = None,
    trust_code: Annotated[bool, option(None, "Run a custom model's code.", "--trust-code")] = False,
    text_column: Annotated[str | None, option("NAME", READ_OPTIONS["text_column"])] = None,
    sheet: Annotated[str | None, option("NAME", READ_OPTIONS["sheet"])] = None,
    encoding: Annotated[str | None, option("NAME", "A table's encoding, such as cp1254.")] = None,
) -> None:
    """Classify texts, or a table's rows, with a saved model."""
    from niyet.report.outputs import OutputFile
    from niyet.report.predictions import FORMATS

    if texts and file:
        raise InputError("give texts or --file, not both")
    if output:
        _check_output(output, format, file, folder)
    # Before any of the model's code runs, since that may change the working folder.
    source, target = file and file.absolute(), OutputFile(output, "predict") if output else None
    table = _table(file, text_column=text_column, sheet=sheet, encoding=encoding)
    format = format or ("csv" if table or output else "text")
    require_choice("format", format, [*FORMATS, "csv"])
    failed = False
    with stoppable("Stopped."), niyet.load_model(folder, trust_code=trust_code) as classifier:

        def predict(batch: list[str]) -> "list[Prediction]":
            return classifier.predict(batch, top=top, threshold=threshold)

        batches: Iterator[Predictions]
        if table:
            found = [str(table.fields(cells).get("text", "")) for _, cells in table.rows]
            batches = iter([_predict_valid(predict, found, [place for place, _ in table.rows])])
        elif texts:
            batches = iter([[*predict(texts)]])
        else:
            batches = _predict_lines(predict, source, file or "standard input")
        is_whole = format == "csv" or least_sure_first
        for answers in [list(chain(*batches))] if is_whole else batches:
            for error in (answer for answer in answers if isinstance(answer, str)):
                failed = True
                say(f"error: {error}")
            order = _order(answers, least_sure_first)
            if format == "csv":
                from niyet.report.predictions import written

                emit(written(table, answers, order, output.suffix if output else None), target)
            else:
                emit("".join(FORMATS[format](answers[i]) for i in order))
    if failed:
        raise Exit(2)


def _table(file: Path | None, **reading: str | None) -> "Table | None":
    if not file or not (_is_table(file) or reading["text_column"]):
        if given := [name for name, value in reading.items() if value]:
            flag = f"--{given[0].replace('_', '-')}"
            raise InputError(f"{flag} is for a --file that is a table, such as a .csv or .xlsx")
        return None
    from niyet.data.formats.columns import UNLABELLED
    from niyet.data.formats.input_file import InputFile
    from niyet.data.formats.table import read_table
    from niyet.data.read_options import ReadOptions

    options = ReadOptions.of(reading)
    table = read_table(InputFile(file, options), UNLABELLED)
    list(table.raw_rows(options))  # refuses a column of row numbers or of names
    return table


def _is_table(file: Path) -> bool:
    from niyet.data.formats.messages import TABLES

    return file.suffix.lower() in TABLES


def _check_output(output: Path, format: str | None, file: Path | None, folder: Path) -> None:
    if output.suffix.lower() not in _OUTPUTS:
        raise InputError(f"can't write a table as {output}; name a .csv, .tsv or .xlsx file")
    if format not in (None, "csv"):
        raise InputError(f"--output writes a table; for {format}, redirect standard output")
    real = real_path(output)
    if real.is_file() and _is_source(real, file):
        raise InputError(f"{output} is the file of texts; name another file to write")
    if real.is_relative_to(real_path(folder.expanduser())):
        raise InputError(f"{output} is inside the model; name another file to write")


def _is_source(path: Path, file: Path | None) -> bool:
    """Without a `file`, the shell may have opened it as standard input."""
    with suppress(OSError):
        return os.path.samestat(path.stat(), file.stat() if file else os.fstat(0))
    return False


def _order(answers: "Predictions", least_sure_first: bool) -> list[int]:
    confidences = [0 if isinstance(answer, str) else answer.confidence for answer in answers]
    places = range(len(answers))
    return sorted(places, key=confidences.__getitem__) if least_sure_first else list(places)


def _predict_valid(predict: "Predict", texts: list[str], places: list[str]) -> "Predictions":
    from niyet.inference.classifier import problem_with

    # UTF-16 has a zero beside each plain letter, and so passes for UTF-8.
    problems = ["not UTF-8" if "\0" in text else problem_with(text) for text in texts]
    valid = iter(predict([text for text, bad in zip(texts, problems, strict=True) if not bad]))
    return [
        f"{place}: {problem}" if problem else next(valid)
        for place, problem in zip(places, problems, strict=True)
    ]


def _predict_lines(predict: "Predict", file: Path | None, name: object) -> "Iterator[Predictions]":
    first = 1
    for lines in _lines(file, name):
        places = [f"{name}: line {first + offset}" for offset in range(len(lines))]
        yield _predict_valid(predict, lines, places)
        first += len(lines)


def _lines(file: Path | None, name: object) -> Iterator[list[str]]:
    """As many as have come: a file goes in batches, and a typed line is predicted at once."""
    from niyet.data.limits import MAX_CHARACTERS

    utf8 = codecs.getincrementaldecoder("utf-8-sig")("surrogateescape")
    decoder, rest = IncrementalNewlineDecoder(utf8, True), ""
    try:
        with file.open("rb") if file else nullcontext(sys.stdin.buffer) as stream:
            while chunk := cast(BufferedReader, stream).read1(_BYTES_AT_A_TIME):
                *whole, rest = (rest + decoder.decode(chunk)).split("\n")
                rest = rest[: MAX_CHARACTERS + 1]  # enough to know it for too long
                yield whole
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    yield [last.removesuffix("\n")] if (last := rest + decoder.decode(b"", True)) else []
