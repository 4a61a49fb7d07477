"""`niyet review`."""

from pathlib import Path
from typing import Annotated

import niyet
from niyet.cli.interrupt import stoppable
from niyet.cli.options import READ_OPTIONS, argument, option
from niyet.cli.output import emit

_FILE = "The logged messages: one per line, or a table in CSV, xlsx, JSON or Parquet."
_OUTPUT = "The .xlsx or .csv file to write. One that has been edited is never replaced."
_ROWS = "Rows to label, those of the groups included."
_NO_MASK = "Keep the numbers that look like an IBAN, a card, a phone or an identity number."


def review(
    folder: Annotated[Path, argument("DIR", "A saved model.")],
    file: Annotated[Path, option("PATH", _FILE)],
    output: Annotated[Path, option("PATH", _OUTPUT)],
    rows: Annotated[int, option("N", _ROWS, min=1)] = 200,
    no_mask: Annotated[bool, option(None, _NO_MASK, "--no-mask")] = False,
    trust_code: Annotated[bool, option(None, "Run a custom model's code.", "--trust-code")] = False,
    text_column: Annotated[str | None, option("NAME", READ_OPTIONS["text_column"])] = None,
    sheet: Annotated[str | None, option("NAME", READ_OPTIONS["sheet"])] = None,
    encoding: Annotated[str | None, option("NAME", READ_OPTIONS["encoding"])] = None,
) -> None:
    """Find new intents in logged messages, and choose rows to label."""
    from niyet.report.review import summary

    with stoppable("Stopped."):
        found = niyet.review(
            *(folder, file, output),
            rows=rows,
            mask=not no_mask,
            trust_code=trust_code,
            text_column=text_column,
            sheet=sheet,
            encoding=encoding,
        )
    emit(summary(found, output))
