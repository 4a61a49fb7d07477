"""Runs jobs on a Ray cluster, which does the scheduling."""

import logging
import math
import os
import socket
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

import psutil

from niyet.errors import InputError, NiyetError, summarize
from niyet.files import cache_folder, replacing
from niyet.models.hardware import Machine
from niyet.runs.attempt import ALL_MEMORY, Failure, Outcome, as_outcome
from niyet.runs.backends.base import Backend, LogPath, Observer, Outcomes, as_shared
from niyet.runs.backends.bundles import ModelBundle, pack
from niyet.runs.backends.handle import Worker, thread_variables
from niyet.runs.backends.worker import Preload
from niyet.runs.estimates import rough_seconds
from niyet.runs.fitting import JobOutput
from niyet.runs.jobs import Benchmark, Job
from niyet.threads import chosen_threads

RETRIES = 3
_POLL_SECONDS = 0.5
_CONNECT_SECONDS = 10
_workers: dict[tuple[str | None, Preload], Worker] = {}
"""On a node: the one that did the last task, by the cards that Ray gave it and its imports."""


class Node(NamedTuple):
    cores: int
    gpus: int


@dataclass(frozen=True)
class Allocation:
    """One job's part of a node."""

    workers: int
    threads: int
    jobs_per_gpu: int
    """0 on a CPU."""

    @classmethod
    def of(cls, cores: int, gpus: int, workers: int | None) -> Self:
        workers = workers or max(gpus, 1)
        threads = chosen_threads() or max(cores // workers, 1)
        return cls(workers, threads, math.ceil(workers / gpus) if gpus else 0)


class Cluster(Machine):
    name = "the Ray cluster"

    def __init__(self, ray: Any) -> None:
        self.ray = ray
        resources = (node["Resources"] for node in ray.nodes() if node["Alive"])
        self.nodes = [Node(int(r.get("CPU", 0)), int(r.get("GPU", 0))) for r in resources]
        if not any(node.cores for node in self.nodes):
            raise NiyetError("no node of the Ray cluster offers a CPU; start a worker node first")

    def gpus(self) -> int:
        return sum(node.gpus for node in self.nodes)


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise InputError("--ray needs Ray: install Niyet with its extra, '.[ray]'") from None
    try:
        _check_reachable(address)
        _start_session(ray, address)
    except (OSError, ValueError, RuntimeError) as error:
        raise NiyetError(f"can't reach Ray at {address}: {summarize(error)}") from None
    try:
        yield Cluster(ray)
    finally:
        ray.shutdown()


def _start_session(ray: Any, address: str) -> None:
    """The process that the head forks for a ray:// client now and then dies of a race in gRPC."""
    for retries_left in reversed(range(RETRIES + 1)):
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
            return
        except ConnectionAbortedError as error:
            if not retries_left:
                # The head sends its traceback, which ends with the cause.
                cause = str(error).strip().rpartition("\n")[2]
                raise NiyetError(f"Ray at {address} couldn't start a session: {cause}") from None


class RayBackend(Backend):
    def __init__(self, cluster: Cluster, jobs: Sequence[Job], workers: int | None) -> None:
        """`workers` is for each node, whose allocations are cut to fit the smallest."""
        super().__init__()
        self._ray = cluster.ray
        on_gpu = any(job.model.device == "cuda" for job in jobs)
        nodes = [node for node in cluster.nodes if node.cores and (node.gpus or not on_gpu)]
        cores, gpus = min(n.cores for n in nodes), min(n.gpus for n in nodes) * on_gpu
        self._allocation = Allocation.of(cores, gpus, workers)
        self._node = Node(cores, gpus)

    def outcomes(self, jobs: Sequence[Job], observer: Observer, log_path: LogPath) -> Outcomes:
        from ray.util.queue import Queue

        # So that no long job starts last, with the other workers idle beside it.
        ray, jobs = self._ray, sorted(jobs, key=rough_seconds, reverse=True)
        # On the head, the one node whose loss ends the run anyway.
        reports = Queue(
            actor_options={"num_cpus": 0, "resources": {"node:__internal_head__": 0.001}}
        )
        bundles = self._bundles(jobs)
        data = {benchmark: ray.put(benchmark) for benchmark in {job.benchmark for job in jobs}}
        task = cache(self._task)
        alone = set(range(len(jobs))) if self._allocation.workers == 1 else set()
        measured = set(filter(self.measures, jobs))

        def submit(number: int) -> Any:
            job = jobs[number]
            given = (*bundles[id(job.model)], data[job.benchmark], job.details, job in measured)
            is_alone = number in alone
            return task(job.model.device, is_alone).remote(*given, is_alone, reports, number)

        running = {submit(number): number for number in range(len(jobs))}
        retries: Counter[int] = Counter()
        seen: set[int] = set()
        ended: set[int] = set()

        def note(number: int) -> Job:
            if number not in seen:
                seen.add(number)
                observer.started(jobs[number])
            return jobs[number]

        while running:
            ready, _ = ray.wait(list(running), timeout=_POLL_SECONDS)
            for number, progress in reports.get_nowait_batch(reports.qsize()):
                if number not in ended and (job := note(number)) and progress:
                    observer.advanced(job, *progress)
            for reference in ready:
                job = jobs[number := running.pop(reference)]
                try:
                    outcome = _received(log_path(job.key), *ray.get(reference))
                except ray.exceptions.RayError as error:
                    if not getattr(error, "cause", None) and retries[number] < RETRIES:
                        retries[number] += 1
                        if isinstance(error, ray.exceptions.OutOfMemoryError):
                            alone.add(number)
                        running[submit(number)] = number
                        continue
                    outcome = Failure(_explain(error), str(error))
                crowded = isinstance(outcome, Failure) and (outcome.lacked or outcome.suspected)
                if crowded and number not in alone:
                    alone.add(number)
                    running[submit(number)] = number
                    continue
                ended.add(number)
                yield note(number), outcome if number in alone else as_shared(outcome)

    def _bundles(self, jobs: Sequence[Job]) -> dict[int, tuple[Any, Any]]:
        """Each archive is stored once: a search's trials mostly name the same files."""
        archives, bundles = {}, {}
        for key, model in {id(job.model): job.model for job in jobs}.items():
            bundle = pack(model)
            if bundle.archive not in archives:
                archives[bundle.archive] = self._ray.put(bundle.archive)
            bundles[key] = self._ray.put(replace(bundle, archive=b"")), archives[bundle.archive]
        return bundles

    def _task(self, device: str, alone: bool) -> Any:
        """A job that is `alone` asks for a whole node, but keeps its threads, and so its digits."""
        cores, workers = self._node.cores, 1 if alone else self._allocation.workers
        jobs_per_gpu = 1 if alone else self._allocation.jobs_per_gpu
        return self._ray.remote(
            num_cpus=cores // workers or cores / workers,  # Ray takes a fraction only below one
            num_gpus=1 / jobs_per_gpu if device == "cuda" else 0,
            # Given any retries, Ray repeats for ever a task that its memory monitor kills.
            max_retries=0,
            # Or each job on a GPU would get a new process, and import torch again.
            max_calls=0,
            runtime_env={"env_vars": thread_variables(self._allocation.threads)},
        )(_run_on_node)


def _run_on_node(
    bundle: ModelBundle,
    archive: bytes,
    benchmark: Benchmark,
    details: dict[str, Any],
    measure: bool,
    alone: bool,
    reports: Any,
    number: int,
) -> tuple[JobOutput | Failure, bytes, str]:
    """The outcome, the model's log, and where that lay."""
    reports.put((number, None))
    bundle = replace(bundle, archive=archive)
    job = Job(bundle.unpack(cache_folder() / "bundles"), benchmark, **details)
    worker = _worker_for(os.environ.get("CUDA_VISIBLE_DEVICES"), Preload.of(job.model))
    with tempfile.TemporaryDirectory(prefix="niyet-") as folder:
        log = Path(folder, "model.log")
        worker.assign(job, log, measure, ALL_MEMORY if alone else frozenset())
        outcome = worker.outcome(lambda *done: reports.put((number, done)))
        return outcome, log.read_bytes() if log.exists() else b"", str(log)


def _worker_for(cards: str | None, preload: Preload) -> Worker:
    """Jobs run under Ray's process and not in it, whose memory isn't the model's."""
    if (cards, preload) not in _workers:
        while _workers:
            _workers.popitem()[1].stop()
        _workers[cards, preload] = Worker({}, preload)
    return _workers[cards, preload]


def _received(log: Path, outcome: JobOutput | Failure, output: bytes, their_log: str) -> Outcome:
    if output:
        with replacing(log) as draft:
            draft.write_bytes(output)
    if isinstance(outcome, Failure):
        return replace(outcome, reason=outcome.reason.replace(their_log, str(log)))
    return as_outcome(outcome)


def _check_reachable(address: str) -> None:
    """Ray itself keeps trying a dead address for many minutes, and waits for a local node."""
    if address != "auto":
        place = urlsplit(address if "://" in address else f"//{address}")
        if not (place.hostname and place.port):
            raise InputError(f"--ray: expected auto, HOST:PORT or ray://HOST:PORT, not '{address}'")
        socket.create_connection((place.hostname, place.port), _CONNECT_SECONDS).close()
        running = (process.info["name"] or "" for process in psutil.process_iter(["name"]))
        if not place.scheme and not any(name.startswith("raylet") for name in running):
            raise InputError(
                f"--ray {address} works only on one of the cluster's nodes, and this machine is "
                f"none; pass ray://{address.rpartition(':')[0]}:10001"
            )


def _explain(error: Exception) -> str:
    if cause := getattr(error, "cause", None):
        return f"on its Ray node: {summarize(cause)}"
    return f"Ray gave up after {RETRIES} retries: {summarize(error)}"
