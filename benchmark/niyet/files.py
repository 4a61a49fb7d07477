"""Finding, reading, hashing and safely writing files."""

import errno
import hashlib
import json
import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from niyet.errors import InputError, NiyetError

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries configs/ and datasets/ inside the package; a clone has them at its top.
BUILTIN = _PACKAGE / "builtin" if (_PACKAGE / "builtin").is_dir() else _PACKAGE.parents[1]
MEGABYTE = 2**20
_WRONG_PATH = (
    *(errno.EACCES, errno.EEXIST, errno.EISDIR, errno.ELOOP, errno.ENAMETOOLONG),
    *(errno.ENOENT, errno.ENOTDIR, errno.EPERM, errno.EROFS),
)
_DESCRIPTOR = re.compile(r"/(?:dev|proc/\d+)/fd/(\d+)")
_LEFTOVER = re.compile(
    r"\.DS_Store|\.localized|Icon\r|(eh)?thumbs\.db|desktop\.ini|\.directory|.+:Zone\.Identifier"
    r"|\.(nfs|fuse_hidden)[0-9a-f]+|\.[0-9a-f]{32}\.partial",
    re.IGNORECASE,
)
Location = str | os.PathLike[str]


def cache_folder() -> Path:
    return Path(os.environ.get("NIYET_CACHE_DIR") or "~/.cache/niyet").expanduser()


def read_bytes(path: Path, max_megabytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            too_big = os.fstat(file.fileno()).st_size > max_megabytes * MEGABYTE
            content = b"" if too_big else file.read(max_megabytes * MEGABYTE)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if too_big:
        raise InputError(f"{path}: larger than the limit of {max_megabytes} MB")
    return content


def decode(content: bytes, source: object, encoding: str | None, advice: str) -> str:
    """`advice` ends the message for bytes that are not in that encoding."""
    try:
        return content.decode(encoding or "utf-8").removeprefix("\ufeff")
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{source}: line {line}: not {encoding or 'UTF-8'}; {advice}") from None


def read_text(path: Path, max_megabytes: int) -> str:
    advice = "save it as UTF-8 (Turkish Windows saves as cp1254)"
    return decode(read_bytes(path, max_megabytes), path, None, advice)


def write_output(path: Path, content: str | bytes) -> None:
    """Writes what a user named: a file, through any links, or a device or a pipe."""
    with write_errors(path):
        descriptor = _descriptor(path)
        if descriptor is not None or is_stream(path):
            # Opening /dev/stdout anew would empty a file that the shell is appending to.
            number = os.open(path, os.O_WRONLY) if descriptor is None else os.dup(descriptor)
            with os.fdopen(number, "wb") as stream:
                stream.write(_encoded(content))
        elif path.exists() and not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        else:
            _write_all({real_path(path): content})


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """Each is written whole before any takes its place. A link is replaced, not followed."""
    with write_errors(os.path.commonpath(list(contents)) or "."):
        _write_all(contents)


@contextmanager
def write_errors(place: object) -> Iterator[None]:
    """One line for an OSError: a wrong path is bad input, and a full disk is a failure."""
    try:
        yield
    except BrokenPipeError:
        raise  # the reader has had enough, which needs no message
    except OSError as error:
        raise os_error(error, f"can't write {place}") from None


def os_error(error: OSError, subject: object) -> NiyetError:
    reason = os.strerror(error.errno) if error.errno and error.errno > 0 else str(error)
    kind = InputError if error.errno in _WRONG_PATH else NiyetError
    return kind(f"{subject}: {reason}" if subject else reason)


def real_path(path: Path) -> Path:
    """Where a write would land, even for a loop of links or a path such as new/../file."""
    return Path(os.path.realpath(path))


def is_stream(path: Path) -> bool:
    """A device, a pipe or an open descriptor, which holds nothing that could be replaced."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return False
    return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)) or _descriptor(path) is not None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the place of `path`, and its mode, whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.parent / f".{uuid.uuid4().hex}.partial"
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        if path.is_file() and not path.is_symlink():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def creating_folder(folder: Path) -> Iterator[None]:
    """After a failure, the folders that it made and that are still empty are removed."""
    new = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        for path in new:
            with suppress(OSError):
                path.rmdir()
        raise


def _write_all(contents: Mapping[Path, str | bytes]) -> None:
    with ExitStack() as drafts:
        for path, content in contents.items():
            drafts.enter_context(creating_folder(path.parent))
            with drafts.enter_context(replacing(path)).open("xb") as file:
                file.write(_encoded(content))
                file.flush()
                os.fsync(file.fileno())  # a network's disk reports that it is full only here


def _encoded(content: str | bytes) -> bytes:
    """A file name that isn't UTF-8 brings surrogates, which are spelt out."""
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


def _descriptor(path: Path) -> int | None:
    """The number of the open file that a name such as /dev/stdout stands for."""
    while path.exists():  # false for a loop of links
        if found := _DESCRIPTOR.fullmatch(f"{real_path(path.parent)}/{path.name}"):
            return int(found[1])
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def digest(value: object) -> str:
    """A hash of JSON-like data that is the same in every process and version."""
    canonical = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()[:32]


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def content_digest(path: Path) -> str:
    """A hash of a file, or of a folder's visible files, wherever it lies."""
    if path.is_file():
        return sha256_of(path)
    names = (file.relative_to(path) for file in path.rglob("*") if file.is_file())
    visible = (name for name in names if not any(part.startswith(".") for part in name.parts))
    return digest({name.as_posix(): sha256_of(path / name) for name in visible})


def is_leftover(path: Path) -> bool:
    if path.is_dir():
        return path.name == "__pycache__" and all(map(is_leftover, path.iterdir()))
    # On a disk that isn't its own, macOS keeps the attributes of NAME in ._NAME.
    is_attributes = path.name.startswith("._") and (path.parent / path.name[2:]).exists()
    is_bytecode = path.parent.name == "__pycache__" and ".pyc" in path.suffixes
    return is_attributes or is_bytecode or bool(_LEFTOVER.fullmatch(path.name))


def several(given: Location | Sequence[Location]) -> list[str]:
    """One stands for a list of one, and repeats are dropped."""
    items = [given] if isinstance(given, str | os.PathLike) else given
    return list(dict.fromkeys(os.fspath(item) for item in items))
