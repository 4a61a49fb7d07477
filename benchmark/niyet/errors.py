"""The errors that users see as one line, without a traceback."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager


class NiyetError(Exception):
    """The base of Niyet's errors. The command line prints its message, and exits with 1.

    Examples
    --------
    >>> issubclass(niyet.InputError, niyet.NiyetError)
    True
    """


class InputError(NiyetError):
    """A config, a data file or an argument is wrong. The command line exits with 2.

    Examples
    --------
    >>> try:
    ...     niyet.load_dataset("missing.csv")
    ... except niyet.InputError as error:
    ...     print(error)
    no such file: missing.csv
    """


class UnavailableError(NiyetError):
    """A checkpoint, a dataset or an environment isn't here, and can't be downloaded.

    `run` doesn't raise it: it skips that model or dataset, and lists it in `RunReport.skipped`.

    Examples
    --------
    >>> issubclass(niyet.UnavailableError, niyet.NiyetError)
    True
    """


class FatalError(NiyetError):
    """No other job of this model can succeed either, so a run starts none of them."""


@contextmanager
def error_context(*place: object) -> Iterator[None]:
    """Starts any InputError from inside with the file and key that led to it."""
    try:
        yield
    except InputError as error:
        parts = [str(part) for part in place if part]
        if not parts or str(error).startswith(f"{parts[0]}: "):
            raise
        raise InputError(": ".join([*parts, str(error)])) from None


def nearest(wrong: object, valid: Iterable[str], cutoff: float = 0.5) -> str | None:
    lowered = {name.lower(): name for name in valid}
    close = difflib.get_close_matches(str(wrong).lower(), lowered, 1, cutoff)
    return lowered[close[0]] if close else None


def suggest(wrong: object, valid: Iterable[str]) -> str:
    """The end of a message: the nearest valid name, or the list when none is near."""
    names = sorted(valid)
    if found := nearest(wrong, names):
        return f"did you mean '{found}'?"
    return f"choose from {', '.join(names)}" if names else "none is allowed here"


def require_choice(kind: str, value: str, valid: Iterable[str]) -> None:
    names = list(valid)
    if value not in names:
        raise InputError(f"unknown {kind} '{value}'; {suggest(value, names)}")


def checked_fraction(name: str, value: float) -> float:
    if not 0 <= value <= 1:
        raise InputError(f"{name}: should be from 0 to 1, such as 0.9, not {value}")
    return value


def summarize(error: BaseException) -> str:
    """Any exception in one line."""
    lines = str(error).strip().splitlines()
    if isinstance(error, NiyetError):
        return " ".join(lines)
    return f"{type(error).__name__}: {lines[0]}" if lines else type(error).__name__


def first_few(items: Sequence[object], limit: int = 8) -> str:
    shown = ", ".join(str(item) for item in items[:limit])
    return f"{shown} and {len(items) - limit} more" if len(items) > limit else shown
