"""The registry of metrics, and those that only some models have."""

import json
import re

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import niyet
from niyet.results.arrays import SeedPredictions
from niyet.scoring.bootstrap import Bootstrap
from niyet.scoring.metrics import METRICS, Metric, score_run
from niyet.scoring.metrics.intents import IntentScorer, Scorer
from niyet.scoring.metrics.spans import SpanScorer
from support.command import niyet_here
from support.results import Simulated, first_choices


class AurocScorer(Scorer):
    """The chance that a hit is more confident than a miss, which no counts per intent give."""

    def predictions(self, run):
        return None if run.confidence is None else np.stack([run.predicted, run.confidence])

    def score(self, gold, predicted):
        labels, confidence = predicted
        hits, misses = confidence[labels == gold], np.sort(confidence[labels != gold])
        return {"auroc": float(np.searchsorted(misses, hits).mean() / len(misses))}


def json_of(*command):
    done = niyet_here(*command, "--format", "json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_one_line_of_the_registry_makes_a_metric_rank_everywhere(monkeypatch):
    monkeypatch.setitem(METRICS, "auroc", Metric("Confidence AUROC", f"{__name__}:AurocScorer"))
    data = Simulated()
    gold, predicted, confidence = first_choices(data.add("a", 0.7, typed=[("plain", 0.5)]))
    data.add("b", 0.8)
    data.add("no-confidence", 0.9, hardware=None)

    rows = {row["model"]: row for row in json_of("leaderboard", "--metric", "auroc")["results"]}
    a, (low, high) = rows["a"], rows["a"]["interval"]
    assert a["auroc"] == pytest.approx(roc_auc_score(gold == predicted, confidence))
    assert a["auroc"] - 0.06 < low < a["auroc"] < high < a["auroc"] + 0.06
    assert [row["rank"] for row in rows.values()] == [1, 1, None]

    [gap] = json_of("compare", "results", "a", "b", "--metric", "auroc")["differences"]
    assert gap["difference"] == pytest.approx(a["auroc"] - rows["b"]["auroc"])

    board = niyet.leaderboard()
    assert "Confidence AUROC" in niyet.render(board)
    page = json.loads(re.search(r'id="content">(.*?)</script>', niyet.render(board, "html"))[1])
    assert page["metrics"][-1] == "auroc"
    assert {words["score.auroc"] for words in page["words"].values()} == {"Confidence AUROC"}
    assert sorted(page["datasets"][0]["verdicts"]["auroc"]["latency_ms"]["best"]) == ["a", "b"]


def test_the_scorers_give_the_registrys_metrics():
    gold = np.arange(4)
    run = SeedPredictions(0, list("abcd"), gold, gold, np.ones(4), np.ones((2, 4)), {}, None)
    assert list(score_run(run)) == list(METRICS)


def test_a_metric_outside_0_to_1_is_refused():
    bootstrap = Bootstrap(np.arange(4), np.arange(4))
    with pytest.raises(ValueError, match="between 0 and 1"):
        bootstrap.estimate([-0.2], [np.zeros(9)], np.zeros(4), np.ones(4))


def test_the_fast_replicates_are_the_scores_of_the_resampled_rows():
    random = np.random.default_rng(0)
    gold, predicted = random.integers(5, size=60), random.integers(7, size=60)
    spans = np.sort(random.integers(4, size=(2, 60)), axis=0).astype(float)
    bootstrap = Bootstrap(gold, random.integers(40, size=60))
    for scorer, given in ((IntentScorer(), predicted), (SpanScorer(), spans)):
        fast = scorer.replicates(given, bootstrap)
        for name, values in Scorer.replicates(scorer, given, bootstrap).items():
            np.testing.assert_allclose(fast[name], values, atol=1e-5)


@pytest.fixture
def slots():
    data = Simulated("slots")
    data.add("intents-only", 0.95, typed=[("plain", 0.6)])
    data.add("intents-only", 0.5, train_size=2)
    data.add("tagger", 0.6, span_skill=0.9, typed=[("plain", 0.5)])
    data.add("weak", 0.8, span_skill=0.4)


def test_span_f1_ranks_the_models_that_have_it(slots):
    board = niyet.leaderboard(metric="span_f1")
    ranks = [(result.model, result.rank) for result in board.results]
    assert ranks == [("tagger", 1), ("weak", 2), ("intents-only", None)]
    for format in ("table", "markdown", "latex"):
        text = niyet.render(board, format, details=True)
        assert "Not ranked, for lack of Span F1: intents-only." in text
    assert niyet.render(board, "csv").splitlines()[-1].startswith("intents-only,slots,3-fold")
    [gap] = niyet.compare("results", "tagger", "weak", metric="span_f1")
    assert gap.score_a == board.results[0].scores["span_f1"]
    assert 0 < gap.interval[0] < gap.difference < gap.interval[1]


def test_a_dataset_without_entities_is_listed_unranked_and_gives_no_mean(slots):
    plain = Simulated("plain")
    for model in ("tagger", "weak"):
        plain.add(model, 0.7)
    board = niyet.leaderboard(metric="span_f1")
    assert {row.rank for row in [*board.by_dataset()["plain"], *board.means]} == {None}
    assert niyet.render(board).count("No model has Span F1 here, so none is ranked.") == 2
    gaps = niyet.compare("results", "tagger", "weak", metric="span_f1")
    assert [gap.dataset for gap in gaps] == ["slots"]
    with pytest.raises(niyet.InputError, match="both tagger and intents-only have span_f1"):
        niyet.compare("results", "tagger", "intents-only", metric="span_f1")


def test_a_mean_ranks_by_span_f1_where_every_dataset_has_it(slots):
    other = Simulated("other")
    other.add("tagger", 0.7, span_skill=0.8)
    other.add("weak", 0.7)
    board = niyet.leaderboard(metric="span_f1")
    own = [result.scores["span_f1"] for result in board.results if result.model == "tagger"]
    assert [(mean.model, mean.rank) for mean in board.means] == [("tagger", 1), ("weak", None)]
    assert board.means[0].scores["span_f1"] == pytest.approx(np.mean(own))
    assert "tagger is the only model with Span F1." in niyet.render(board)
