"""Logs errors by their type and place. Their messages may quote a text or the token."""

import logging
import traceback
from pathlib import Path

logger = logging.getLogger(__name__)


def log_error(what: str, error: BaseException) -> None:
    while error.__cause__:
        error = error.__cause__
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = "".join(f", in {Path(f.filename).name} line {f.lineno}" for f in reversed(frames))
    logger.warning("%s: %s%s", what, type(error).__name__, places)


class _WithoutMessages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and record.exc_info[1]:
            log_error(f"{record.name.partition('.')[0]} met an error", record.exc_info[1])


def redact_library_logs() -> None:
    """A traceback of the HTTP parser, for one, shows the line that it couldn't read."""
    for name in ("uvicorn", "asyncio"):
        library = logging.getLogger(name)
        library.handlers, library.propagate = [_WithoutMessages(logging.ERROR)], False
