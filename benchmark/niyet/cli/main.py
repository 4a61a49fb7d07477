"""The `niyet` command. It imports next to nothing until Ctrl-C can be caught."""

import os
import sys

_INTERRUPTED = 130


def main() -> None:
    try:
        from niyet.cli.app import run

        run()
    except BaseException as error:
        if _is_interrupt(error):
            sys.exit(_INTERRUPTED)
        raise
    finally:
        _drop_unwritable_output()


def _is_interrupt(error: BaseException | None) -> bool:
    """An extension module that is stopped while it loads raises an error of its own."""
    while error and not isinstance(error, KeyboardInterrupt | SystemExit):
        error = error.__context__
    return isinstance(error, KeyboardInterrupt)


def _drop_unwritable_output() -> None:
    """Or Python would try again as it exits, and report the failure a second time."""
    try:
        if sys.__stdout__:
            sys.__stdout__.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
