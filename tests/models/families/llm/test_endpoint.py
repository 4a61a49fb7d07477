"""An endpoint's faults, and what is and isn't sent to it."""

import json
import traceback
from collections import Counter
from pathlib import Path

import pytest

import niyet
from niyet.errors import FatalError, InputError
from niyet.files import cache_folder
from support.chat_server import Answer, ChatServer, error, first_example, saying
from support.command import niyet_here
from support.utterances import EXAMPLES, LABELS, TEXTS

KEY = "sk-0123456789abcdefghij"


def test_no_row_is_lost_to_passing_faults_and_none_is_asked_again(fitted, server):
    faults = [error(429), error(503), Answer("busy", headers={"retry-after-ms": "1"})]
    tries = Counter()

    def respond(request):
        tries[request.message] += 1
        row = TEXTS.index(request.message)
        if tries[request.message] == 1 and request.number and row < 12:
            return faults[row % 3] if row else first_example(request, delay=3600)
        return saying(request, "Sure! Happy to help.") if row == 20 else first_example(request)

    server.respond = respond
    model = fitted(timeout=2, concurrency=4)
    predicted = [LABELS[column] for column in model.predict_proba(TEXTS).argmax(axis=1)]
    replies = model.replies(TEXTS)
    assert [row for row, reply in enumerate(replies) if reply.answer != "intent"] == [20]
    assert predicted == [example.intent for example in EXAMPLES]  # a tie gives row 20 its own
    assert [tries[text] for text in TEXTS] == [2] * 12 + [1] * 48
    assert replies[0].latency_ms < 2000

    again = fitted()
    again.predict_proba(TEXTS)
    assert (again.replies(TEXTS), len(server.requests)) == (replies, 72)


def test_requests_overlap_up_to_the_limit(fitted, server):
    server.respond = lambda request: first_example(request, delay=0.25 * bool(request.number))
    fitted(concurrency=5).predict_proba(TEXTS[:12] * 2)
    assert (server.most_in_flight, len(server.requests)) == (5, 12)


def test_the_cache_is_private_survives_a_torn_line_and_tells_servers_apart(fitted, server):
    fitted().predict_proba(TEXTS[:3])
    [file] = (cache_folder() / "llm").glob("*.replies")
    assert (file.stat().st_mode & 0o77, file.parent.stat().st_mode & 0o77) == (0, 0)
    file.write_bytes(file.read_bytes()[:-9])
    for _ in range(2):
        fitted().predict_proba(TEXTS[:3])
    assert len(server.requests) == 4
    with ChatServer() as other:
        fitted(base_url=other.url).predict_proba(TEXTS[:3])
    assert len(other.requests) == 3


def test_fields_that_an_endpoint_refuses_are_left_out(fitted, server):
    refusals = {
        "logprobs": error(403, "You are not allowed to request logprobs from this model"),
        "max_tokens": error(400, "Unsupported parameter. Use 'max_completion_tokens' instead."),
        "response_format": error(400, "This response_format type is unavailable"),
    }
    server.respond = lambda request: next(
        (refusals[name] for name in refusals if name in request.body), first_example(request)
    )
    assert fitted().predict_proba(TEXTS[:5]).max(axis=1).tolist() == [1] * 5
    kept = {"model", "messages", "temperature", "max_completion_tokens"}
    assert [one.body.keys() for one in server.requests[3:]] == [kept] * 5
    assert len(fitted.warnings) == 2


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (error(401, f"Incorrect API key provided: {KEY}"), "refused the key"),
        (error(404, "model 'stand-in' not found"), "doesn't know the model 'stand-in'"),
        (error(400, type="exceed_context_size_error"), "the prompt is too long"),
        (error(400, "This model's maximum context length is 64; lower max_tokens"), "too long"),
        (error(429), "still answered 429"),
        (error(504, "The request took too long"), "answered with 504"),
        (error(500, f"{KEY} {TEXTS[0]}"), "answered with 500; its words are in"),
        (Answer("<html>"), "no chat completion"),
        (Answer({"choices": [{"message": {}, "finish_reason": "length"}]}), "raise max_tokens"),
    ],
)
def test_a_fault_costs_one_request_and_gets_one_line(fitted, server, monkeypatch, answer, message):
    monkeypatch.setenv("MY_KEY", KEY)
    server.respond, longest = lambda _: answer, "kart " * 100
    with pytest.raises(FatalError, match=message) as raised:
        fitted(api_key_env="MY_KEY", retries=0).predict_proba([*TEXTS, longest])
    assert [request.message for request in server.requests] == [longest]
    shown = "".join(traceback.format_exception(raised.value))
    assert "\n" not in str(raised.value) and KEY not in shown and TEXTS[0] not in shown
    assert not any(KEY in file.read_text() for file in (cache_folder() / "llm").iterdir())


def test_a_server_that_is_down_is_named_without_its_path(fitted, server):
    server.__exit__()
    with pytest.raises(FatalError, match=r"can't connect to http://127.0.0.1:\d+ \("):
        fitted(base_url=f"{server.url}/{KEY}").predict_proba(TEXTS)


def test_a_filtered_message_is_an_invalid_answer(fitted, server):
    server.respond = lambda _: error(400, code="content_filter")
    model = fitted()
    model.predict_proba(TEXTS[:1])
    assert model.replies(TEXTS[:1])[0].answer == "invalid"


def test_only_what_the_user_named_is_sent_and_only_there(fitted, server, monkeypatch):
    with ChatServer() as other:
        for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"OPENAI_{name}", "unnamed")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: unnamed\nX-Key: unnamed")
        for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy"):
            monkeypatch.setenv(name, other.url)
        monkeypatch.setenv("MY_KEY", f"{KEY}\n")
        fitted().predict_proba(TEXTS[:1])
        moved = {"location": f"{other.url}/chat/completions"}
        server.respond = lambda _: Answer("", 307, headers=moved)
        with pytest.raises(FatalError, match="redirects"):
            fitted(api_key_env="MY_KEY").predict_proba(TEXTS[1:2])
    assert [one.headers.get("authorization") for one in server.requests] == [None, f"Bearer {KEY}"]
    assert "unnamed" not in str([one.headers for one in server.requests])
    assert not other.requests


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"base_url": "http://me:KEY@HOST"}, "no password"),
        ({"base_url": "http://HOST?key=KEY"}, "no password"),
        ({"base_url": "KEY"}, "should be an address"),
        ({"base_url": ""}, "should be an address"),
        ({"api_key_env": "KEY"}, "not a key"),
        ({"api_key_env": "gsk_0123456789abcdefghij"}, "the variable that it names isn't set"),
        ({"api_key_env": "UNSET_VARIABLE"}, "the variable UNSET_VARIABLE isn't set"),
    ],
)
def test_a_misplaced_key_is_refused_and_not_repeated(server, bank, params, message):
    given = json.dumps(params).replace("KEY", KEY).replace("HOST", server.url.split("//")[1])
    with pytest.raises(InputError, match=message) as raised:
        niyet.run(data=bank, models=server.model(**json.loads(given)), progress=False)
    assert "0123456789" not in str(raised.value) and not server.requests


def test_there_is_no_default_address(server, bank, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    Path("llm.yaml").write_text("family: llm\nparams: {model: stand-in}\n")
    done = niyet_here("run", "--data", bank, "--model", "llm.yaml")
    assert (done.returncode, "params.base_url: missing" in done.stderr) == (2, True)
    assert "write a YAML file" in niyet_here("run", "--data", bank, "--model", "llm").stderr
    assert not server.requests
