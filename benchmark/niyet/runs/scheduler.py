"""Decides which jobs run side by side on one machine. It starts nothing, and reads no clock."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from niyet.runs.attempt import ALL_MEMORY, Failure, Memory, Outcome
from niyet.runs.demands import Capacity, Demand, demand_of
from niyet.runs.jobs import Job

# On an H100, three BERTs at once took as long as in turn. A second one keeps the card at work
# while the first loads, predicts or saves.
_MOST_FILLING_A_CARD = 2
_SECONDS_WORTH_A_PROCESS = 3  # about what one takes to start
_MEMORY_MARGIN = 1.2  # on a measured peak, for the folds after it


@dataclass(eq=False)
class _Queue:
    """The waiting jobs of one model on one dataset, which have like needs."""

    demand: Demand
    jobs: deque[Job] = field(default_factory=deque)
    begun: bool = False
    own: frozenset[Memory] = frozenset()
    """The memory that each has to itself, such as that which one of them ran out of."""


@dataclass
class Slot:
    """A running job's part of the machine."""

    queue: _Queue
    demand: Demand
    card: int | None
    own: frozenset[Memory]
    shared: bool = False
    """Whether another job has run beside it."""


class Scheduler:
    def __init__(self, jobs: Sequence[Job], capacity: Capacity, workers: int | None) -> None:
        """With `workers`, that many jobs run at once, whatever they seem to need."""
        self._capacity, self._workers = capacity, workers
        self.running: dict[Job, Slot] = {}
        self.short_of_memory = False
        queues: dict[object, _Queue] = {}
        for job in jobs:
            if (key := (job.model.identity, job.benchmark)) not in queues:
                demand = demand_of(job, capacity, workers)
                alone = workers == 1 if workers else demand.alone
                queues[key] = _Queue(demand, own=ALL_MEMORY if alone else frozenset())
            queues[key].jobs.append(job)
        self._queues = list(queues.values())
        if workers or capacity.cards or self.free_cores >= 2 * self._queues[0].demand.threads:
            # So that no card waits for its work, and no long job starts last.
            self._queues.sort(key=lambda q: (q.demand.fills_card, q.demand.seconds), reverse=True)

    @property
    def free_cores(self) -> int:
        return self._capacity.cores - sum(slot.demand.cores for slot in self.running.values())

    def starts(self) -> Iterator[tuple[Job, Slot]]:
        """The jobs that fit now, which then count as running."""
        for queue in self._queues:
            while queue.jobs and (slot := self._slot_for(queue)):
                job, queue.begun = queue.jobs.popleft(), True
                self.running[job] = slot
                for each in self.running.values():
                    each.shared |= len(self.running) > 1
                yield job, slot

    def end(self, job: Job, outcome: Outcome) -> bool:
        """False if the job is to run again, with the memory that it lacked to itself."""
        slot = self.running.pop(job)
        queue = slot.queue
        # Its next job goes first, and so gets the process that has its model's caches.
        self._queues.remove(queue)
        self._queues.insert(0, queue)
        if not isinstance(outcome, Failure):
            if (costs := outcome.record.costs) and costs.peak_memory_bytes:
                memory = costs.peak_memory_bytes * _MEMORY_MARGIN
                on_card = (costs.peak_gpu_memory_bytes or 0) * _MEMORY_MARGIN
                on_card = max(on_card, queue.demand.card_memory)
                queue.demand = replace(queue.demand, memory=int(memory), card_memory=int(on_card))
            return True
        lacked = outcome.lacked or (outcome.suspected if slot.shared else None)
        if not lacked or lacked in slot.own:
            return True
        queue.own |= ALL_MEMORY if lacked == "host" or slot.card is None else {"card"}
        self.short_of_memory |= "host" in queue.own
        queue.jobs.appendleft(job)
        return False

    def withdraw(self, identity: str) -> list[Job]:
        """A model's waiting jobs, which will then not be started."""
        jobs: list[Job] = []
        for queue in self._queues:
            if queue.jobs and queue.jobs[0].model.identity == identity:
                jobs += queue.jobs
                queue.jobs.clear()
        return jobs

    def upcoming(self) -> Iterator[tuple[Job, Demand, bool]]:
        """The next job of each model and dataset, and whether it is their first."""
        return ((q.jobs[0], q.demand, not q.begun) for q in self._queues if q.jobs)

    def _slot_for(self, queue: _Queue) -> Slot | None:
        demand, slots = queue.demand, self.running.values()
        if len(slots) == self._workers or any("host" in slot.own for slot in slots):
            return None
        if slots and "host" in queue.own:
            return None
        if demand.remote and any(slot.demand.turn == demand.turn for slot in slots):
            return None
        if not queue.begun and demand.cores == 1 and queue.jobs[0].model.device == "cpu":
            # It is timed, so it gets all the cores that its record will name.
            demand = replace(demand, cores=demand.threads)
        card = None
        if queue.jobs[0].model.device == "cuda":
            cards = range(len(self._capacity.cards))
            usable = [number for number in cards if self._card_has_room(queue, number)]
            if not usable:
                return None
            card = min(usable, key=lambda number: self._load(number, queue))
        if slots and not self._workers and not self._has_room(queue, demand, card):
            return None
        return Slot(queue, demand, card, queue.own)

    def _on(self, card: int | None) -> list[Slot]:
        return [slot for slot in self.running.values() if slot.card == card]

    def _load(self, card: int, queue: _Queue) -> tuple[int, int]:
        slots = self._on(card)
        return sum(s.demand.fills_card and queue.demand.fills_card for s in slots), len(slots)

    def _card_has_room(self, queue: _Queue, card: int) -> bool:
        if not (slots := self._on(card)):
            return True
        if "card" in queue.own or any("card" in slot.own for slot in slots):
            return False
        demands = [queue.demand, *(slot.demand for slot in slots)]
        return bool(self._workers) or (
            not any(demand.takes_card for demand in demands)
            and sum(demand.fills_card for demand in demands) <= _MOST_FILLING_A_CARD
            and sum(demand.card_memory for demand in demands) <= self._capacity.cards[card]
        )

    def _has_room(self, queue: _Queue, demand: Demand, card: int | None) -> bool:
        slots = self.running.values()
        if demand.memory + sum(slot.demand.memory for slot in slots) > self._capacity.memory:
            return False
        if card is not None and not self._on(card):
            return True  # no card stays idle for want of cores
        if demand.turn and any(slot.demand.turn == demand.turn for slot in self._on(card)):
            return False
        little_left = demand.seconds * len(queue.jobs) < _SECONDS_WORTH_A_PROCESS
        if little_left and any(slot.queue is queue for slot in slots):
            return False
        return demand.cores <= max(self.free_cores, 0)
