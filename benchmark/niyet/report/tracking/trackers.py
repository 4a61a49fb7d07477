"""Hands each finished job to the trackers' processes. Nothing that befalls one fails a job."""

import json
import logging
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from niyet.errors import InputError, require_choice, summarize
from niyet.report.tracking import writers
from niyet.report.tracking.content import job_run, pooled_run
from niyet.report.tracking.writers import WRITERS, TrackedRun
from niyet.results.groups import EntryResults
from niyet.results.loading import read_entry
from niyet.results.schema import Entry
from niyet.results.store import Store
from niyet.runs.attempt import Failure
from niyet.runs.backends.base import Observer
from niyet.runs.jobs import Job

logger = logging.getLogger(__name__)
# After the last job, a tracker may take this long to log one more run. W&B gives itself 90 s.
PATIENCE_SECONDS = 100


def require_trackers(names: Sequence[str]) -> None:
    for name in names:
        require_choice("tracker", name, WRITERS)
        found = find_spec(name)
        if not (found and found.origin):  # a folder of logs, such as wandb/, has no origin
            raise InputError(
                f"--track {name} needs that library: install Niyet with its extra, '.[{name}]'"
            )


@contextmanager
def tracking(
    names: Sequence[str], entries: Sequence[Entry], store: Store, observer: Observer
) -> Iterator[Observer]:
    """An observer that logs jobs as they end, and tells `observer` too. Stored ones go first."""
    if not names:
        yield observer
        return
    with ExitStack() as stack:
        trackers = [stack.enter_context(_Tracker(name, store.folder)) for name in names]
        logging_observer = _LoggingObserver(trackers, entries, store, observer)
        for key in logging_observer.places:
            logging_observer.log_job(key)
        yield logging_observer
        for entry in entries:
            logging_observer.log_entry(entry)
        for tracker in trackers:
            tracker.finish()


class _Tracker(ExitStack):
    """A process, and the thread that feeds it, so that a slow one holds up no job."""

    def __init__(self, name: str, results: Path) -> None:
        super().__init__()
        self._name, self._ledger = name, results.absolute() / name / writers.LEDGER
        self._feeder = self.enter_context(ThreadPoolExecutor(1))
        self._output = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", writers.__file__, name, results],
            stdin=subprocess.PIPE,
            stdout=self._output,
            stderr=subprocess.DEVNULL,
        )
        self.callback(self._stop)

    def send(self, run: TrackedRun) -> None:
        self._feeder.submit(self._write, f"{json.dumps(run)}\n".encode())

    def finish(self) -> None:
        self._feeder.submit(self._close)
        status = self._wait()
        self._output.seek(0)
        said = self._output.read().decode(errors="replace").strip().rpartition("\n")[2]
        if status == 0:
            logger.info("%s: %s", self._name, said)
            return
        reason = "it stopped answering" if status is None else said or f"exit status {status}"
        advice = "No job failed for it, and the same command logs the rest."
        logger.warning("%s failed (%s). %s", self._name, reason, advice)

    def _wait(self) -> int | None:
        """For as long as it logs runs."""
        before = -1
        while before < (now := self._ledger.stat().st_size if self._ledger.is_file() else 0):
            before = now
            with suppress(subprocess.TimeoutExpired):
                return self._process.wait(PATIENCE_SECONDS)
        return None

    def _write(self, line: bytes) -> None:
        assert self._process.stdin
        self._process.stdin.write(line)  # if it has died, `finish` says why
        self._process.stdin.flush()

    def _close(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()

    def _stop(self) -> None:
        self._process.kill()
        self._process.wait()
        self._feeder.submit(self._close)


class _LoggingObserver(Observer):
    def __init__(
        self, trackers: Sequence[_Tracker], entries: Sequence[Entry], store: Store, then: Observer
    ) -> None:
        self._trackers, self._store, self._then = trackers, store, then
        self.places: dict[str, list[tuple[Entry, int]]] = defaultdict(list)
        """By a job's key: its entries and folds. Two names for one model share their jobs."""
        for entry in entries:
            for keys in entry.jobs.values():
                for fold, key in enumerate(keys, 1):
                    self.places[key].append((entry, fold))

    def started(self, job: Job) -> None:
        self._then.started(job)

    def advanced(self, job: Job, epochs_done: float, epochs: int) -> None:
        self._then.advanced(job, epochs_done, epochs)

    def postponed(self, job: Job) -> None:
        self._then.postponed(job)

    def ended(self, job: Job, failure: Failure | None) -> None:
        self._then.ended(job, failure)
        if not (failure or job.trial):
            self.log_job(job.key)

    def log_job(self, key: str) -> None:
        if result := self._store.job(key):
            for entry, fold in self.places.get(key, ()):
                self._send(partial(job_run, entry, fold, result))

    def log_entry(self, entry: Entry) -> None:
        if isinstance(loaded := read_entry(entry, self._store), EntryResults):
            self._send(partial(pooled_run, loaded))

    def _send(self, describe: Callable[[], TrackedRun]) -> None:
        try:
            run = describe()
        except Exception as error:
            logger.warning("a run wasn't logged (%s)", summarize(error))
            return
        for tracker in self._trackers:
            tracker.send(run)
