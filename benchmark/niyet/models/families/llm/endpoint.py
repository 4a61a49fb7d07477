"""Sends one request through the `openai` package, which does the retries and the back-off."""

import ipaddress
import os
import re
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import cache
from queue import SimpleQueue
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx2
import openai
from pydantic_core import to_json

from niyet.errors import FatalError
from niyet.files import digest
from niyet.models.families.llm import LlmParameters
from niyet.models.families.llm.cache import Completion, open_private, private_path
from niyet.models.families.llm.ledger import Charge, Ledger

# No status means this, and each server has its own words.
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|too long|maximum (model length|number of tokens)"
)
_NO_SUCH_MODEL = re.compile(r"(invalid|unknown) model|model.{0,200}not (found|exist)")
_REFUSALS = (400, 403, 422, 501)
_SHORTEST_SECRET = 12  # a local server takes keys such as "none" or "x", which an answer may hold
_OPTIONAL = {
    "logprobs": (r"logprob", "so every answer has the confidence 1"),
    "response_format": (r"response.format|json.schema", "so its answers aren't constrained"),
    "temperature": (r"temperature", "so its answers may vary"),
    "max_tokens": (r"max_completion_tokens", None),
}
"""Fields that some endpoints refuse: the words of the refusal, and what is lost without them."""


class Endpoint:
    def __init__(
        self, params: LlmParameters, key: str, ledger: Ledger | None, warn: Callable[[str], None]
    ) -> None:
        self._params, self._key, self._warn = params, key, warn
        self._url = f"{params.base_url}/chat/completions"
        self._http = _Http(httpx2.URL(self._url), params, key, ledger)
        self._refused: set[str] = set()
        # With a key and an address given, the package takes neither from the environment.
        self._client = openai.OpenAI(
            api_key="unused",
            base_url=params.base_url,
            max_retries=params.retries,
            http_client=self._http,
        )

    @property
    def has_answered(self) -> bool:
        return self._http.has_answered

    def stop(self) -> None:
        """No request is sent after this, nor tried again."""
        self._http.stopped.set()

    def close(self) -> None:
        self._client.close()

    def ask(self, body: dict[str, Any], keep: Callable[[Completion], None]) -> None:
        """Any number of threads may call it, and `concurrency` of them send at a time."""
        self._http.caller.keep = keep
        while True:
            try:
                # Not `chat.completions.create`, whose types cost more than all the rest.
                self._client.post(self._url, content=self._accepted(body), cast_to=httpx2.Response)
                return
            except openai.APIStatusError as error:
                if error.code == "content_filter":  # a verdict on this text, and no fault
                    keep(Completion("", (), False, 0, 0, error.response.extensions["latency_ms"]))
                    return
                if self.has_answered or not self._go_without(error.response, body):
                    problem = self._explain(error.response)
                    break
            except openai.APITimeoutError:
                problem = (
                    f"{self._http.origin} gave no reply within {self._params.timeout:g} s, in "
                    f"{self._params.retries + 1} tries; raise timeout, or lower concurrency"
                )
                break
            except openai.APIConnectionError:
                problem = f"lost the connection to {self._http.origin}; run it again to go on"
                break
        # Outside the handlers, so that no traceback holds the server's words.
        raise FatalError(problem)

    def _accepted(self, body: dict[str, Any]) -> bytes:
        kept = {
            name: v for name, v in body.items() if name.removeprefix("top_") not in self._refused
        }
        if "max_tokens" in self._refused:
            kept["max_completion_tokens"] = body["max_tokens"]
        return to_json(kept)

    def _go_without(self, response: httpx2.Response, body: dict[str, Any]) -> bool:
        """Whether the endpoint refused a field that later requests can do without."""
        said = response.text.lower()
        if response.status_code not in _REFUSALS or _TOO_LONG.search(said):
            return False
        left = [name for name in _OPTIONAL if name in body and name not in self._refused]
        for name in (name for name in left if re.search(_OPTIONAL[name][0], said)):
            self._refused.add(name)
            if loss := _OPTIONAL[name][1]:
                self._warn(f"the endpoint refuses '{name}', {loss}")
            return True
        return False

    def _explain(self, response: httpx2.Response) -> str:
        """In our own words, since the server's may repeat the key or an utterance."""
        params, origin, status = self._params, self._http.origin, response.status_code
        # A busy server's "took too long" says nothing of the prompt.
        said = "" if status == 429 or status > 500 else response.text.lower()
        if status in (401, 403) or (status == 400 and re.search(r"api.key", said)):
            if not params.api_key_env:
                return f"{origin} wants a key ({status}); name its variable in api_key_env"
            return f"{origin} refused the key that api_key_env names ({status})"
        if status == 413 or _TOO_LONG.search(said):
            return (
                f"the prompt is too long for '{params.model}'; lower examples, set a shortlist, "
                "or give the server a larger context"
            )
        if status == 404 or _NO_SUCH_MODEL.search(said):
            return (
                f"{origin} doesn't know the model '{params.model}' ({status}); check model, and "
                "that base_url has its path, such as /v1"
            )
        if response.has_redirect_location:
            return f"{origin} redirects elsewhere ({status}); put the final address in base_url"
        if status == 429:
            return (
                f"{origin} still answered 429 after {params.retries} retries; lower concurrency, "
                "or check the account's quota"
            )
        path = private_path(f"{digest([params.base_url, params.model])}.error")
        with os.fdopen(open_private(path, os.O_TRUNC), "w", encoding="utf-8") as file:
            file.write(response.text.replace(self._key, "[key]") if self._key else response.text)
        what = response.extensions.get("instead") or status
        return f"{origin} answered with {what}; its words are in {path}"


class _Http(httpx2.Client):
    """Makes and sends every try of every request, takes its time and pays for it.

    It follows no redirect and keeps no cookie, and it has no headers but its own, since the package
    adds others from OPENAI_* variables that nobody named.
    """

    def __init__(
        self, url: httpx2.URL, params: LlmParameters, key: str, ledger: Ledger | None
    ) -> None:
        super().__init__(transport=httpx2.BaseTransport())
        self._url = url
        self.origin = f"{url.scheme}://{url.netloc.decode()}"  # a path may hold a key
        self.has_answered, self.stopped = False, threading.Event()
        self._llm, self._key, self._ledger = params, key, ledger
        self._own_headers = {"Content-Type": "application/json", "User-Agent": "niyet"}
        if key:
            self._own_headers["Authorization"] = f"Bearer {key}"
        self.caller = threading.local()
        # One for each request in flight, since a shared pool scans all its connections each time.
        self._connections: SimpleQueue[httpx2.HTTPTransport] = SimpleQueue()
        proxy = _proxy_for(url)
        for _ in range(params.concurrency):
            self._connections.put(httpx2.HTTPTransport(_certificates(), proxy=proxy))

    def build_request(self, *_: Any, **given: Any) -> httpx2.Request:
        return httpx2.Request(
            "POST",
            self._url,
            headers=self._own_headers,
            content=given["content"],
            extensions={"timeout": httpx2.Timeout(self._llm.timeout).as_dict()},
        )

    def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        price = self._llm.price
        # No tokenizer makes more tokens than there are bytes.
        most = price.of(len(request.content), self._llm.max_tokens) if price else 0
        connection = self._connections.get()
        try:
            with self._ledger.charging(most) if self._ledger else nullcontext(Charge(0)) as charge:
                return self._paying(request, connection, charge)
        finally:
            self._connections.put(connection)

    def close(self) -> None:
        while not self._connections.empty():
            self._connections.get().close()

    def _paying(
        self, request: httpx2.Request, connection: httpx2.HTTPTransport, charge: Charge
    ) -> httpx2.Response:
        """A request whose fate is unknown, as after a time-out, keeps its whole charge."""
        if self.stopped.is_set():
            charge.dollars = 0
            raise FatalError("stopped")
        start = time.perf_counter()
        try:
            response = connection.handle_request(request)
            response.request = request
            response.read()
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            charge.dollars = 0
            if self.has_answered:
                raise
            raise FatalError(
                f"can't connect to {self.origin} ({error}); start the server, or correct base_url"
            ) from None
        latency = response.extensions["latency_ms"] = 1000 * (time.perf_counter() - start)
        if not response.is_success:
            if response.status_code != httpx2.codes.GATEWAY_TIMEOUT:
                charge.dollars = 0
            return response
        try:
            completion = _read(response, latency, self._key)
        except (ValueError, LookupError, TypeError, AttributeError):
            # Some gateways report a passing fault with a 200. At first, it is a wrong address.
            response.status_code = 502 if self.has_answered else 406
            response.extensions["instead"] = "something that is no chat completion"
            return response
        self.has_answered = True
        if (cost := completion.cost(self._llm.price)) is not None:
            charge.dollars = cost
        self.caller.keep(completion)  # before the connection is free for another request
        return response


def _read(response: httpx2.Response, latency_ms: float, key: str) -> Completion:
    reply = response.json()
    choice, usage = reply["choices"][0], reply.get("usage") or {}
    content = choice["message"].get("content")
    content = content if isinstance(content, str) else ""
    logprobs: list[tuple[str, float]] = []
    with suppress(ValueError, LookupError, TypeError):
        logprobs = [
            (bytes(one.get("bytes") or one["token"].encode()).decode("latin-1"), one["logprob"] + 0)
            for one in choice["logprobs"]["content"]
        ]
    read, written, total = (
        count if isinstance(count := usage.get(f"{kind}_tokens"), int) and count >= 0 else None
        for kind in ("prompt", "completion", "total")
    )
    if read is not None and total is not None:  # some count reasoning in the total alone
        written = max(written or 0, total - read)
    if len(key) >= _SHORTEST_SECRET and key in content:
        content, logprobs = "", []
    was_cut = choice.get("finish_reason") == "length"
    return Completion(content, logprobs, was_cut, read, written, latency_ms)


@cache
def _certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def _proxy_for(url: httpx2.URL) -> str | None:
    """The system's, unless the endpoint is on this machine, whose texts should stay here."""
    try:
        is_here = (address := ipaddress.ip_address(url.host)).is_loopback or address.is_unspecified
    except ValueError:
        is_here = url.host == "localhost"
    proxy = None if is_here or proxy_bypass(url.host) else getproxies().get(url.scheme)
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy
