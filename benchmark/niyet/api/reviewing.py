"""Finds what a bot's logs hold that its training data lacks, and chooses the rows to label."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from niyet.data.formats.messages import read_texts
from niyet.data.formats.rows import NoExamples
from niyet.data.read_options import ReadOptions
from niyet.errors import InputError
from niyet.files import Location, real_path
from niyet.inference.classifier import Classifier
from niyet.logs.labelling import SUFFIXES
from niyet.logs.masking import masked
from niyet.logs.reviewing import Review, review_log
from niyet.models.loading import open_model
from niyet.report.outputs import OutputFile
from niyet.report.review import workbook


def review(
    model: Location,
    messages: Location | Iterable[str],
    output: Location | None = None,
    *,
    rows: int = 200,
    mask: bool = True,
    trust_code: bool = False,
    text_column: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Review:
    """Find likely new intents in logged messages, and choose the rows that would teach most.

    Parameters
    ----------
    model : str or path
        A trained or exported model's folder.
    messages : str, path or iterable of str
        A file with a message a line, or a table: CSV, xlsx, JSON or Parquet. Or the messages.
    output : str or path, optional
        A .xlsx or .csv file to write, for `apply` to read once it is filled in. A file that has
        been edited is never replaced.
    rows : int, default=200
        How many rows to choose, those of the groups included.
    mask : bool, default=True
        Put zeros for the digits of numbers that look like an IBAN, a card, a phone or a Turkish
        identity number.
    trust_code : bool, default=False
        Run the Python code that a custom model was saved with.
    text_column, sheet, encoding : str, optional
        How to read the file; see `load_dataset`.

    Returns
    -------
    Review
        The rows to label, and the groups that may be new intents.

    Examples
    --------
    >>> logged = ["kartımı kaybettim", "kartımı kaybettim", "beni 0532 123 45 67'den arayın"]
    >>> found = niyet.review("bank-model", logged, "to-label.xlsx")
    >>> sorted((row.text, row.count) for row in found.rows)
    [("beni 0000 000 00 00'den arayın", 1), ('kartımı kaybettim', 2)]
    """
    if rows < 1:
        raise InputError(f"rows: should be at least 1, not {rows}")
    options = ReadOptions.of({"text_column": text_column, "sheet": sheet, "encoding": encoding})
    file = Path(messages).expanduser() if isinstance(messages, str | os.PathLike) else None
    target = None if output is None else _target(Path(output).expanduser(), file, Path(model))
    placed = _read(file, options) if file else _numbered(messages)
    opened, manifest = open_model(model, trust_code)
    with Classifier(opened, manifest):
        found = review_log(opened, manifest, placed, rows, mask)
    if not found.rows:
        why = "all are gibberish, empty or unreadable" if placed else "there are none"
        raise InputError(f"{file or 'messages'}: no message to label; {why}")
    if target:
        target.write(workbook(found, target.path.suffix))
    return found


def _target(output: Path, file: Path | None, model: Path) -> OutputFile:
    if output.suffix.lower() not in SUFFIXES:
        raise InputError(f"can't write the rows to label as {output}; name a .xlsx or .csv file")
    if file and real_path(output) == real_path(file):
        raise InputError(f"{output} is the file of messages; name another file to write")
    if real_path(output).is_relative_to(real_path(model.expanduser())):
        raise InputError(f"{output} is inside the model; name another file to write")
    return OutputFile(output, "review")


def _read(file: Path, options: ReadOptions) -> list[tuple[str, str]]:
    try:
        return read_texts(file, options)
    except NoExamples as error:
        # It quotes the first row, which is a message where there is no header.
        raise InputError(str(file).join(map(masked, str(error).split(str(file))))) from None


def _numbered(messages: Location | Iterable[str]) -> list[tuple[str, str]]:
    # A mapping or a table would give its keys.
    is_table = isinstance(messages, Mapping) or getattr(messages, "ndim", 1) != 1
    if is_table or not isinstance(messages, Iterable):
        raise InputError(f"expected a file or a list of texts, not {type(messages).__name__}")
    return [(f"message {number}", text) for number, text in enumerate(messages, 1)]
