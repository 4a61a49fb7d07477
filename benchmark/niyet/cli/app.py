"""Gathers the commands, and turns their errors into a line and an exit status."""

import io
import logging
import sys
from collections.abc import Callable
from itertools import chain
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from niyet import __version__
from niyet.cli import (
    applying,
    catalog,
    collocations,
    plotting,
    predicting,
    results,
    reviewing,
    running,
    setup,
    shipping,
    submitting,
    training,
)
from niyet.cli.options import with_read_options
from niyet.cli.output import MessageHandler, emit, reserving_stdout, say
from niyet.errors import InputError, NiyetError
from niyet.files import os_error
from niyet.installation import is_light, needs_full_install, require_full_install

_FIRST: list[Callable[..., None]] = [training.auto]  # or mypy takes its type for every command's
GROUPS: dict[str, list[Callable[..., None]]] = {
    "Start here": _FIRST,
    "Prepare data": [catalog.audit, catalog.convert, collocations.collocations],
    "Run a benchmark": [catalog.list_names, catalog.init, running.run, running.merge],
    "Read the results": [results.leaderboard, results.compare, results.errors, plotting.plot],
    "Ship a model": [
        training.train,
        training.threshold,
        predicting.predict,
        shipping.evaluate,
        shipping.export,
        shipping.serve,
    ],
    "Improve a bot": [reviewing.review, applying.apply],
    "Add a model": [
        submitting.new_model,
        submitting.check_model,
        submitting.export_folds,
        submitting.import_answers,
    ],
    "Share results": [submitting.submit, submitting.verify, submitting.reproduce],
    "Set up this machine": [setup.doctor, running.fetch, setup.setup],
}
# They run no model, and the file that they write may be /dev/stdout.
_WITH_OUTPUT_FILES = ("leaderboard", "errors", "collocations", "init")
_IN_THE_LIGHT_INSTALL = ("predict", "evaluate", "threshold", "serve", "review")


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

    def invoke(self, ctx: Any) -> Any:
        if self.name not in _IN_THE_LIGHT_INSTALL:
            require_full_install(f"`niyet {self.name}`")
        return super().invoke(ctx)


class _Group(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for title, commands in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(name_of(c).ljust(width), c.__doc__) for c in commands])


def name_of(command: Callable[..., None]) -> str:
    return command.__name__.removesuffix("_names").replace("_", "-")


def _show_version(asked: bool) -> None:
    if asked:
        emit(f"niyet {__version__}\n")
        raise typer.Exit


app = typer.Typer(
    cls=_Group,
    help="Benchmark Turkish intent classifiers. Start with: niyet auto YOUR_DATA",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in chain(*GROUPS.values()):
    wrapped = command if name_of(command) in _WITH_OUTPUT_FILES else reserving_stdout(command)
    app.command(name_of(command), cls=_Command)(with_read_options(wrapped))
_VERSION = typer.Option("--version", callback=_show_version, help="Show the version and exit.")


@app.callback()
def _options(version: Annotated[bool, _VERSION] = False) -> None: ...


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
    except ModuleNotFoundError as error:
        if not is_light():
            raise
        _fail(needs_full_install(f"this uses {error.name}, which"))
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
