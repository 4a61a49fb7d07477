"""The real pool and scheduler, on a machine, workers and a clock that are simulated."""

from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

from niyet.results.schema import Costs, JobRecord, JobResult
from niyet.runs.attempt import Failure
from niyet.runs.backends.base import Observer
from niyet.runs.backends.process import Pool

_TINY = 1e-9


@dataclass(frozen=True)
class Profile:
    """What a job takes with the machine to itself."""

    fit: float
    card_use: float = 0.0
    """The part of the card's time that its fit takes."""
    memory: int = 0
    card_memory: int = 0
    imports: float = 0.0
    """Before a fresh process can take a job."""
    first: float = 0.0
    """What a process's first job takes beyond that and the others."""
    around: float = 0.0


@dataclass
class Attempt:
    job: object
    worker: "SimulatedWorker"
    profile: Profile
    own: frozenset
    phases: list
    """The seconds left of each, and the part of the card that it needs."""
    start: float
    end: float | None = None
    beside: set = field(default_factory=set)


class SimulatedWorker:
    def __init__(self, pool, kind):
        self.pool, self.kind, self.model, self.started, self.used = pool, kind, None, None, False

    def refresh(self):
        if self.used or self.started is None:
            self.started, self.used, self.model = self.pool.now, False, None

    def await_start(self):
        pass

    def stop(self):
        self.started = None

    def assign(self, job, log, measure, own):
        profile, now = self.pool.profile(job), self.pool.now
        if measure or job.model.identity != self.model:
            self.refresh()
        importing = max(self.started + profile.imports - now, 0)
        before = importing + (0 if self.used else profile.first) + profile.around
        self.used, self.model = True, job.model.identity
        phases = [[before, 0.0], [profile.fit, profile.card_use]]
        self.pool.attempts.append(Attempt(job, self, profile, own, phases, now))


class SimulatedPool(Pool):
    """Jobs on a card get equal parts of its time, but none more than it can use."""

    def __init__(self, capacity, profile, workers=None):
        super().__init__(workers, {})
        self.capacity, self.profile, self.now, self.attempts = capacity, profile, 0.0, []
        self._inbox = SimpleNamespace(get=self._next_to_end)

    def run(self, jobs):
        return dict(self.outcomes(jobs, Observer(), Path))

    def _capacity(self, jobs):
        return self.capacity

    def _new_worker(self, kind):
        return SimulatedWorker(self, kind)

    def _listen(self, worker):
        pass

    def _next_to_end(self):
        running = [attempt for attempt in self.attempts if attempt.end is None]
        for attempt in running:
            attempt.beside |= {other.job for other in running if other is not attempt}
        if lacked := self._lacked(running):
            return self._end(running[-1], Failure("out of memory", lacked=lacked))
        while all(attempt.phases for attempt in running):
            speeds = [self._speed(attempt, running) for attempt in running]
            step = min(a.phases[0][0] / speed for a, speed in zip(running, speeds, strict=True))
            self.now += step
            for attempt, speed in zip(running, speeds, strict=True):
                attempt.phases[0][0] -= step * speed
                if attempt.phases[0][0] < _TINY:
                    attempt.phases.pop(0)
        done = next(attempt for attempt in running if not attempt.phases)
        return self._end(done, SimpleNamespace(result=lambda: _result(done)))

    def _end(self, attempt, report):
        attempt.end = self.now
        return attempt.worker, True, report

    def _lacked(self, running):
        """What the newest job finds full."""
        if sum(attempt.profile.memory for attempt in running) > self.capacity.memory:
            return "host"
        if (card := running[-1].worker.kind.card) is not None:
            held = sum(a.profile.card_memory for a in running if a.worker.kind.card == card)
            return "card" if held > self.capacity.cards[card] else None
        return None

    @staticmethod
    def _speed(attempt, running):
        card, need = attempt.worker.kind.card, attempt.phases[0][1]
        needs = sorted(a.phases[0][1] for a in running if a.worker.kind.card == card)
        left = 1.0
        for place, other in enumerate(needs):
            if other > (part := left / (len(needs) - place)):
                return min(part / need, 1) if need else 1
            left -= other
        return 1


def _result(attempt):
    costs = dict.fromkeys(Costs.model_fields) | {"fit_seconds": attempt.end - attempt.start}
    unknown = dict.fromkeys(["precision", "device", "hardware"])
    record = JobRecord(key="", seed=0, versions={}, costs=Costs(**costs), warnings=[], **unknown)
    return JobResult(record, None)
