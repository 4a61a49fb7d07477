"""The llm family."""

import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from niyet.data.dataset import Example
from niyet.errors import FatalError, InputError
from niyet.interface import Context, Probabilities, Reply
from niyet.models.families.llm import LlmParameters
from niyet.models.families.llm.cache import Completion, ReplyCache
from niyet.models.families.llm.ledger import Ledger
from niyet.models.families.llm.prompt import Prompter, Request, confidence
from niyet.models.neighbours import Neighbours

if TYPE_CHECKING:
    from niyet.models.families.llm.endpoint import Endpoint

# The longest prompt is looked for among so many of the longest messages. Making every prompt
# first would keep the endpoint waiting.
_CANDIDATES = 64
_READY = 16  # requests: more than come due while a batch of prompts is made
_ABOVE_CHANCE = 1.001  # the answer stays the likeliest intent, however unsure its tokens were


class _Answer(NamedTuple):
    reply: Reply
    column: int | None
    confidence: float


class Llm:
    def __init__(self, run: str = "", **params: Any) -> None:
        """`run` names the ledger that the jobs under one spending limit share."""
        self.params = LlmParameters(**params)
        limit = self.params.spending_limit
        self._ledger = Ledger(run, limit) if limit else None
        self._cache = ReplyCache(self.params)
        self._endpoint: Endpoint | None = None
        self._answers: dict[str, _Answer] = {}

    def prepare(self) -> None:
        self._key()
        Neighbours.prepare(self.params)
        if self._ledger:
            self._ledger.create()

    def fit(self, examples: Sequence[Example], context: Context) -> None:
        """It sends nothing."""
        self._context, self._prompter = context, Prompter(self.params, examples, context)
        self._column = {label: position for position, label in enumerate(context.labels)}

    def predict_proba(self, texts: Sequence[str]) -> Probabilities:
        with self._ledger.held() if self._ledger else nullcontext(), self._cache.held():
            self._ask(sorted(dict.fromkeys(texts), key=len, reverse=True))
        count = len(self._column)
        probabilities = np.full((len(texts), count), 1 / count)
        for row, text in zip(probabilities, texts, strict=True):
            _, column, sure = self._answers[text]
            if column is not None:
                sure = max(_ABOVE_CHANCE / count, sure)
                row[:] = (1 - sure) / (count - 1)
                row[column] = sure
        return probabilities

    def replies(self, texts: Sequence[str]) -> list[Reply]:
        return [self._answers[text].reply for text in texts]

    def planned(self, texts: Sequence[str]) -> Iterator[tuple[bytes, Request, bool]]:
        """Each text's request, after its key and before whether it is cached. It sends nothing."""
        self._cache.read()
        for request in self._prompter.requests(texts):
            key = self._cache.key(request.body)
            yield key, request, self._cache.get(key) is not None

    def close(self) -> None:
        if self._endpoint:
            self._endpoint.close()

    def _ask(self, texts: Sequence[str]) -> None:
        requests = self._prompter.requests(texts)
        candidates = 0 if self._endpoint else _CANDIDATES
        first = sorted(islice(requests, candidates), key=lambda one: -len(one.prompt.encode()))
        failures: list[BaseException] = []
        # More threads than connections, so that a request is ready whenever one is free.
        count = self.params.concurrency + _READY
        slots = threading.Semaphore(count + _READY)

        def send(endpoint: "Endpoint", key: bytes, request: Request) -> None:
            try:
                endpoint.ask(request.body, partial(self._keep, key, request))
            except BaseException as error:
                failures.append(error)
                endpoint.stop()
            finally:
                slots.release()

        # Leaving the block waits for the requests in flight, so that their replies are cached.
        with ThreadPoolExecutor(count) as threads:
            try:
                for done, request in enumerate(chain(first, requests)):
                    key = self._cache.key(request.body)
                    if completion := self._cache.get(key):
                        self._read(request, completion)
                    elif not (endpoint := self._connected()).has_answered:
                        # Alone, so that a fault costs one request.
                        endpoint.ask(request.body, partial(self._keep_first, key, request))
                    else:
                        slots.acquire()
                        if failures:
                            break
                        threads.submit(send, endpoint, key, request)
                    self._context.progress(done / len(texts), 1)
            except BaseException:
                if self._endpoint:
                    self._endpoint.stop()
                raise
        if failures:
            raise failures[0]

    def _keep(self, key: bytes, request: Request, completion: Completion) -> None:
        self._cache.add(key, completion)
        self._read(request, completion)

    def _keep_first(self, key: bytes, request: Request, completion: Completion) -> None:
        """Looks for faults that come with a 200, and would spoil every answer."""
        if completion.was_cut and not completion.content.partition("<think>")[0].strip():
            raise FatalError(
                f"'{self.params.model}' used all {self.params.max_tokens} tokens before it "
                "answered; raise max_tokens, or turn its reasoning off in 'request'"
            )
        words = len(request.prompt.split())
        if completion.input_tokens and completion.input_tokens < words:
            self._context.warn(
                f"the endpoint counted {completion.input_tokens} tokens in a prompt of {words} "
                "words, so it may be cutting prompts short; give it a larger context"
            )
        self._keep(key, request, completion)

    def _read(self, request: Request, completion: Completion) -> None:
        answer = self._prompter.answer(completion) or ""
        reply = Reply(
            answer="intent" if answer in self._column else "none" if answer else "invalid",
            latency_ms=completion.latency_ms,
            input_tokens=completion.input_tokens,
            output_tokens=completion.output_tokens,
            price=completion.cost(self.params.price),
            shortlist=request.shortlist,
        )
        sure = confidence(completion, answer)
        self._answers[request.text] = _Answer(reply, self._column.get(answer), sure)

    def _connected(self) -> "Endpoint":
        if not self._endpoint:
            from niyet.models.families.llm.endpoint import Endpoint

            self._endpoint = Endpoint(self.params, self._key(), self._ledger, self._context.warn)
        return self._endpoint

    def _key(self) -> str:
        if not (name := self.params.api_key_env):
            return ""
        # Names are in capitals by custom. Anything else may be a key, written in the wrong place.
        shown = f"the variable {name}" if name.isupper() else "the variable that it names"
        if not (key := os.environ.get(name, "").strip()):
            raise InputError(f"api_key_env: {shown} isn't set")
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"api_key_env: {shown} holds characters that no key has")
        return key
