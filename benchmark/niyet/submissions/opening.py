"""Opens one submission's files, trusting none of them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq

from niyet.errors import InputError, first_few, summarize
from niyet.files import MEGABYTE
from niyet.results.predictions import PREDICTIONS
from niyet.results.schema import BenchmarkRecord, Entry, JobResult
from niyet.results.store import DAMAGE, RecordT, read_job, read_record
from niyet.submissions import layout
from niyet.submissions.layout import MAX_FILE_MEGABYTES, SUBMISSION, Claims

MAX_SUBMISSION_MEGABYTES = 20
MAX_FILES = 200
_HASH = re.compile(r"[0-9a-f]{32}")
_MAX_UNPACKED_MEGABYTES = 50
_MAX_VALUES = 20_000_000


@dataclass(frozen=True)
class Submission:
    folder: Path
    claims: Claims
    entry: Entry
    benchmark: BenchmarkRecord
    jobs: dict[int, list[JobResult]]
    """For each seed, a job per fold."""

    @property
    def included(self) -> list[Path]:
        return sorted(self.folder.glob(f"{layout.INCLUDED}/*"))


def open_submission(folder: Path) -> Submission:
    """Raises InputError, which names the file, for the first thing that is out of shape."""
    names = _file_names(folder)
    claims = layout.read_json(Claims, folder / SUBMISSION)
    entries = [name for name in names if re.fullmatch(rf"entries/{_HASH.pattern}\.json", name)]
    if len(entries) != 1:
        raise InputError(f"{folder}: holds {len(entries)} files in entries/, and needs one")
    entry = _record(Entry, folder / entries[0])
    keys = [key for folds in entry.jobs.values() for key in folds]
    if not keys or not all(map(_HASH.fullmatch, [entry.benchmark, entry.identity, *keys])):
        raise InputError(f"{folder / entries[0]}: its jobs, folds and identity must be hashes")
    folds = f"folds/{entry.benchmark}.json"
    expected = {SUBMISSION, entries[0], folds, *(f"jobs/{key}.parquet" for key in keys)}
    if missing := sorted(expected.difference(names)):
        raise InputError(f"{folder}: missing {first_few(missing)}")
    if unexpected := [name for name in names if name not in expected and not _is_included(name)]:
        raise InputError(f"{folder}: no submission holds {first_few(unexpected)}")
    jobs = {
        seed: [_job(folder / "jobs" / f"{key}.parquet") for key in keys]
        for seed, keys in entry.jobs.items()
    }
    return Submission(folder, claims, entry, _record(BenchmarkRecord, folder / folds), jobs)


def _is_included(name: str) -> bool:
    parent, _, own = name.partition("/")
    return parent == layout.INCLUDED and bool(layout.INCLUDED_NAME.fullmatch(own))


def _file_names(folder: Path) -> list[str]:
    sizes = {}
    for path in folder.rglob("*"):
        if path.is_symlink() or not (path.is_file() or path.is_dir()):
            raise InputError(f"{path}: a link or a device, not a plain file")
        if path.is_file():
            sizes[path.relative_to(folder).as_posix()] = size = path.stat().st_size
            if size > MAX_FILE_MEGABYTES * MEGABYTE:
                raise InputError(f"{path}: larger than the limit of {MAX_FILE_MEGABYTES} MB")
        if len(sizes) > MAX_FILES:
            raise InputError(f"{folder}: more than the limit of {MAX_FILES} files")
    if sum(sizes.values()) > MAX_SUBMISSION_MEGABYTES * MEGABYTE:
        raise InputError(f"{folder}: larger than the limit of {MAX_SUBMISSION_MEGABYTES} MB")
    return sorted(sizes)


def _record(kind: type[RecordT], path: Path) -> RecordT:
    with _naming_damage(path):
        return read_record(kind, path)


def _job(path: Path) -> JobResult:
    with _naming_damage(path):
        # A small Parquet file can unpack to any size, so its footer is read first.
        footer = pq.read_metadata(path)
        groups = [footer.row_group(number) for number in range(footer.num_row_groups)]
        chunks = [group.column(number) for group in groups for number in range(group.num_columns)]
        unpacked = sum(chunk.total_uncompressed_size for chunk in chunks)
        values = sum(chunk.num_values for chunk in chunks)
        if unpacked > _MAX_UNPACKED_MEGABYTES * MEGABYTE or values > _MAX_VALUES:
            raise InputError(f"{path}: unpacks to more than predictions can need")
        result = read_job(path)
        result.predictions.validate(full=True)
    if not result.predictions.schema.equals(PREDICTIONS):
        raise InputError(f"{path}: its columns are not those of predictions")
    return result


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (*DAMAGE, RecursionError) as error:
        raise InputError(f"{path}: truncated or damaged ({summarize(error)})") from None
