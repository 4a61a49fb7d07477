"""The flags of every command that reads a user's data."""

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Annotated

from typer import Option

_HELP = {
    "text_column": "The column of texts.  [default: found by its name]",
    "intent_column": "The column of intents, or two to join, as in scenario+intent.  "
    "[default: found by its name]",
    "sheet": "The sheet of an Excel workbook.",
    "encoding": "Of a text file, such as cp1254.  [default: utf-8]",
    "out_of_scope_label": "Its rows belong to no intent: they become the out-of-scope texts.",
}


def read_option_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the flags to a command, which gets them in its `**reading`."""
    own = [p for p in signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
    flags = [
        Parameter(
            name,
            Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[str | None, Option(metavar="NAME", help=text)],
        )
        for name, text in _HELP.items()
    ]
    command.__signature__ = signature(command).replace(parameters=own + flags)  # type: ignore[attr-defined]
    return command
