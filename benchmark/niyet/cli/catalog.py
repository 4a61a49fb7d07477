"""`niyet list`, `niyet convert`, `niyet audit` and `niyet init`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

from typer import Exit

import niyet
from niyet.cli.options import Data, TableOrJson, argument, option
from niyet.cli.output import emit, require_suffix, say
from niyet.errors import require_choice
from niyet.files import write_errors
from niyet.report.outputs import OutputFile

_TO_LABEL = "Also write the rows whose labels are in doubt as .xlsx or .csv, for niyet apply."
Sources = Annotated[
    list[str], argument("NAME|PATH...", "Datasets' names, files, cards or folders, read as one.")
]


def list_names(
    kind: Annotated[
        str | None, argument("[models|datasets|suites]", "List only this kind.")
    ] = None,
) -> None:
    """List the models, datasets and suites that can be named."""
    from niyet.api.catalog import KINDS
    from niyet.report.tables import Table, plain_table

    def table(name: str) -> str:
        rows = [list(row) for row in niyet.available(name).items()]
        return plain_table(Table(name.title(), ["Name", "Description"], rows, text_columns=(0, 1)))

    emit("\n".join(map(table, [kind] if kind else KINDS)))


def convert(
    data: Sources,
    to: Annotated[str, option("FORMAT", "Such as jsonl, csv or rasa.")] = "jsonl",
    **reading: Any,
) -> None:
    """Print a dataset in another format."""
    emit(niyet.convert(data, to, **reading))


def audit(
    data: Sources,
    format: TableOrJson = "table",
    strict: Annotated[
        bool, option(None, "Exit with 1 on an error or warning.", "--strict")
    ] = False,
    ignore: Annotated[list[str] | None, option("CHECK", "A check to skip; repeatable.")] = None,
    top: Annotated[int, option("N", "Cases to show for each finding.", min=1)] = 5,
    folds: Annotated[int, option("N", "Folds that each intent needs enough rows for.")] = 3,
    output: Annotated[Path | None, option("FILE", _TO_LABEL)] = None,
    **reading: Any,
) -> None:
    """Find label errors, duplicates and leaks in a dataset."""
    from niyet.logs.labelling import SUFFIXES, written
    from niyet.report.audit import audit_json, audit_sheet, audit_text

    require_choice("format", format, ["table", "json"])
    if output:
        require_suffix(output, SUFFIXES, "rows to label")
    file = OutputFile(output, "audit") if output else None
    found = niyet.audit(data, folds=folds, ignore=ignore or (), **reading)
    if file:
        with write_errors(output):  # openpyxl drafts its sheets on the disk
            file.write(written([audit_sheet(found)], found.intent_names, file.path.suffix))
    emit(audit_json(found) if format == "json" else audit_text(found, top))
    raise Exit(1 if strict and not found.ok else 0)


def init(
    data: Data,
    output: Annotated[Path, option("PATH", "The new YAML file.")] = Path("suite.yaml"),
    **reading: Any,
) -> None:
    """Write a commented starter suite for a dataset."""
    require_suffix(output, (".yaml", ".yml"), "a suite")
    path = niyet.init(data, output, **reading)
    say(f"Wrote {path}. Next: niyet run {shlex.quote(str(path))}")
