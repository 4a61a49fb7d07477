"""Shows the job, the epoch and the time left, on standard error."""

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.text import Text

from niyet.report.text import duration, printable
from niyet.runs.attempt import Failure
from niyet.runs.backends.base import Observer
from niyet.runs.jobs import Job

_SECONDS_BETWEEN_LOG_LINES = 15


@dataclass
class _Running:
    started: float
    epoch: str = ""
    first_report: tuple[float, float] | None = None
    seconds_left: float | None = None


class ProgressDisplay(Observer):
    """A live line per running job on a terminal, and a line now and then in a log."""

    def __init__(self, jobs: Sequence[Job], workers: int = 1) -> None:
        self._total, self._ended, self._workers = len(jobs), 0, workers
        self._running: dict[Job, _Running] = {}
        self._waiting_rows: Counter[str] = Counter()
        for job in jobs:
            self._waiting_rows[job.model.name] += job.training_rows
        self._seconds: dict[str, float] = defaultdict(float)
        self._rows: Counter[str] = Counter()
        self._logged = time.monotonic()
        console = Console(stderr=True)
        self._live = (
            Live(console=console, get_renderable=self._lines, transient=True, redirect_stdout=False)
            if console.is_terminal
            else None
        )

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        return self

    def __exit__(self, *error: object) -> None:
        if self._live:
            self._live.stop()

    def started(self, job: Job) -> None:
        self._waiting_rows[job.model.name] -= job.training_rows
        self._running[job] = _Running(time.monotonic())

    def advanced(self, job: Job, epochs_done: float, epochs: int) -> None:
        state, now, done = self._running[job], time.monotonic(), epochs_done / max(epochs, 1)
        # Heads, calibration and scoring follow the last epoch, and can take minutes.
        state.epoch = f"epoch {int(epochs_done) + 1}/{epochs}" if epochs_done < epochs else ""
        # The pace is taken from the first report on, since loading is no guide to training.
        since, done_then = state.first_report = state.first_report or (now, done)
        if done > done_then:
            state.seconds_left = (now - since) * (1 - done) / (done - done_then)
        if not self._live and now - self._logged > _SECONDS_BETWEEN_LOG_LINES:
            self._log(self._status(job, state))

    def ended(self, job: Job, failure: Failure | None) -> None:
        seconds = time.monotonic() - self._running.pop(job).started
        self._ended += 1
        if not failure:
            self._seconds[job.model.name] += seconds
            self._rows[job.model.name] += job.training_rows
        outcome = f"failed: {failure.reason}" if failure else f"done in {duration(seconds)}"
        self._log(f"[{self._position(self._ended)}] {job}: {outcome}")

    def _position(self, number: int) -> str:
        return f"{number}/{self._total}"

    def _status(self, job: Job, state: _Running) -> str:
        parts = [state.epoch or f"running for {duration(time.monotonic() - state.started)}"]
        if state.epoch and state.seconds_left is not None:
            parts.append(f"{duration(state.seconds_left)} left")
        if self._ended + 1 < self._total and (whole := self._whole_run_left()):
            parts.append(whole)
        return f"[{self._position(self._ended + 1)}] {job}: {', '.join(parts)}"

    def _whole_run_left(self) -> str:
        """Each model's waiting jobs, at the pace per row that it has shown so far."""
        pace = {model: self._seconds[model] / rows for model, rows in list(self._rows.items())}
        seconds = 0.0
        for job, state in list(self._running.items()):
            if state.seconds_left is not None:
                seconds += state.seconds_left
                whole = time.monotonic() - state.started + state.seconds_left
                pace.setdefault(job.model.name, whole / job.training_rows)
        waiting = {model: rows for model, rows in self._waiting_rows.items() if rows}
        seconds += sum(pace.get(model, 0) * rows for model, rows in waiting.items())
        bound = "about" if waiting.keys() <= pace.keys() else "at least"
        return f"{bound} {duration(seconds / self._workers)} in all" if seconds >= 1 else ""

    def _lines(self) -> Text:
        running = list(self._running.items())
        return Text("\n".join(printable(self._status(job, state)) for job, state in running))

    def _log(self, line: str) -> None:
        self._logged = time.monotonic()
        print(printable(line), file=sys.stderr, flush=True)
