"""The arguments and options that several commands share."""

from collections.abc import Callable
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from niyet.errors import InputError


def option(metavar: str | None, text: str, *flags: str, **limits: Any) -> Any:
    return Option(*flags, metavar=metavar, help=text, **limits)


def argument(metavar: str, text: str) -> Any:
    return Argument(metavar=metavar, help=text)


Data = Annotated[str, argument("NAME|PATH", "A dataset's name, or a file, a card or a folder.")]
Device = Annotated[
    str, option("auto|cpu|cuda", "Where to train; auto takes a GPU if there is one.")
]
Out = Annotated[Path, option("DIR", "The results folder to add to.")]
TableOrJson = Annotated[str, option("table|json", "The output format.", "--format")]
READ_OPTIONS = {
    "text_column": "The column of texts.  [default: found by its name]",
    "intent_column": "The column of intents, or two to join, as in scenario+intent.  "
    "[default: found by its name]",
    "sheet": "The sheet of an Excel workbook.",
    "encoding": "A text file's encoding, such as cp1254.  [default: utf-8]",
    "out_of_scope_label": "The label of the rows that belong to no intent, and should fall back.",
}


def parse_renames(given: list[str]) -> dict[str, str]:
    renames: dict[str, str] = {}
    for item in given:
        old, _, new = (part.strip() for part in item.partition("="))
        if not (old and new):
            raise InputError(f"--rename: should be FROM=TO, not '{item}'")
        if renames.setdefault(old, new) != new:
            raise InputError(f"--rename: '{old}' has two new names")
    return renames


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Puts the flags in place of a command's `**reading`, where it has one."""
    own = dict(signature(command).parameters)
    flags = [
        Parameter(
            name,
            Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[str | None, option("NAME", text)],
        )
        for name, text in (READ_OPTIONS.items() if own.pop("reading", None) else ())
    ]
    command.__signature__ = signature(command).replace(parameters=[*own.values(), *flags])  # type: ignore[attr-defined]
    return command
