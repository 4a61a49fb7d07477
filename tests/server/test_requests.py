"""Good and bad requests, who may send them, and overload."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from niyet.server import admission, batching, running
from support.command import wait_until
from support.server import Echo, in_a_thread, raw_request

TOKEN, HELLO = "12345", {"text": "merhaba"}
POSTS = ("/predict", "/model/parse")
POST = b"POST /predict HTTP/1.1\r\nHost: localhost\r\n"
PARSE = POST.replace(b"/predict", b"/model/parse")


@pytest.fixture(scope="module")
def client():
    with in_a_thread(Echo()) as client:
        yield client


@pytest.fixture(scope="module")
def locked():
    with in_a_thread(Echo(), TOKEN) as client:
        yield client


def test_a_batch_keeps_its_order_and_options(client):
    texts = [f"{number} {'x' * number}" for number in range(256)]
    asked = {"texts": texts, "top": 2, "threshold": 1}
    found = client.post("/predict", json=asked).json()["predictions"]
    assert [(p["intent"], len(p["top"]), p["fallback"]) for p in found] == [
        (text, 2, True) for text in texts
    ]
    assert client.post("/predict", json={"texts": []}).json() == {"predictions": []}
    assert client.post("/predict", json={"text": ""}).json()["text"] == ""


@pytest.mark.parametrize("path", POSTS)
@pytest.mark.parametrize(
    ("body", "status"),
    [
        pytest.param(b"", 400, id="empty"),
        pytest.param(b'{"text": "a"', 400, id="cut"),
        pytest.param('{"text": "şifre"}'.encode("cp1254"), 400, id="cp1254"),
        pytest.param(rb'{"text": "\ud800"}', 400, id="surrogate"),
        pytest.param(b'{"text": "a", "threshold": NaN}', 400, id="nan"),
        pytest.param(b'{"text": ' + b"[" * 200_000, 400, id="deep"),
        pytest.param(b'{"text": ' + b"9" * 500_000 + b"}", 400, id="long number"),
        pytest.param(b'["a"]', 422, id="list"),
        pytest.param(b"{}", 422, id="no text"),
        pytest.param(b'{"text": 5}', 422, id="number"),
        pytest.param(json.dumps({"text": "a" * 10_001}).encode(), 422, id="long text"),
        pytest.param(b" " * (admission.MAX_BYTES + 1), 413, id="large"),
    ],
)
def test_a_bad_body_gets_its_reason(client, path, body, status):
    response = client.post(path, content=body)
    assert response.status_code == status
    assert 10 < len(response.json()["detail"]) < 120
    assert client.post(path, json=HELLO).status_code == 200


@pytest.mark.parametrize(
    ("body", "place"),
    [
        ('{"text": "a", "texts": []}', "give either"),
        ('{"text": "a", "top": 0}', "top: "),
        ('{"text": "a", "top": true}', "top: "),
        ('{"text": "a", "threshold": 1e999}', "threshold: "),
        ('{"text": "a", "treshold": 1}', "treshold: "),
        ('{"texts": ["a", null]}', "texts.1: "),
        pytest.param(json.dumps({"texts": ["a"] * 257}), "texts: ", id="many"),
    ],
)
def test_a_bad_field_is_named(client, body, place):
    response = client.post("/predict", content=body)
    assert (response.status_code, response.json()["detail"][: len(place)]) == (422, place)


_TEXT = st.text(st.characters(exclude_categories=()) | st.sampled_from('/{}"@:a1.'), max_size=12)
_VALUE = st.recursive(st.none() | st.floats() | st.integers() | _TEXT, st.lists, max_leaves=3)


@given(st.dictionaries(st.sampled_from(["text", "texts", "top", "threshold", "token"]), _VALUE))
def test_no_json_fails_the_server(client, content):
    for path in POSTS:
        assert client.post(path, content=json.dumps(content)).status_code in (200, 400, 422)


def test_the_longest_text_fits_however_it_is_written(client):
    body = b"\xef\xbb\xbf" + json.dumps({"text": "😀" * 10_000}).encode()
    assert client.post("/predict", content=body).json()["text"] == "😀" * 10_000


def test_a_payload_nested_to_any_depth_keeps_its_intent(client):
    for depth in (50, 120, 198, 300, 4000):
        text = '/a{"slot": ' + "[" * depth + "1e999" + "]" * depth + "}"
        assert client.post("/model/parse", json={"text": text}).json()["intent"]["name"] == "a"


def test_a_large_body_is_refused_before_it_ends(client):
    size = admission.MAX_BYTES + 1
    chunked = b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s" % (size, b" " * size)
    for rest in (b"Content-Length: 9000000000\r\n\r\n", chunked):
        with raw_request(client, POST + rest) as connection:
            assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_stalled_request_is_ended(client, monkeypatch):
    monkeypatch.setattr(admission, "MAX_SECONDS", 0.05)
    monkeypatch.setattr(running, "IDLE_SECONDS", 0.3)
    with raw_request(client, POST + b"Content-Length: 9\r\n\r\n{") as connection:
        assert connection.recv(12) == b"HTTP/1.1 408"
    with raw_request(client, POST) as connection:
        assert connection.recv(12) == b""


def test_unfinished_bodies_have_a_limit_together(client, monkeypatch):
    monkeypatch.setattr(admission, "MAX_BYTES_OF_ALL", 100)
    with raw_request(client, POST + b"Content-Length: 99\r\n\r\n" + b" " * 95):
        wait_until(lambda: streamed(client, "/predict", HELLO) == 503)
        assert client.post("/predict", json=HELLO).status_code == 200, "it comes whole"
    wait_until(lambda: streamed(client, "/predict", HELLO) == 200)


def streamed(client, path, body, **options):
    """The status for a body whose length isn't said beforehand."""
    return client.post(path, content=iter([json.dumps(body).encode()]), **options).status_code


@pytest.mark.parametrize("start", [POST, PARSE])
def test_without_the_token_a_large_body_is_refused_before_it_is_sent(locked, start):
    with raw_request(locked, start + b"Content-Length: %d\r\n\r\n" % admission.MAX_BYTES) as sent:
        assert sent.recv(12) == b"HTTP/1.1 401"
    assert streamed(locked, "/model/parse", {"text": " " * admission.MAX_BYTES_BEFORE_TOKEN}) == 401


def test_unfinished_bodies_without_the_token_crowd_out_none_with_it(locked, monkeypatch):
    monkeypatch.setattr(admission, "MAX_BYTES_OF_ALL", 100)
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    with raw_request(locked, PARSE + b"Content-Length: 99\r\n\r\n" + b" " * 95):
        wait_until(lambda: streamed(locked, "/model/parse", HELLO) == 503)
        assert [streamed(locked, path, HELLO, headers=bearer) for path in POSTS] == [200, 200]
        assert locked.post("/model/parse", json=HELLO | {"token": TOKEN}).status_code == 200


def test_rasas_longest_request_fits_with_its_token_inside(locked):
    body = json.dumps({"token": TOKEN, "text": "😀" * 10_000, "message_id": "a" * 200})
    assert locked.post("/model/parse", content=body).status_code == 200


@pytest.mark.parametrize("path", POSTS)
def test_the_limit_on_a_text_holds_after_normalisation(client, path):
    assert client.post(path, json={"text": "ﷺ" * 555}).status_code == 200
    refused = client.post(path, json={"text": "ﷺ" * 556})
    assert (refused.status_code, "10,000 characters" in refused.text) == (422, True)


def test_an_answer_is_sent_without_delay(monkeypatch):
    made, options = running._Connection.connection_made, []

    def spy(self, transport):
        made(self, transport)
        own = transport.get_extra_info("socket")
        options.append(own.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY))

    monkeypatch.setattr(running._Connection, "connection_made", spy)
    with in_a_thread(Echo()) as client:
        client.get("/health")
    assert options and all(options)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Content-Type": "application/json; charset=utf-8", "Host": "LocalHost:5005"}, 200),
        ({"Content-Type": "application/x-www-form-urlencoded", "Host": "[::1]:80"}, 200),
        ({"Content-Type": "text/plain"}, 415),
        ({"Content-Type": "multipart/form-data"}, 415),
        ({"Origin": "https://page.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost:5005", "Host": "localhost:5005"}, 200),
        ({"Origin": "http://localhost:8000", "Host": "localhost:5005"}, 403),
        ({"Origin": "http://page.test:5005", "Host": "page.test:5005"}, 403),
        ({"Host": "page.test:5005"}, 403),
        ({"Host": "127.0.0.1.page.test"}, 403),
        ({"Host": "localhost:1@page.test"}, 403),
    ],
)
def test_without_a_token_programs_are_served_and_other_sites_pages_are_not(client, headers, status):
    for path in POSTS:
        assert client.post(path, content=json.dumps(HELLO), headers=headers).status_code == status
    assert (client.get("/model", headers=headers).status_code == 403) == (status == 403)


def test_all_but_health_and_the_page_needs_the_token(locked):
    right = {"Authorization": f"bearer {TOKEN}", "Host": "nlu.test"}
    routes = [("GET", "/model"), ("GET", "/openapi.json"), *(("POST", path) for path in POSTS)]
    for method, path in routes:
        assert locked.request(method, path, json=HELLO, headers=right).status_code == 200
        for wrong in ("", "Bearer", f"Bearer {TOKEN}6", f"Basic {TOKEN}", "Bearer ş"):
            headers = {"Authorization": wrong.encode()}
            assert locked.request(method, path, json=HELLO, headers=headers).status_code == 401
    assert locked.get("/health").json() == {"status": "ok"}
    assert locked.head("/health").status_code == 200
    for path in ("/", "/page.js"):
        page = locked.get(path)
        assert page.status_code == 200 and TOKEN not in page.text
        assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
        assert locked.post(path, json=HELLO).status_code == 405


def test_only_rasas_route_takes_the_token_in_the_body_or_query(locked):
    for path, status in zip(POSTS, (401, 200), strict=True):
        for token in (TOKEN, int(TOKEN)):
            assert locked.post(path, json=HELLO | {"token": token}).status_code == status
        assert locked.post(path, json=HELLO, params={"token": TOKEN}).status_code == status
    for wrong in (None, "", "1234", [TOKEN], True):
        assert locked.post("/model/parse", json={"text": "/a", "token": wrong}).status_code == 401


def test_openapi_is_whole_and_fastapis_own_pages_are_off(client, locked):
    document = locked.get("/openapi.json", headers={"Authorization": f"Bearer {TOKEN}"}).json()
    assert set(document["paths"]) == {*POSTS, "/health", "/model"}
    predict = document["paths"]["/predict"]["post"]
    assert "texts" in predict["requestBody"]["content"]["application/json"]["schema"]["properties"]
    assert predict["security"][0].keys() == document["components"]["securitySchemes"].keys()
    assert "security" not in client.get("/openapi.json").text
    assert {client.get(page).status_code for page in ("/docs", "/redoc")} == {404}


def test_overload_gets_503_while_health_and_payloads_are_answered(monkeypatch):
    monkeypatch.setattr(batching, "MAX_WAITING_TEXTS", 2)
    monkeypatch.setattr(batching, "MAX_WAIT_SECONDS", 0.1)
    model = Echo()
    with in_a_thread(model) as client, ThreadPoolExecutor() as pool:
        model.free.clear()
        first = pool.submit(client.post, "/predict", json=HELLO)
        wait_until(lambda: model.batches)
        refused = [client.post("/predict", json={"texts": ["a"] * n}) for n in (1, 2)]
        others = [client.get("/health"), client.post("/model/parse", json={"text": "/restart"})]
        model.free.set()
        assert [(r.status_code, r.headers["Retry-After"]) for r in refused] == [(503, "1")] * 2
        assert [r.status_code for r in (*others, first.result())] == [200] * 3
        assert client.post("/predict", json={"texts": ["a", "b"]}).status_code == 200
        assert client.post("/predict", json={"texts": ["a"] * 3}).status_code == 503
        assert model.batches == [["merhaba"], ["a", "b"]]
