"""Shows the job, the epoch and the time left, on standard error."""

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.text import Text

from niyet.report.text import duration, printable
from niyet.runs.attempt import Failure
from niyet.runs.backends.base import OUT_OF_TIME, Observer, Pace
from niyet.runs.jobs import Job
from niyet.training.budget import Budget

_SECONDS_BETWEEN_LOG_LINES = 15


@dataclass
class _Running:
    started: float
    epoch: str = ""
    pace: Pace = field(default_factory=Pace)
    seconds_left: float | None = None


class ProgressDisplay(Observer):
    """A live line per running job on a terminal, and a line now and then in a log."""

    def __init__(self, jobs: Sequence[Job], budget: Budget | None = None) -> None:
        """With a `budget`, a line starts with the time spent, and not with the job's number."""
        self._budget = budget
        self._total, self._ended = len(jobs), 0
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
        state = self._running[job]
        # Heads, calibration and scoring follow the last epoch, and can take minutes.
        state.epoch = f"epoch {int(epochs_done) + 1}/{epochs}" if epochs_done < epochs else ""
        state.seconds_left = state.pace.seconds_left(epochs_done, epochs)
        if not self._live and time.monotonic() - self._logged > _SECONDS_BETWEEN_LOG_LINES:
            self._log(self._status(job, state))

    def postponed(self, job: Job) -> None:
        self._waiting_rows[job.model.name] += job.training_rows
        del self._running[job]

    def ended(self, job: Job, failure: Failure | None) -> None:
        if job not in self._running:  # it failed with an earlier one, which has said why
            self._waiting_rows[job.model.name] -= job.training_rows
            self._ended += 1
            return
        seconds = time.monotonic() - self._running.pop(job).started
        self._ended += 1
        if not failure:
            self._seconds[job.model.name] += seconds
            self._rows[job.model.name] += job.training_rows
        verb = "stopped" if failure is OUT_OF_TIME else "failed"
        outcome = f"{verb}: {failure.reason}" if failure else f"done in {duration(seconds)}"
        self._log(f"[{self._position(self._ended)}] {job}: {outcome}")

    def _position(self, number: int) -> str:
        if self._budget:
            return f"{duration(self._budget.spent)}/{duration(self._budget.seconds)}"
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
        seconds /= max(len(self._running), 1)
        return f"{bound} {duration(seconds)} in all" if seconds >= 1 else ""

    def _lines(self) -> Text:
        running = list(self._running.items())
        return Text("\n".join(printable(self._status(job, state)) for job, state in running))

    def _log(self, line: str) -> None:
        self._logged = time.monotonic()
        print(printable(line), file=sys.stderr, flush=True)


def displays(
    shown: bool, budget: Budget | None = None
) -> Callable[[list[Job]], AbstractContextManager[Observer]]:
    """For a command that runs its jobs in several batches."""
    return lambda jobs: ProgressDisplay(jobs, budget=budget) if shown else nullcontext(Observer())
