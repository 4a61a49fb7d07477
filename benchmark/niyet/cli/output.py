"""Results go to standard output, and everything else to standard error."""

import functools
import logging
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, TextIO

from niyet.errors import InputError, NiyetError
from niyet.files import write_errors
from niyet.report.outputs import OutputFile
from niyet.report.text import printable

_reserved: list[TextIO] = []


def say(message: str) -> None:
    if sys.stderr:  # print would fall back on standard output
        print(printable(message), file=sys.stderr, flush=True)


def emit(content: str | bytes, output: OutputFile | None = None) -> None:
    """Bytes only ever go to a file."""
    if output is not None:
        output.write(content)
        return
    assert isinstance(content, str)
    stream = _reserved[-1] if _reserved else sys.stdout
    if stream is None:
        raise NiyetError("can't write to standard output: it is closed")
    with write_errors("to standard output"):
        stream.write(content)
        stream.flush()


def require_suffix(output: Path, suffixes: Sequence[str], what: str) -> None:
    """A name with no suffix, such as /dev/stdout, promises no format."""
    if output.suffix.lower() not in ("", *suffixes):
        raise InputError(
            f"can't write {what} as {output}; end its name in one of {', '.join(suffixes)}"
        )


def reserving_stdout(command: Callable[..., None]) -> Callable[..., None]:
    """Only `emit` reaches standard output. What a model or a library prints goes to stderr."""

    @functools.wraps(command)
    def reserved(**arguments: Any) -> None:
        _reserved.append(_detach_stdout())
        try:
            with redirect_stdout(sys.stderr):
                command(**arguments)
        finally:
            _reserved.pop()

    return reserved


def _detach_stdout() -> TextIO:
    """C code and child processes write to descriptor 1, some as late as the exit, so it stays."""
    if sys.stdout is None or sys.stdout is not sys.__stdout__:
        return sys.stdout
    rest = 2 if sys.stderr else os.open(os.devnull, os.O_WRONLY)
    results = os.dup(1)
    os.dup2(rest, 1)
    return open(results, "w", encoding="utf-8", errors="backslashreplace", closefd=False)


class MessageHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"{'warning: ' if record.levelno >= logging.WARNING else ''}{record.getMessage()}")
