"""Whole runs against the stand-in server: examples, keys, prices, the limit and resuming."""

import os
import signal
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import pytest

import niyet
from niyet.data.duplicates import Duplicates
from niyet.errors import FatalError, InputError
from niyet.models.registry import builtin_family
from niyet.models.spec import MODELS_FOLDER, read_model
from support.chat_server import PRICE, ChatServer, first_example
from support.command import niyet_here, start_niyet, wait_until
from support.utterances import EXAMPLES, TEXTS, write_jsonl

pytestmark = pytest.mark.usefixtures("bank")


def run(*models, **options):
    return niyet.run(**{"data": "bank.jsonl", "models": models, "progress": False} | options)


def asked(server):
    return Counter(request.message for request in server.answered)


def test_an_endpoint_that_repeats_its_first_example_scores_as_the_nearest_neighbour(server):
    Path("nearest.yaml").write_text("family: knn\nparams: {examples: 1}\n")
    board = run(server.model(), "nearest.yaml", data="bnkd-mini").leaderboard
    llm, nearest = (result.scores for result in board.results)
    assert 0.2 < llm["accuracy"] == nearest["accuracy"] < 0.9
    assert llm["macro_f1"] == nearest["macro_f1"]
    assert "- bakiye_sorgulama: " in server.requests[0].prompt


@pytest.mark.parametrize("split", ["cv", "official"])
def test_no_test_row_is_an_example_and_no_near_copy_of_one(server, split):
    tested = {TEXTS[0], TEXTS[21], TEXTS[42]}
    rows = [asdict(e) | {"split": "test" if e.text in tested else "train"} for e in EXAMPLES]
    run(server.model(examples=60), data=write_jsonl(Path("parts.jsonl"), rows), split=split)
    group = dict(zip(TEXTS, Duplicates.of(EXAMPLES).groups, strict=True))
    folds = {}  # each prompt shows its fold's whole training part
    for request in server.requests:
        shown = frozenset(text for text, _ in request.examples)
        folds.setdefault(shown, set()).add(group[request.message])
    assert len(folds) == {"cv": 3, "official": 1}[split]
    for shown, test_groups in folds.items():
        assert shown and test_groups.isdisjoint(map(group.get, shown))
        assert len(shown) == sum(group[text] not in test_groups for text in TEXTS)


def test_each_row_is_sent_once_and_results_hold_its_price_but_no_key_or_address(
    server, monkeypatch
):
    monkeypatch.setenv("MY_KEY", "sk-0123456789")
    model = server.model(price=PRICE, api_key_env="MY_KEY", shortlist=2)
    [result] = run(model, seeds=[0, 1]).leaderboard.results
    assert asked(server) == Counter(TEXTS)
    assert result.usage.price_per_1000 == pytest.approx(1000 * server.billed / len(TEXTS))
    intents = {example.text: example.intent for example in EXAMPLES}
    recalled = sum(intents[one.message] in one.offered for one in server.requests)
    assert result.usage.shortlist_recall == pytest.approx(recalled / len(TEXTS))
    stored = b"".join(file.read_bytes() for file in Path("results").rglob("*") if file.is_file())
    assert not any(secret in stored for secret in (b"sk-0123", b"MY_KEY", b"127.0.0.1"))


def test_a_jobs_key_has_the_prompt_but_not_how_it_is_sent_or_paid(server):
    def key(data="bank.jsonl", **params):
        return run(server.model(**params), data=data, dry_run=True).jobs[0].key

    elsewhere = {"base_url": f"{server.url}/2", "api_key_env": "K", "concurrency": 1, "timeout": 9}
    assert key() == key(**elsewhere, price=PRICE, spending_limit=1, retries=0)
    Path("card.yaml").write_text("files: [bank.jsonl]\nintent_descriptions: {bakiye: Balance}\n")
    assert len({key(), key(examples=1), key(model_version="2"), key(data="card.yaml")}) == 4
    assert not server.requests


def test_two_endpoints_of_one_model_never_share_results_unnoticed(server):
    with pytest.raises(InputError, match="give one a model_version"):
        run(server.model("a"), server.model("b", base_url=f"{server.url}/2"))


def test_a_dry_run_estimates_what_is_then_sent(server):
    model = server.model(price=PRICE)
    options = {"seeds": [0, 1], "retype": "plain"}
    [estimate] = run(model, dry_run=True, **options).spending
    assert not server.requests
    run(model, **options)
    assert estimate.requests == len(server.requests)
    assert estimate.price == pytest.approx(server.billed, rel=0.25)
    done = niyet_here("run", "--data", "bank.jsonl", "--model", model, "--out", "new", "--dry-run")
    assert "llm: no requests, since all 60 replies are cached." in done.stdout


def stops_under_the_limit_and_resumes(server, **options):
    limit = 0.002  # all 120 requests cost about 0.003
    models = [
        server.model("a", price=PRICE, spending_limit=limit, concurrency=32),
        server.model("b", price=PRICE, examples=9),
    ]
    stopped = run(*models, **options)
    assert 0.85 * limit < server.billed <= limit
    assert stopped.failed and all("spending_limit of $0.002" in j.error for j in stopped.failed)
    assert run(*models, **options).ok
    assert asked(server) == Counter(TEXTS * 2)


def test_one_limit_holds_across_folds_and_models_and_the_run_resumes(server):
    stops_under_the_limit_and_resumes(server)


@pytest.mark.slow
def test_the_limit_holds_across_worker_processes(server, real_workers):
    stops_under_the_limit_and_resumes(server, workers=3)


@pytest.mark.parametrize(
    "options",
    [{"delay": 3600}, {"usage": None}, {"usage": {"prompt_tokens": 3000, "completion_tokens": 1}}],
    ids=["time-outs", "no usage", "hidden prompt"],
)
def test_the_limit_counts_what_may_have_been_billed_unseen(server, fitted, options):
    def respond(request):
        return first_example(request, **options if request.number or "usage" in options else {})

    server.respond = respond
    model = fitted(price=PRICE, spending_limit=0.001, timeout=0.5 if "delay" in options else 60)
    model.prepare()
    with pytest.raises(FatalError, match="spending_limit"):
        model.predict_proba(TEXTS)
    assert len(server.requests) <= (3 if options.get("usage") else 6)


@pytest.mark.slow
def test_a_killed_run_sends_no_finished_request_again(server):
    server.respond = lambda request: first_example(request, delay=3600 * (request.number >= 30))
    command = ["run", "--data", "bank.jsonl", "--model", server.model(concurrency=4)]
    with start_niyet(*command) as process:
        wait_until(lambda: len(server.requests) == 34)  # each thread has cached its last reply
        os.killpg(process.pid, signal.SIGKILL)
    server.respond = first_example
    assert niyet_here(*command).returncode == 0
    assert (asked(server), len(server.requests)) == (Counter(TEXTS), 64)


def test_a_server_that_is_down_gets_one_line_and_the_other_models_run():
    with ChatServer() as server:
        model = server.model()
    done = niyet_here("run", "--data", "bank.jsonl", "--model", model, "--model", "knn")
    [line] = [line for line in done.stderr.splitlines() if line.startswith("failed")]
    assert line.startswith("failed: llm, 3 jobs: can't connect")
    assert (done.returncode, "knn" in done.stdout) == (1, True)


def test_a_searchs_trials_are_under_the_same_limit(server):
    model = server.model(price=PRICE, spending_limit=0.001)
    model.write_text(model.read_text()[:-1] + ', "search": {"examples": [1, 3]}}')
    assert not run(model).ok
    assert 0 < server.billed <= 0.001


def test_train_refuses_an_llm_and_no_built_in_model_is_one(server):
    with pytest.raises(InputError, match="there is no model to save"):
        niyet.train(server.model(), "bank.jsonl", "bot")
    assert not server.requests
    families = {read_model(path.stem).family for path in MODELS_FOLDER.glob("*.yaml")}
    assert not any(builtin_family(name).remote for name in families)  # so `auto` has none to try
