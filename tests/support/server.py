"""`niyet serve` on a free loopback port, in a thread or in a process, and a model to put in it."""

import re
import socket
import threading
from contextlib import closing, contextmanager

import httpx

from niyet.inference.classifier import Prediction
from niyet.server.admission import Access
from niyet.server.app import ModelDescription, create_app
from niyet.server.batching import Batcher
from niyet.server.running import create_server
from support.command import start_niyet


class Echo:
    """Its intent is the text. It fails on `boom`, and waits while `free` is clear."""

    labels, threshold = ("a", "b"), 0.5

    def __init__(self):
        self.batches, self.free = [], threading.Event()
        self.free.set()

    def predict(self, texts, top=3, threshold=None):
        self.batches.append(texts)
        assert self.free.wait(60)
        if failing := [text for text in texts if "boom" in text]:
            raise KeyError(failing[0])
        return [Prediction(t, t, 0.9, (threshold or 0) > 0.9, ((t, 0.9),) * top, ()) for t in texts]


@contextmanager
def in_a_thread(classifier, token=None):
    """A client of it."""
    description = ModelDescription(
        name="bot", family="any", intents=classifier.labels, threshold=classifier.threshold, rows=1
    )
    with (
        closing(Batcher(classifier)) as batcher,
        socket.create_server(("127.0.0.1", 0)) as listener,
        client_of(f"http://127.0.0.1:{listener.getsockname()[1]}") as client,
    ):
        server = create_server(create_app(batcher, description, Access(token)))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield client
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def in_a_process(folder, *flags, **variables):
    """The process, once it listens, and its URL."""
    with start_niyet("serve", folder, "--port", 0, *flags, **variables) as process:
        try:
            said = ""
            while not (found := re.search(r"^serving .* on (http://\S+);", said, re.MULTILINE)):
                line = process.stderr.readline()
                assert line, said
                said += line
            yield process, found[1]
        finally:
            process.kill()


def client_of(url):
    # It speaks no TLS, and loading the certificates takes a while.
    return httpx.Client(base_url=url, timeout=60, trust_env=False, verify=False)


@contextmanager
def raw_request(client, start):
    """A socket on which the start of a request was sent."""
    with socket.create_connection((client.base_url.host, client.base_url.port), 60) as connection:
        connection.sendall(start)
        yield connection
