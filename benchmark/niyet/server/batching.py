"""Runs the model off the event loop, on the texts of several waiting requests at once.

A batch costs less than its texts do one by one. No request waits for a batch to fill.
"""

import asyncio
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from niyet.data.limits import characters
from niyet.inference.classifier import Classifier, Prediction
from niyet.server.logs import log_error

MAX_WAITING_TEXTS = 1024
MAX_WAIT_SECONDS = 5.0
# In characters, so that a batch is about 30 messages, or one very long one.
_BATCH_COST, _TEXT_COST = 4096, 100


class OverloadedError(Exception):
    """The request would have to wait too long."""


class ModelError(Exception):
    """Has no cause and no message, since a model's own error may quote the text."""


@dataclass(eq=False)
class _Part:
    texts: list[str]
    cost: int
    top: int
    threshold: float | None
    answer: "asyncio.Future[list[Prediction] | None]"
    deadline: asyncio.TimerHandle | None = None


class Batcher:
    def __init__(self, classifier: Classifier, threads: int = 1) -> None:
        self._classifier, self._threads = classifier, threads
        self._pool = ThreadPoolExecutor(threads, "niyet-model")
        self._waiting: deque[_Part] = deque()
        self._admitted = 0
        self._runners: list[asyncio.Task[None]] = []

    def warm_up(self) -> None:
        """Loads what a model loads on first use, and raises its error if it can't predict."""
        self._pool.submit(self._classifier.predict, ["merhaba"]).result()

    async def predict(
        self, texts: list[str], top: int, threshold: float | None = None
    ) -> list[Prediction]:
        if self._admitted + len(texts) > MAX_WAITING_TEXTS:
            raise OverloadedError
        self._admitted += len(texts)
        loop, predictions = asyncio.get_running_loop(), []
        try:
            # Each part queues anew, so that a long request doesn't hold up the short ones.
            for some, cost in _split(texts):
                part = _Part(some, cost, top, threshold, loop.create_future())
                part.deadline = loop.call_later(MAX_WAIT_SECONDS, self._expire, part)
                self._waiting.append(part)
                self._runners = [runner for runner in self._runners if not runner.done()]
                if len(self._runners) < self._threads:
                    self._runners.append(loop.create_task(self._run()))
                if (answer := await part.answer) is None:
                    raise ModelError
                predictions += answer
        finally:
            self._admitted -= len(texts)
        return predictions

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _expire(self, part: _Part) -> None:
        self._waiting.remove(part)
        if not part.answer.done():
            part.answer.set_exception(OverloadedError())

    async def _run(self) -> None:
        loop = asyncio.get_running_loop()
        while batch := self._next_batch():
            answers = await loop.run_in_executor(self._pool, self._answers, batch)
            for part, answer in zip(batch, answers, strict=True):
                if not part.answer.done():
                    part.answer.set_result(answer)

    def _next_batch(self) -> list[_Part]:
        """The oldest part, and those with its options that fit beside it."""
        batch: list[_Part] = []
        cost = texts = 0
        for part in self._waiting:
            if batch and (part.top, part.threshold) != (batch[0].top, batch[0].threshold):
                continue
            cost, texts = cost + part.cost, texts + len(part.texts)
            # A thread that took more than its share would leave the others idle.
            if batch and (cost > _BATCH_COST or texts > self._admitted / self._threads):
                break
            batch.append(part)
        for part in batch:
            self._waiting.remove(part)
            assert part.deadline
            part.deadline.cancel()
        return batch

    def _answers(self, batch: list[_Part]) -> list[list[Prediction] | None]:
        """None for a part on which the model fails."""
        texts = [text for part in batch for text in part.texts]
        try:
            found = self._classifier.predict(texts, top=batch[0].top, threshold=batch[0].threshold)
        except Exception as error:
            if len(batch) > 1:  # one request's text must not fail its neighbours
                return [answer for part in batch for answer in self._answers([part])]
            log_error("the model failed", error)
            return [None]
        predictions = iter(found)
        return [[next(predictions) for _ in part.texts] for part in batch]


def _split(texts: list[str]) -> Iterator[tuple[list[str], int]]:
    some: list[str] = []
    cost = 0
    for text in texts:
        own = _TEXT_COST + characters(text)
        if some and cost + own > _BATCH_COST:
            yield some, cost
            some, cost = [], 0
        some.append(text)
        cost += own
    if some:
        yield some, cost
