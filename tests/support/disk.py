"""A disk that fills up, and what was on it before."""

import errno
import os
from itertools import count
from pathlib import Path
from unittest import mock


def full_disk(fitting=0):
    """Only so many more files can be saved."""
    saved = count()

    def fsync(_):
        if next(saved) >= fitting:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    return mock.patch("os.fsync", fsync)


def snapshot(folder="."):
    """Folders and links count too."""
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}
