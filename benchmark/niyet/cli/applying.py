"""`niyet apply`."""

from pathlib import Path
from typing import Annotated, Any

import niyet
from niyet.cli.options import argument, option, parse_renames
from niyet.cli.output import emit, say
from niyet.report.text import printable

_FILE = "A workbook or CSV file of review, errors or audit, with its intent column filled in."
_TO = "The data to edit: a Rasa project or its YAML, CSV, xlsx or JSON Lines."
_RENAME = "Give an intent another name, or merge it into another; repeatable."
_NEW = "An intent that is meant to be new, though it looks like a misspelt one; repeatable."
_DRY_RUN = "Print the change as a diff, and write nothing."


def apply(
    to: Annotated[Path, option("DATA", _TO)],
    file: Annotated[Path | None, argument("[FILE]", _FILE)] = None,
    rename: Annotated[list[str] | None, option("FROM=TO", _RENAME)] = None,
    new_intent: Annotated[list[str] | None, option("NAME", _NEW)] = None,
    dry_run: Annotated[bool, option(None, _DRY_RUN, "--dry-run")] = False,
    **reading: Any,
) -> None:
    """Write labels back into your data, or rename its intents."""
    from niyet.report.applied import printable_diff, summary

    applied = niyet.apply(
        *(file, to),
        rename=parse_renames(rename or []),
        new_intents=new_intent or (),
        dry_run=dry_run,
        **reading,
    )
    lines = summary(applied, dry_run)
    emit(printable_diff(applied) if dry_run else "".join(f"{printable(x)}\n" for x in lines))
    for line in lines if dry_run else ():
        say(line)
