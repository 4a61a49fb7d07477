"""`niyet list`, `niyet convert`, `niyet audit` and `niyet init`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import niyet
from niyet.cli.output import Commands, emit, require_suffix, say
from niyet.cli.read_options import read_option_flags
from niyet.errors import require_choice

Data = Annotated[str, Argument(metavar="NAME|PATH")]


def list_names(
    kind: Annotated[str | None, Argument(metavar="[models|datasets|suites]")] = None,
) -> None:
    """List the models, datasets or suites that can be named."""
    from niyet.api.catalog import KINDS
    from niyet.report.formats import plain_table
    from niyet.report.tables import Table

    tables = [
        Table(
            name.title(),
            ["Name", "Description"],
            [[key, text] for key, text in niyet.available(name).items()],
            text_columns=(0, 1),
        )
        for name in ([kind] if kind else KINDS)
    ]
    emit("\n".join(map(plain_table, tables)))


@read_option_flags
def convert(
    data: Data,
    to: Annotated[str, Option(metavar="jsonl|csv|rasa")] = "jsonl",
    **reading: Any,
) -> None:
    """Write a dataset to standard output in another format."""
    emit(niyet.convert(data, to, **reading))


@read_option_flags
def audit(
    data: Data,
    format: Annotated[str, Option(metavar="table|json")] = "table",
    strict: Annotated[
        bool, Option("--strict", help="Exit with 1 on an error or a warning.")
    ] = False,
    ignore: Annotated[
        list[str] | None, Option(metavar="CHECK", help="Leave a check out; repeatable.")
    ] = None,
    top: Annotated[int, Option(min=1, help="Cases a finding, in the table.")] = 5,
    folds: Annotated[int, Option(help="Tells which intents are too small.")] = 3,
    **reading: Any,
) -> None:
    """Tell what is wrong with a dataset, before training on it."""
    from niyet.report.audit import audit_json, audit_text

    require_choice("format", format, ["table", "json"])
    found = niyet.audit(data, folds=folds, ignore=ignore or (), **reading)
    emit(audit_json(found) if format == "json" else audit_text(found, top))
    raise Exit(1 if strict and not found.ok else 0)


@read_option_flags
def init(
    data: Data,
    output: Annotated[Path, Option(metavar="PATH")] = Path("suite.yaml"),
    **reading: Any,
) -> None:
    """Write a commented starter suite for a dataset."""
    require_suffix(output, (".yaml", ".yml"), "a suite")
    path = niyet.init(data, output, **reading)
    say(f"Wrote {path}. Next: niyet run {shlex.quote(str(path))}")


COMMANDS: Commands = {"list": list_names, "convert": convert, "audit": audit, "init": init}
