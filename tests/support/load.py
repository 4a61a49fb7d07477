"""HTTP clients that cost next to nothing, since they share the cores with the server."""

import asyncio
import json
import re
import time
from dataclasses import dataclass

_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


@dataclass
class Load:
    bodies: list
    """Each text's answer, or None where its request failed."""
    latencies: list
    seconds: float = 0.0
    cpu_seconds: float = 0.0


def send(port, path, texts, clients):
    """Each client keeps a connection to loopback, and waits for an answer before it asks again."""
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n".encode()
    contents = (json.dumps({"text": text}).encode() for text in texts)
    requests = [b"%sContent-Length: %d\r\n\r\n%s" % (head, len(body), body) for body in contents]
    load, pending = Load([None] * len(texts), []), enumerate(requests)

    async def client():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for number, request in pending:
            start = time.perf_counter()
            try:
                writer.write(request)
                answer = await reader.readuntil(b"\r\n\r\n")
                body = await reader.readexactly(int(_LENGTH.search(answer)[1]))
            except (OSError, EOFError):
                writer.close()
                reader, writer = await asyncio.open_connection("127.0.0.1", port)
                continue
            load.latencies.append(time.perf_counter() - start)
            load.bodies[number] = body if answer.startswith(b"HTTP/1.1 200") else None
        writer.close()

    async def all_clients():
        await asyncio.gather(*(client() for _ in range(clients)))

    start, cpu_start = time.perf_counter(), time.process_time()
    asyncio.run(all_clients())
    load.seconds, load.cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    return load
