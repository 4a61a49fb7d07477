"""Puts a trained model in its folder whole or not at all, and harms nothing else there."""

import ctypes
import logging
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from filelock import FileLock

from niyet.errors import InputError, first_few
from niyet.files import is_leftover, write_errors
from niyet.inference.manifest import CODE, NAME, read_manifest
from niyet.inference.storage import DESCRIPTION, NewerFormatError

logger = logging.getLogger(__name__)
_SCRATCH = re.compile(r"\.(.+)\.\w{8}\.partial", re.DOTALL)
_NEW, _OLD, _LOCK = "new", "old", "lock"
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


@contextmanager
def atomic_directory(folder: Path) -> Iterator[Path]:
    """A folder to fill, which then takes the place of an empty one or of an earlier model."""
    folder = Path(os.path.realpath(folder))
    with write_errors(folder):
        _clear_abandoned(folder.parent)
        _require_replaceable(folder)
        folder.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(".partial", f".{folder.name}.", folder.parent))
    try:
        with write_errors(folder), FileLock(scratch / _LOCK):
            draft = scratch / _NEW
            draft.mkdir()
            mode = draft.stat().st_mode
            yield draft
            _settle(draft, mode)
            if not _require_replaceable(folder):
                _carry_over(folder, draft)
            _replace(folder, draft)
    finally:
        _discard(scratch, folder)


def _require_replaceable(folder: Path) -> bool:
    """Whether all that it holds is known to be a model's. A damaged manifest can't say."""
    is_other = os.path.lexists(folder) and not folder.is_dir()
    if is_other or folder.is_mount() or Path.cwd().is_relative_to(folder):
        raise InputError(f"{folder} can't be replaced by a model; name a new folder with --out")
    try:
        files = [NAME, *read_manifest(folder).files]
    except NewerFormatError:
        raise
    except InputError:
        if _was_a_model(folder):
            return False
        files = []
    ours = {path for name in map(PurePosixPath, files) for path in (name, *name.parents)}
    for path in folder.rglob("*"):
        name = PurePosixPath(path.relative_to(folder).as_posix())
        if not (name in ours or is_leftover(path)):
            raise InputError(f"{folder} holds other files, such as {name}; pass another --out")
    return True


def _was_a_model(folder: Path) -> bool:
    """Other programs write a manifest.json too."""
    if (folder / DESCRIPTION).is_file():
        return True
    if not (folder / NAME).is_file():
        return False
    with (folder / NAME).open("rb") as file:
        start = file.read(2**16)
    is_whole = start.rstrip().endswith(b"}")
    return (b'"fingerprint"' in start and b'"family"' in start) or (
        not is_whole and (folder / CODE).is_dir()
    )


def _carry_over(folder: Path, draft: Path) -> None:
    """Keeps whatever the new model doesn't replace, since it may be the user's."""
    kept = []
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if os.path.lexists(draft / name) or is_leftover(path):
            continue
        if path.is_dir() and not path.is_symlink():
            (draft / name).mkdir()
            shutil.copymode(path, draft / name)
        else:
            shutil.copy2(path, draft / name, follow_symlinks=False)
            kept.append(name)
    if kept:
        message = "%s had no readable manifest, so its other files were kept: %s"
        logger.warning(message, folder, first_few(kept))


def _settle(draft: Path, mode: int) -> None:
    """Gives everything the umask's mode, which some libraries ignore, and flushes it to disk."""
    for path in draft.rglob("*"):
        if path.is_symlink():
            continue
        path.chmod(mode if path.stat().st_mode & 0o100 else mode & 0o666)
        if path.is_file():
            with path.open("r+b") as file:
                os.fsync(file.fileno())


def _replace(folder: Path, draft: Path) -> None:
    if folder.exists():
        if sys.platform != "win32":
            with suppress(PermissionError):
                os.chown(draft, -1, folder.stat().st_gid)
        shutil.copymode(folder, draft)
        if _exchange(draft, folder):
            return
        folder.rename(draft.with_name(_OLD))
    draft.rename(folder)


def _exchange(one: Path, other: Path) -> bool:
    """In one step, where Linux and the file system can, so that a model is there at all times."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    paths = (_AT_FDCWD, bytes(one), _AT_FDCWD, bytes(other))
    return rename is not None and rename(*paths, _RENAME_EXCHANGE) == 0


def _discard(scratch: Path, folder: Path) -> None:
    """Where a run ended between its two renames, the earlier model goes back first."""
    try:
        if (scratch / _OLD).is_dir() and (scratch / _NEW).is_dir():
            (scratch / _OLD).rename(folder)
    except OSError:
        logger.warning("the earlier model of %s is in %s", folder, scratch / _OLD)
    else:
        shutil.rmtree(scratch, ignore_errors=True)


def _clear_abandoned(parent: Path) -> None:
    """A live run holds its lock, and the system frees it however that run ends."""
    for scratch in parent.glob(".*.partial"):
        if (found := _SCRATCH.fullmatch(scratch.name)) and not scratch.is_symlink():
            with suppress(OSError):  # a Timeout is one
                if {path.name for path in scratch.iterdir()} <= {_NEW, _OLD, _LOCK}:
                    with FileLock(scratch / _LOCK, blocking=False):
                        pass
                    _discard(scratch, parent / found[1])
