"""The file that a command writes its result to. It replaces only that command's untouched output.

An output has no room for a marker, so the cache keeps a hash of each one that was written.
"""

import logging
import os
from pathlib import Path

from niyet.errors import InputError
from niyet.files import (
    cache_folder,
    digest,
    is_stream,
    real_path,
    sha256_of,
    write_errors,
    write_output,
)

logger = logging.getLogger(__name__)


class OutputFile:
    """Make one before the slow work: it refuses at once what `write` would."""

    def __init__(self, path: Path, command: str) -> None:
        self.path, self._command = path, command
        # Before any model's code runs, since that may change the working folder.
        self._target, self._records = path.absolute(), cache_folder().absolute() / "outputs"
        self._require_replaceable()

    def write(self, content: str | bytes) -> None:
        self._require_replaceable()  # it may have been edited meanwhile
        write_output(self._target, content)
        try:
            if record := self._record():
                self._records.mkdir(parents=True, exist_ok=True)
                record.touch()
        except OSError as error:
            message = "a second run won't replace %s, since %s can't be written: %s"
            logger.warning(message, self.path, self._records, error.strerror)

    def _require_replaceable(self) -> None:
        with write_errors(self.path):
            record = self._record()
        if record and not os.path.exists(record):  # noqa: PTH110 (Path's raises if it is denied)
            raise InputError(
                f"{self.path} has been edited, or niyet {self._command} didn't write it here; "
                "move or delete it, or name another file to write"
            )

    def _record(self) -> Path | None:
        """None if there is nothing to lose. The folder doesn't count, so a project can move."""
        real = real_path(self._target)
        if is_stream(self._target) or not (real.exists() and real.stat().st_size):
            return None
        return self._records / digest([self._command, real.name, sha256_of(real)])
