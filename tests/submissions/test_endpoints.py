"""No rerun follows an entry to an address or a variable, and no key is published."""

import json
from pathlib import Path

import pytest

import niyet
from niyet.report.recipe import recipe_of
from support.chat_server import PRICE, ChatServer
from support.command import niyet_here, write
from support.submissions import edit_entry, refusal, snapshot

ADDRESS = "http://127.0.0.1:9/v1"
NAMING = [
    ("llm", {"model": "m"}, "sends its texts to an endpoint"),
    ("niyet.models.families.llm.model:Llm", {"base_url": "127.0.0.1:9"}, "names an address"),
    ("own:Model", {"client": {"servers": [ADDRESS]}}, "'servers' names an address"),
    ("own:Model", {"key_env": "MY_KEY"}, "names an environment variable"),
]


@pytest.fixture(autouse=True)
def nothing_runs(monkeypatch):
    monkeypatch.setattr("niyet.api.reproducing.run", lambda **_: pytest.fail("it was run"))


def portable():
    [loaded] = niyet.leaderboard("leaderboard").groups[0].models.values()
    command = recipe_of(loaded).command
    return command and json.loads(command.split("'")[1])


@pytest.mark.parametrize(("family", "params", "reason"), NAMING)
def test_neither_verify_nor_reproduce_runs_it(submitted, family, params, reason):
    fields = {"family": family, "params": params}
    assert reason in refusal("reproduce", json.dumps(portable() | fields))
    edit_entry(submitted, **fields)
    [verdict] = niyet.verify(rerun=True).verdicts
    assert (verdict.status, verdict.problems) == ("submitted", [])
    assert reason in verdict.notes[0]
    assert portable() is None


@pytest.mark.parametrize("setting", [f"url: {ADDRESS}", "locale: '${MY_KEY}'"])
def test_nor_a_rasa_config_that_names_one(submitted, setting):
    write("config.yml", f"pipeline:\n- name: DucklingEntityExtractor\n  {setting}\n")
    fields = {"family": "rasa", "params": {"config": "./config.yml"}}
    assert "isn't rerun" in refusal("reproduce", json.dumps(portable() | fields))


def test_an_llms_submission_has_its_price_and_neither_its_address_nor_its_key(bank, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-private")
    command = ("submit", "results", "--model", "llm", "--author", "A")
    with ChatServer() as server:
        model = server.model(price=PRICE, api_key_env="MY_KEY")
        niyet.run(data=bank, models=model, progress=False)
        sent = len(server.requests)
        assert "names your endpoint" in refusal(*command, "--include", model)
        assert niyet_here(*command).returncode == 0
        assert niyet.verify(data=bank, rerun=True).ok
    assert len(server.requests) == sent
    published = b"".join(snapshot(Path("leaderboard")).values())
    assert not [word for word in (b"sk-private", b"MY_KEY", b"127.0.0.1") if word in published]
    [result] = niyet.leaderboard("leaderboard").results
    assert result.pretraining == "not stated"
    assert result.usage.price_per_1000 == pytest.approx(1000 * server.billed / result.n, rel=0.1)


@pytest.mark.parametrize("address", ["http://me:sk-1@127.0.0.1/v1", f"{ADDRESS}?api-key=sk-1"])
def test_an_address_that_holds_a_key_is_not_submitted(results, address):
    edit_entry(results, params={"server": address})
    said = refusal("submit", "results", "--model", "tfidf-svm", "--author", "A")
    assert "holds a secret" in said and "sk-1" not in said
