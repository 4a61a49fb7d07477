"""A results folder. Each file is written whole or not at all."""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from niyet.errors import InputError, NiyetError, summarize
from niyet.files import digest, is_leftover, os_error, replacing
from niyet.results.migrations import migrate, with_reply_columns
from niyet.results.schema import (
    FORMAT_VERSION,
    BenchmarkRecord,
    Entry,
    JobRecord,
    JobResult,
    StoredRecord,
)

logger = logging.getLogger(__name__)
RecordT = TypeVar("RecordT", bound=StoredRecord)
T = TypeVar("T")
DAMAGE = (OSError, ValueError, KeyError, TypeError, pa.ArrowException)
FOLDERS = ("entries", "folds", "jobs", "logs")
_LOCK = ".lock"


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        """As it was given, for messages."""
        self.root = folder.absolute()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Holds the folder for one run. The system frees it however the process ends."""
        lock = FileLock(self.root / _LOCK, blocking=False)
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise InputError(
                f"another run is writing to {self.folder}; wait for it, or pass another --out"
            ) from None
        except OSError as error:
            raise os_error(error, f"can't write to {self.folder}") from None
        try:
            for leftover in self.root.glob("*/.*.partial"):
                leftover.unlink()
            yield
        finally:
            lock.release()

    def holds_other_files(self) -> bool:
        """In place of results. The lock is no sign of them, since Windows deletes it."""
        if any(any(self.root.glob(f"{name}/{'[0-9a-f]' * 32}.*")) for name in FOLDERS):
            return False
        paths = self.root.iterdir() if self.root.exists() else ()
        return not all(path.name in (*FOLDERS, _LOCK) or is_leftover(path) for path in paths)

    def is_finished(self, key: str) -> bool:
        return self.job(key) is not None

    def job(self, key: str) -> JobResult | None:
        return _unless_damaged(read_job, self._job_path(key))

    def save_job(self, result: JobResult) -> None:
        metadata = {"niyet": result.record.model_dump_json()}
        table = result.predictions.replace_schema_metadata(metadata)
        with self._saving(self._job_path(result.record.key)) as draft:
            pq.write_table(table, draft, compression="zstd", write_page_checksum=True)
        self.traceback_path(result.record.key).unlink(missing_ok=True)

    def log_path(self, key: str) -> Path:
        return self.root / "logs" / f"{key}.log"

    def traceback_path(self, key: str) -> Path:
        return self.root / "logs" / f"{key}.error"

    def save_traceback(self, key: str, text: str) -> None:
        with self._saving(self.traceback_path(key)) as draft:
            draft.write_text(text, encoding="utf-8", errors="replace")

    def benchmark(self, benchmark_id: str) -> BenchmarkRecord | None:
        """None if it is missing or damaged, which is for the caller to say."""
        try:
            return read_record(BenchmarkRecord, self.benchmark_path(benchmark_id))
        except DAMAGE:
            return None

    def benchmark_path(self, benchmark_id: str) -> Path:
        return self.root / "folds" / f"{benchmark_id}.json"

    def save_benchmark(self, benchmark_id: str, record: BenchmarkRecord) -> None:
        with self._saving(self.benchmark_path(benchmark_id)) as draft:
            draft.write_text(record.model_dump_json(), encoding="utf-8")

    def entries(self) -> list[Entry]:
        """Oldest first."""
        found = (_read_entry(path) for path in sorted(self.root.glob("entries/*.json")))
        return sorted(filter(None, found), key=lambda entry: entry.requested_at)

    def earlier(self, entry: Entry) -> Entry | None:
        """What the folder already says of this model, under this name, on these folds."""
        return _read_entry(self._entry_path(entry))

    def save_entry(self, entry: Entry) -> None:
        with self._saving(self._entry_path(entry)) as draft:
            draft.write_text(entry.model_dump_json(indent=1), encoding="utf-8")

    def _job_path(self, key: str) -> Path:
        return self.root / "jobs" / f"{key}.parquet"

    def _entry_path(self, entry: Entry) -> Path:
        size = [] if entry.train_size is None else [entry.train_size]
        name = digest([entry.model, entry.identity, entry.dataset, entry.benchmark, *size])
        return self.root / "entries" / f"{name}.json"

    @contextmanager
    def _saving(self, path: Path) -> Iterator[Path]:
        try:
            with replacing(path) as draft:
                yield draft
        except OSError as error:
            raise NiyetError(
                f"can't write to {self.folder}: {error.strerror or error}. Finished jobs are kept; "
                "when that is mended, run the same command again"
            ) from None


def read_job(path: Path) -> JobResult:
    """Raises one of DAMAGE for a file that isn't whole."""
    with pq.ParquetFile(path, page_checksum_verification=True, pre_buffer=False) as file:
        record = _parse(JobRecord, file.metadata.metadata[b"niyet"], path)
        predictions = file.read(use_threads=False)
    if record.key != path.stem:
        raise ValueError("it holds another job")
    return JobResult(record, with_reply_columns(predictions))


def read_record(kind: type[RecordT], path: Path) -> RecordT:
    return _parse(kind, path.read_bytes(), path)


def _parse(kind: type[RecordT], content: bytes, path: Path) -> RecordT:
    fields = json.loads(content)
    if fields["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path}: written by a newer release of Niyet; upgrade to open it")
    return kind.model_validate(migrate(kind, fields))


def _read_entry(path: Path) -> Entry | None:
    return _unless_damaged(lambda file: read_record(Entry, file), path)


def _unless_damaged(read: Callable[[Path], T], path: Path) -> T | None:
    try:
        return read(path) if path.exists() else None
    except DAMAGE as error:
        message = "%s is damaged (%s) and counts as missing; running its suite rebuilds it"
        logger.warning(message, path, summarize(error))
        return None


def merge_into(target: Store, source: Store) -> int:
    """How many jobs were new. Where both have a job, the target's stays unless it holds less."""
    # A leaderboard holds a small results folder for each model and dataset.
    patterns = ("results/*/*/submission.json", "*/*/submission.json")
    inner = next(filter(None, (sorted(source.folder.glob(one)) for one in patterns)), [])
    stores = [source] if source.entries() else [Store(path.parent) for path in inner]
    if not stores:
        raise InputError(f"no results in {source.folder}")
    return sum(_merge(target, store) for store in stores)


def _merge(target: Store, source: Store) -> int:
    entries = source.entries()
    copied = 0
    for benchmark_id in {entry.benchmark for entry in entries}:
        if record := source.benchmark(benchmark_id):
            target.save_benchmark(benchmark_id, record)
    for entry in entries:
        for key in (key for keys in entry.jobs.values() for key in keys):
            ours, result = target.job(key), source.job(key)
            if result and (not ours or set(result.record.extra_sets) > set(ours.record.extra_sets)):
                target.save_job(result)
                copied += 1
        if earlier := target.earlier(entry):
            metrics = {
                name: entry.extra_metrics.get(name, {}) | earlier.extra_metrics.get(name, {})
                for name in entry.extra_metrics | earlier.extra_metrics
            }
            jobs = dict(sorted((entry.jobs | earlier.jobs).items()))
            # In a tie the target's stays: a submission of the same run has lost its paths.
            newest = max(earlier, entry, key=lambda one: one.requested_at)
            entry = newest.model_copy(update={"jobs": jobs, "extra_metrics": metrics})
        target.save_entry(entry)
    return copied
