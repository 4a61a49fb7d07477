"""Gathers the commands, and turns their errors into a line and an exit status."""

import io
import logging
import sys
from typing import Any, NoReturn

import typer
from typer.core import TyperCommand, TyperOption

from niyet.cli import catalog, collocations, results, running, setup, shipping, submitting
from niyet.cli.output import MessageHandler, reserving_stdout, say
from niyet.errors import InputError, NiyetError
from niyet.files import os_error

# They run no model, and the file that they write may be /dev/stdout.
_WITH_OUTPUT_FILES = ("leaderboard", "errors", "collocations", "init")


class _Command(TyperCommand):
    """Refuses two values for an option that takes one, where the parser would keep the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        parser = self.make_parser(ctx)
        single = [
            option
            for option in self.get_params(ctx)
            if isinstance(option, TyperOption) and not (option.multiple or option.is_flag)
        ]
        for option in single:
            parser.add_option(option, option.opts, option.name, action="append")
        given, _, _ = parser.parse_args(list(args))
        for option in single:
            first, *others = dict.fromkeys(given.get(option.name or "") or [None])
            if others:
                raise InputError(
                    f"{option.opts[0]} takes one value, and was given '{first}' and '{others[0]}'"
                )
        return super().parse_args(ctx, args)


app = typer.Typer(
    help="Benchmark Turkish intent classifiers. Start with: niyet run quick",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (running, results, catalog, collocations, shipping, submitting, setup):
    for name, command in module.COMMANDS.items():
        app.command(name, cls=_Command)(
            command if name in _WITH_OUTPUT_FILES else reserving_stdout(command)
        )


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    logger = logging.getLogger("niyet")
    logger.handlers, logger.propagate = [MessageHandler()], False
    logger.setLevel(logging.INFO)
    try:
        app(prog_name="niyet")
    except NiyetError as error:
        _fail(error)
    except OSError as error:
        _fail(os_error(error, error.filename))
    except RuntimeError as error:
        # Before Python 3.13, Path.resolve reports a loop of links in this way.
        if not (isinstance(error.__context__, OSError) and str(error).startswith("Symlink loop")):
            raise
        _fail(os_error(error.__context__, error.__context__.filename))


def _fail(error: NiyetError) -> NoReturn:
    say(f"error: {error}")
    sys.exit(2 if isinstance(error, InputError) else 1)
