"""`niyet serve` with saved models."""

import json
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest

import niyet
from support.command import niyet_here, wait_until, write
from support.server import client_of, in_a_process, in_a_thread, raw_request
from support.utterances import LABELS, TEXTS

TOKEN = "gizli-anahtar"
_FRAGILE = """
import pathlib, time, threadpoolctl
class Fragile:
    def fit(self, examples, context): pass
    def predict_proba(self, texts):
        if "boom" in texts[0]:
            raise KeyError(texts[0])
        if texts[0] == "bekle":
            pathlib.Path("busy").touch()
            time.sleep(0.5)
        if texts[0] == "blas":
            pools = threadpoolctl.ThreadpoolController().select(internal_api="openblas").info()
            pathlib.Path("blas").write_text(str(max([1, *(p["num_threads"] for p in pools)])))
        return [[1, 0, 0]] * len(texts)
    def save(self, folder): pass
    @classmethod
    def load(cls, folder): return cls()
"""


@pytest.fixture(autouse=True)
def environment_restored():
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture
def fragile(bank):
    write("fragile.py", _FRAGILE)
    niyet.train("fragile:Fragile", bank, "saved", threshold=0.25)
    return Path("saved").absolute()


def test_many_clients_get_what_predict_prints(bank):
    niyet.train("tfidf-svm", bank, "svm", threshold=0.6)
    texts = [*TEXTS[::2], "asdfghjkl", "", "hava nasıl"]
    printed = niyet_here("predict", "svm", "--format", "json", *texts).stdout
    expected = [json.loads(line) for line in printed.splitlines()]
    assert {one["fallback"] for one in expected} == {True, False}
    with in_a_thread(niyet.load_model("svm")) as client, ThreadPoolExecutor(8) as pool:
        found = pool.map(lambda text: client.post("/predict", json={"text": text}).json(), texts)
        batch = client.post("/predict", json={"texts": texts}).json()["predictions"]
        assert _rounded(list(found)) == _rounded(batch) == _rounded(expected)


def _rounded(content):
    return json.loads(json.dumps(content), parse_float=lambda number: round(float(number), 4))


def test_it_logs_no_text_or_token_and_finishes_its_requests_on_sigterm(fragile):
    with (
        in_a_process(fragile, "--trust-code", NIYET_TOKEN=f"{TOKEN}\n") as (process, url),
        client_of(url) as client,
        ThreadPoolExecutor() as pool,
    ):
        assert url.startswith("http://127.0.0.1:")
        assert client.get("/model").status_code == 401
        client.headers["Authorization"] = f"Bearer {TOKEN}"
        described = {"name": "Fragile", "family": "fragile:Fragile", "intents": LABELS}
        assert client.get("/model").json() == described | {"threshold": 0.25, "rows": len(TEXTS)}
        for text, status in [("gizli", 200), ("gizli boom", 500), (["gizli"], 422)]:
            response = client.post("/model/parse", json={"text": text}, params={"token": TOKEN})
            assert response.status_code == status
        # uvicorn raises when a body goes wrong after it was answered, and quotes that body.
        start = b"POST /gizli HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
        with raw_request(client, start) as connection:
            assert connection.recv(12) == b"HTTP/1.1 401"
            connection.sendall(b"gizli\r\n")
            while connection.recv(1000):
                pass
        last = pool.submit(client.post, "/predict", json={"text": "bekle"})
        wait_until(Path("busy").exists)
        process.terminate()
        assert last.result().status_code == 200
        log = process.stderr.read()
        assert process.wait() == 0
    assert log.startswith("warning: the model failed: KeyError, in fragile.py line 7")
    assert "gizli" not in log and "Traceback" not in log


def test_it_keeps_blas_to_one_thread_and_ends_quietly_on_ctrl_c(fragile):
    server = in_a_process(fragile, "--trust-code", OMP_NUM_THREADS="2")
    with server as (process, url), client_of(url) as client:
        assert client.post("/predict", json={"text": "blas"}).status_code == 200
        assert Path("blas").read_text() == "1"
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("", 130)


def test_a_port_in_use_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        done = niyet_here("serve", "absent", "--port", port)
    assert done.stderr == f"error: port {port} is in use; pass another --port\n"
    assert done.returncode == 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--host", "0.0.0.0"], "needs a token; set NIYET_TOKEN"),
        (["--host", "::"], "needs a token; set NIYET_TOKEN"),
        (["--host", "0.0.0.0", "--token", ""], "the token should be"),
        (["--token", "şifre"], "the token should be"),
        (["--host", "0.0.0.0", "--token", TOKEN], "holds no trained model"),
        ([], "holds no trained model"),
    ],
)
def test_it_listens_beyond_loopback_only_with_a_token(flags, message, monkeypatch):
    monkeypatch.setenv("NIYET_TOKEN", "")
    monkeypatch.setattr(socket, "create_server", listen := mock.MagicMock())
    listen.return_value.__exit__.return_value = False
    done = niyet_here("serve", "absent", *flags)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr
    assert listen.called == ("model" in message)
