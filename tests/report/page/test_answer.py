"""The first screen answers, and nothing on it misleads."""

import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import niyet
from niyet.results.groups import Credit
from niyet.results.loading import ResultSource, gather
from niyet.results.store import Store
from niyet.scoring.leaderboard import build_leaderboard
from support.browser import column, go, names, sort_by
from support.command import niyet_here
from support.results import Simulated, first_choices
from support.sparse_board import LONG_MODEL

pytestmark = pytest.mark.slow


def points(fraction, sign=""):
    return f"{100 * fraction:{sign}.1f}".replace("-", "\N{MINUS SIGN}")


def result(sparse, dataset, model):
    return next(row for row in sparse.board.by_dataset()[dataset] if row.model == model)


def test_the_first_screen_says_who_is_best_whether_surely_who_is_cheap_and_at_what_cost(
    show, sparse, screen
):
    page = show()
    assert page.inner_text("h1") == "Datasets"
    assert page.inner_text(".facts").startswith("Mean of banka and sohbet")
    best, cheap = (" ".join(t.split()) for t in page.locator(".cards .card").all_inner_texts())
    top, second, _ = sparse.board.mean_tables()[0]
    gap = second.behind["weighted_f1"]
    low, high = map(points, gap.corrected)
    assert f"büyük {points(top.scores['weighted_f1'])}" in best
    assert f"{points(gap.value)} points ahead of hızlı (95% interval, corrected for" in best
    assert f"comparing 3 models: {low} to {high})" in best
    said = page.locator(".verdict").first.inner_text()
    assert said.startswith("büyük is the best of 3 models") and LONG_MODEL in said
    assert "The lead is real. Latency 30.0 ms Training 3.3 s Size 90 MB" in best
    assert re.match(
        r"The cheap choice.* hızlı .*Latency 1.0 ms Training 1.7 min Size 3.0 MB", cheap
    )
    assert best.endswith("büyük extracts no entities.")
    drop = points(second.drops["plain"]["weighted_f1"])
    assert cheap.endswith(
        f"no entities and loses {drop} points under a perturbation (“No diacritics”)."
    )
    answer = page.locator(".answer").bounding_box()
    assert answer["y"] + answer["height"] <= screen["height"]


def test_other_kinds_follow_by_name_and_a_score_opens_itself(show, sparse):
    page = show()
    assert page.locator(".kind h2").all_inner_texts() == [
        "Model-written data",
        "English controls",
    ]
    assert page.locator("nav a").all_inner_texts()[1:-1] == ["banka", "sohbet", "scld-synth", "abd"]
    assert names(page, "mean-tr") == ["büyük", "hızlı", "etiketçi", LONG_MODEL, "yavaş"]
    assert column(page, "mean-tr", "Mean Weighted F1")[3:] == ["no mean"] * 2
    # Only the datasets' own scores are links: neither the mean nor the name has a view.
    scores = page.locator("#mean-tr tbody tr").nth(1).get_by_role("link")
    assert scores.count() == 2
    for place, dataset in enumerate(("banka", "sohbet")):
        clicked = scores.nth(place).text_content()
        scores.nth(place).click()
        assert page.text_content(".tiles strong") == clicked
        assert clicked.startswith(points(result(sparse, dataset, "hızlı").scores["weighted_f1"]))
        assert page.inner_text("nav [aria-current]") == dataset
        page.go_back()


def test_a_mean_that_lacks_a_datasets_winner_is_not_the_answer(show):
    small, large = Simulated("small", 300), Simulated("large", 900)
    for data in (small, large):
        data.add("everywhere", 0.7, latency=9)
        data.add("weak", 0.5, hardware="other")
    large.add("newcomer", 0.95, latency=30, hardware="GPU")
    page = show(html=niyet.render(niyet.leaderboard(), "html"))
    verdicts = page.locator(".several p").all_inner_texts()
    assert [verdict.split()[0] for verdict in verdicts] == ["newcomer", "everywhere"]
    go(page, "data=large")
    assert page.locator(".cards h2").all_inner_texts() == ["newcomer", "everywhere"]
    assert "cheaper by size" in page.inner_text(".cards")  # no time is on the same hardware


def test_a_self_reported_winner_is_marked_in_the_summary(show):
    for name in ("one", "two"):
        Simulated(name).add("vendor", 0.9, hardware=None, identity=name)
    source = ResultSource(Store(Path("results")), Credit("self-reported", "Ayşe", "not stated"))
    page = show(html=niyet.render(build_leaderboard(*gather([source])), "html"))
    assert column(page, "mean-tr", "Model")[0].startswith("vendor self-reported")
    go(page, "data=two")
    assert page.inner_text(".cards h2") == "vendor self-reported"


def test_the_thesis_has_a_view_of_a_published_board_alone(show):
    page = show()
    page.get_by_role("link", name="The thesis").click()
    page.wait_for_selector("#thesis")
    assert page.locator("#thesis tbody .pinned").all_text_contents() == [
        "diyet stand-in",
        "albi stand-in",
        "damıtık stand-in",
        "berturk",
    ]
    page.locator("main").get_by_role("link", name="scld-synth").click()
    page.wait_for_selector("#ranking")
    assert sorted(names(page)) == ["albi", "berturk", "damıtık", "diyet"]
    Simulated("scld-synth", model_written=True).add("mine", 0.8)
    private = niyet.render(niyet.leaderboard(), "html")
    assert "Reported by the thesis, on private data (F1)" not in private  # nor without scripts
    assert "thesis" not in show(html=private).text_content("#app")


def test_other_hardware_earns_no_mark_and_no_place_at_the_top(show):
    page = show("#data=banka")
    assert [name for name in column(page, "ranking", "Model") if "◆" in name] == [
        "büyük◆",
        "hızlı◆",
    ]
    assert "Pareto-optimal, of those measured on H2" in page.inner_text("main")
    sort_by(page, "ranking", "Latency")
    assert names(page) == ["hızlı", "etiketçi", "büyük", "yavaş", LONG_MODEL]
    assert column(page, "ranking", "Hardware") == ["H2", "H2", "H2", "H1", "H1"]


def test_coverage_stands_beside_the_precision_and_out_of_scope_scores(show, sparse):
    page = show("#data=banka&model=hızlı")
    fallback = result(sparse, "banka", "hızlı").fallback
    _, _, inside = first_choices(sparse.mistaken)
    _, _, outside = first_choices(sparse.mistaken, "oos")
    is_inside = np.r_[np.ones(len(inside)), np.zeros(len(outside))]
    auroc = points(roc_auc_score(is_inside, np.r_[inside, outside]))
    recall = points(fallback.out_of_scope_caught)
    tiles = page.text_content(".tiles")
    assert f"{points(fallback.answered)}%at a precision of " in tiles
    assert f"precision of {points(fallback.precision)}%" in tiles
    assert re.search(rf"AUROC{auroc}±[\d.]+recall at the threshold: {recall}%", tiles)
    go(page, "data=banka")
    assert column(page, "fallback", "Out-of-scope AUROC")[1].startswith(auroc)
    assert column(page, "fallback", "Out-of-scope recall")[1] == recall
    assert column(page, "fallback", "Precision")[1].startswith(f"{points(fallback.precision)}±")


def test_a_tie_that_compare_would_break_says_why(show):
    data = Simulated()
    for model, latency in {"top": 9, "close": 1, "a": 5, "b": 5, "c": 5}.items():
        skill = 0.9 if model == "top" else 0.892
        data.add(model, skill, like="top", latency=latency, typed=[("slips", 0.5)])
    board = niyet.leaderboard()
    [pair] = niyet.compare("results", "top", "close")
    assert pair.p_value < 0.05 and {row.rank for row in board.results} == {1}
    answer = show(html=niyet.render(board, "html")).inner_text(".answer")
    assert re.search(r"compare, which tests one pair, puts top ahead of .*close\. They tie", answer)
    assert "The lead could be luck." in answer
    assert re.search(r"cheapest by latency\s+close.*close loses \S+ points", answer, re.DOTALL)


def test_a_baseline_gives_each_gain_with_the_interval_of_compare(show):
    for data in (Simulated("one"), Simulated("two")):
        for model, skill in (("new", 0.9), ("today", 0.7), ("worse", 0.5)):
            data.add(model, skill)
    assert niyet_here("leaderboard", "--baseline", "today", "--output", "p.html").returncode == 0
    page = show(html=Path("p.html").read_text(encoding="utf-8"))
    assert "Gain over today, the baseline: +" in page.inner_text(".cards")
    assert column(page, "mean-tr", "Gain over today")[1] == "baseline"

    def gain(model):
        found = next(d for d in niyet.compare("results", model, "today") if d.dataset == "one")
        low, high = (points(end, "+") for end in found.interval)
        return points(found.difference, "+"), f"{low} to {high}"

    go(page, "data=one")
    expected = ["".join(gain("new")), "baseline", "".join(gain("worse"))]
    assert column(page, "ranking", "Gain over today") == expected
    go(page, "data=one&model=new")
    assert "Gain over today{}95% interval: {}".format(*gain("new")) in page.text_content(".tiles")
