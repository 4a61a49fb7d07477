"""A stand-in for an OpenAI-style chat endpoint, on loopback. It answers as it is told to."""

import asyncio
import json
import re
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

_EXAMPLE = re.compile(r'^(".*") -> (\{"intent": ".*"\})$', re.MULTILINE)
PRICE = {"input": 0.1, "output": 0.4}


@dataclass
class Received:
    number: int
    path: str
    headers: dict
    body: dict
    at: float = field(default_factory=time.monotonic)
    answer: "Answer | None" = None
    """Once it has been given."""

    @property
    def prompt(self):
        return "\n\n".join(message["content"] for message in self.body["messages"])

    @property
    def message(self):
        return json.loads(self.prompt.rpartition("\n")[2])

    @property
    def examples(self):
        pairs = _EXAMPLE.findall(self.prompt)
        return [(json.loads(text), json.loads(answer)["intent"]) for text, answer in pairs]

    @property
    def offered(self):
        return self.body["response_format"]["json_schema"]["schema"]["properties"]["intent"]["enum"]


@dataclass
class Answer:
    body: dict | str
    status: int = 200
    delay: float = 0
    headers: dict = field(default_factory=dict)


def saying(request, content, *, logprob=-0.01, delay=0, finish="stop", **fields):
    """A token for every four bytes, each with that log-probability."""
    raw = content.encode()
    pieces = [raw[at : at + 4] for at in range(0, len(raw), 4)]
    tokens = [
        {"token": one.decode(errors="replace"), "bytes": list(one), "logprob": logprob}
        for one in pieces
    ]
    choice = {
        "message": {"role": "assistant", "content": content},
        "finish_reason": finish,
        "logprobs": {"content": tokens} if logprob and request.body.get("logprobs") else None,
    }
    usage = {"prompt_tokens": len(request.prompt.encode()) // 4, "completion_tokens": len(pieces)}
    return Answer({"choices": [choice], "usage": usage} | fields, delay=delay)


def first_example(request, **options):
    return saying(request, _EXAMPLE.search(request.prompt)[2], **options)


def error(status, message="", **fields):
    """It asks for a short wait, so that a retry takes no time."""
    body = {"error": {"message": message, **fields}}
    return Answer(body, status, headers={"retry-after-ms": "1"})


class ChatServer:
    def __init__(self, respond=first_example):
        self.respond, self.requests = respond, []
        self.in_flight = self.most_in_flight = 0

    def __enter__(self):
        ready = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(ready),), daemon=True)
        self._thread.start()
        ready.wait()
        return self

    def __exit__(self, *_):
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._closing.set)
            self._thread.join()

    @property
    def answered(self):
        return [one for one in self.requests if one.answer and one.answer.status == 200]

    @property
    def billed(self):
        """In dollars, at `PRICE`."""
        usages = [one.answer.body["usage"] for one in self.answered]
        read, written = (sum(u[f"{k}_tokens"] for u in usages) for k in ("prompt", "completion"))
        return (read * PRICE["input"] + written * PRICE["output"]) / 1e6

    def model(self, name="llm", **params):
        """Writes the YAML of a model at this server."""
        params = {"model": "stand-in", "base_url": self.url} | params
        path = Path(f"{name}.yaml")
        path.write_text(json.dumps({"family": "llm", "params": params}), encoding="utf-8")
        return path

    async def _serve(self, ready):
        self._loop, self._closing = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self._talk, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        ready.set()
        await self._closing.wait()
        server.close()

    async def _talk(self, reader, writer):
        try:
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
                headers = {k.lower(): v for k, v in (line.split(": ", 1) for line in lines)}
                body = json.loads(await reader.readexactly(int(headers["content-length"])))
                request = Received(len(self.requests), first.split()[1], headers, body)
                self.requests.append(request)
                writer.write(await self._answer(request))
        except (asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            pass
        finally:
            writer.close()

    async def _answer(self, request):
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        answer = self.respond(request)
        text = answer.body if isinstance(answer.body, str) else json.dumps(answer.body)
        await asyncio.sleep(request.at + answer.delay - time.monotonic())
        self.in_flight -= 1
        request.answer = answer
        headers = {"content-type": "application/json", "content-length": len(text.encode())}
        lines = "".join(f"{name}: {v}\r\n" for name, v in (headers | answer.headers).items())
        return f"HTTP/1.1 {answer.status} OK\r\n{lines}\r\n{text}".encode()
