"""What a model reports of itself: its replies' costs, the numbers it logs, and a shared machine."""

import json
from pathlib import Path
from statistics import fmean, median

import pytest

import niyet
from niyet.interface import Reply, checked_replies
from niyet.results.store import Store
from support.endpoint import ENDPOINT, Endpoint, answer_to
from support.results import Simulated
from support.utterances import EXAMPLES, LABELS

pytestmark = pytest.mark.usefixtures("bank")
LENGTHS = [len(example.text) for example in EXAMPLES]


def run(**options):
    Endpoint.asked.clear()
    return niyet.run(data="bank.jsonl", models=ENDPOINT, device="cpu", progress=False, **options)


def share(answer):
    return fmean(answer_to(example.text) == answer for example in EXAMPLES)


def test_the_costs_are_the_replies_own_and_no_text_is_sent_twice():
    [result] = run().leaderboard.results
    assert sum(Endpoint.asked.values()) == len(EXAMPLES)
    assert result.costs["latency_ms"] == 10 * median(LENGTHS)
    assert vars(result.usage) == pytest.approx(
        {
            "input_tokens": fmean(LENGTHS),
            "output_tokens": 3,
            "price_per_1000": fmean(LENGTHS) / 1000,
            "answered_none": share("none"),
            "invalid_answers": share("invalid"),
            "shortlist_recall": fmean(one.intent == min(LABELS) for one in EXAMPLES),
        }
    )


def test_none_and_invalid_answers_are_wrong_and_none_is_never_answered():
    board = run(retype="upper").leaderboard
    right = fmean(e.intent == min(LABELS) and answer_to(e.text) == "intent" for e in EXAMPLES)
    assert share("none") and share("invalid")
    assert board.results[0].scores["accuracy"] == pytest.approx(right)
    assert board.results[0].typed["upper"]["accuracy"] == pytest.approx(right)
    [predictions] = board.out_of_fold.values()
    assert predictions.intents == sorted(LABELS)
    assert predictions.operating_point(0).answered == pytest.approx(1 - share("none"))


@pytest.mark.parametrize("reply", [None, Reply(price=-1), Reply(answer="maybe")])
def test_a_wrong_reply_is_refused(reply, monkeypatch):
    monkeypatch.setattr(Endpoint, "replies", lambda self, texts: [reply])
    with pytest.raises(niyet.NiyetError, match="repl"):
        checked_replies(Endpoint(), ["merhaba"])


def test_logged_numbers_are_stored_and_a_submission_keeps_only_the_loss():
    report = run()
    history = Store(report.out).job(report.jobs[0].key).record.history
    assert (history["loss"], len(history)) == ([2, 0.5, None], 2)
    niyet.submit("results", model="Endpoint", author="a", pretraining="nothing")
    [group] = niyet.leaderboard("leaderboard").groups
    assert group.models["Endpoint"].jobs[0].history == {"loss": [2, 0.5, None]}
    assert niyet.leaderboard("leaderboard").results[0].usage == report.leaderboard.results[0].usage


def test_a_shared_cost_is_marked_unless_a_job_measured_it_alone():
    data = Simulated(rows=60)
    data.add("alone", 0.9)
    data.add("shared", 0.9, like="alone", latency=0.5)
    for entry in data.store.entries():
        for key in entry.jobs[0][entry.model == "alone" :]:
            job = data.store.job(key)
            if entry.model == "alone":
                job.record.costs.latency_ms = 99
            data.store.save_job(type(job)(job.record.shared(), job.predictions))
    board = niyet.leaderboard("results")
    alone, shared = sorted(board.results, key=lambda result: result.model)
    assert (alone.costs["latency_ms"], alone.shared_costs) == (1, [])
    assert "latency_ms" in shared.shared_costs and "size_bytes" not in shared.shared_costs
    text = niyet.render(board)
    assert text.count("0.50 ms*") == 2 and "shared the machine" in text and "405 MB*" not in text
    assert "fit_seconds; latency_ms" in niyet.render(board, "csv")


def test_format_3_opens_whole():
    stored = Path(__file__).parents[1] / "stored"
    expected = json.loads((stored / "results-v3.json").read_text())
    board = niyet.leaderboard(stored / "results-v3")
    for old, new in zip(expected, json.loads(niyet.render(board, "json"))["results"], strict=True):
        assert {name: new[name] for name in old} == old
    assert board.groups[0].models["Endpoint"].jobs[0].history["loss"] == [2, 0.5, None]
