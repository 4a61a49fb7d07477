import re
from itertools import combinations, product
from pathlib import Path

import pytest
from sklearn.metrics import precision_recall_fscore_support

import niyet
from niyet.report.page.building import to_html
from niyet.results.groups import Credit
from niyet.results.loading import ResultSource, gather
from niyet.results.store import Store
from niyet.scoring.leaderboard import build_leaderboard
from support.browser import cells, go, names, wait_for_charts
from support.results import Simulated, first_choices

pytestmark = pytest.mark.slow
MARKUP = [
    "<img src=x onerror=f()>",
    "</script><!--<script>",
    "<a href='x'>a</a><br>&lt;",
    "__proto__",
    "%{y} {{7*7}} {cost} $x$",
]


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """The page, and one model's predictions."""
    folder = tmp_path_factory.mktemp("results")
    bank, chat = Simulated("bank", 2600, 419, folder), Simulated("chat", folder=folder)
    for data in (chat, bank):
        data.add("büyük", 0.9, latency=20)
        data.add("small", 0.9, like="büyük", latency=2)
        data.add("on-gpu", 0.5, latency=0.5, hardware="GPU")
        data.add("vendor", 0.6, hardware=None)
        data.add("linear", 0.4, train_size=2)
        predictions = data.add("linear", 0.75, latency=1, typed=[("plain", 0.6)], out_of_scope=20)
    return niyet.render(niyet.leaderboard(folder), "html"), predictions


def test_like_costs_count_as_the_same_and_an_unknown_one_is_named(visit):
    data = Simulated()
    data.add("better", 0.903, latency=2.04)
    data.add("worse", 0.9, like="better", latency=1.96)
    data.add("vendor", 0.9, like="better", hardware=None)
    said = visit(niyet.render(niyet.leaderboard(), "html"), "#data=d", False).inner_text(".verdict")
    assert said.endswith("CPU), which cost about the same. No latency is known for vendor.")
    old = niyet.leaderboard(Path(__file__).parents[2] / "stored" / "results-v1")
    page = visit(niyet.render(old, "html"), "#data=spans", False)
    page.select_option("#cost", "peak_memory_bytes")
    assert "cheapest" not in page.inner_text(".verdict")


def test_the_cost_charts_names_cover_no_point_and_no_other_name(visit, screen):
    data = Simulated()
    models = {"first": (0.9, 27), "second": (0.88, 34), "third": (0.87, 20), "cheap": (0.4, 0.3)}
    for model, (skill, latency) in models.items():
        data.add(model, skill, like="first", latency=latency)
    page = visit(niyet.render(niyet.leaderboard(), "html"), "#data=d", viewport=screen)
    wait_for_charts(page)
    chart = page.get_by_role("img", name="Quality against cost")
    named = set(chart.locator(".textpoint").all_text_contents())
    # A phone has no room for the one that is off the frontier.
    assert named >= set(models) - ({"second"} if screen["width"] < 640 else set())
    boxes = "all => all.map((one) => one.getBoundingClientRect().toJSON())"
    labels, points = (chart.locator(kind).evaluate_all(boxes) for kind in (".textpoint", ".point"))
    for a, b in [*combinations(labels, 2), *product(labels, points)]:
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
        assert min(across, down) < 2  # a line's box is a little taller than its letters


def test_span_f1_ranks_the_models_that_have_it_in_every_view(visit):
    for data in (Simulated("slots"), Simulated("plain")):
        skills = (0.9, 0.4) if data.name == "slots" else (None, None)
        data.add("intents-only", 0.95, typed=[("plain", 0.6)])
        data.add("intents-only", 0.5, train_size=2)
        data.add("tagger", 0.6, span_skill=skills[0])
        data.add("weak", 0.8, span_skill=skills[1])
    html = niyet.render(niyet.leaderboard(), "html")
    page = visit(html, "#data=slots")
    page.select_option("#metric", "span_f1")
    assert [row[:2] for row in cells(page, "ranking")] == [
        ["1", "tagger◆"],
        ["2", "weak"],
        ["", "intents-only"],
    ]
    assert page.inner_text(".verdict").endswith("for lack of Span F1: intents-only.")
    go(page, "data=plain&metric=span_f1")
    assert page.inner_text(".verdict") == "No model has Span F1 here, so none is ranked."
    go(page, "metric=span_f1&lang=tr")
    assert names(page, "on-slots") == ["tagger", "weak"]
    go(page, "data=slots&model=intents-only&metric=span_f1")
    page.wait_for_selector("#intents")


def test_sorting_filtering_and_the_choice_of_metric_and_cost(visit, sample):
    page = visit(sample[0], "#data=bank", charts=False)
    assert names(page)[2:] == ["linear", "vendor", "on-gpu"]
    assert "cheapest of them by latency is small (2.0\xa0ms)" in page.inner_text(".verdict")
    latency = page.locator("#ranking").get_by_role("button", name=re.compile(r"^Latency\W*$"))
    latency.click()
    assert names(page) == ["on-gpu", "linear", "small", "büyük", "vendor"]
    latency.click()
    assert names(page) == ["büyük", "small", "linear", "on-gpu", "vendor"]
    page.select_option("#cost", "fit_seconds")
    assert "by training time is büyük" in page.inner_text(".verdict")
    page.select_option("#metric", "macro_recall")
    assert page.inner_text("#ranking th.chosen") == "Macro recall"
    page.check("#best")
    assert names(page) == ["büyük", "small"]
    page.fill("#filter", "BUYUK")
    assert names(page) == names(page, "fallback") == ["büyük"]
    page.fill("#filter", "no such model")
    assert page.inner_text("#ranking tbody").strip() == "Nothing matches."


def test_drilling_down_shows_each_intents_true_scores_and_back_returns(visit, sample):
    html, predictions = sample
    page = visit(html)
    page.locator("#mean-tr tr", has_text="linear").get_by_role("link").first.click()
    page.wait_for_selector("#intents")
    gold, answers, _ = first_choices(predictions)
    precision, recall, f1, rows = precision_recall_fscore_support(gold, answers, zero_division=0)
    shown = {line[0]: list(map(float, line[1:5])) for line in cells(page, "intents")}
    assert len(shown) == 419
    for i, intent in enumerate(sorted(set(gold))):
        expected = [100 * f1[i], 100 * precision[i], 100 * recall[i], rows[i]]
        assert shown[intent] == pytest.approx(expected, abs=0.051)
    count, intent, answer, _ = cells(page, "pairs")[0]
    assert int(count) == ((gold == intent) & (answers == answer)).sum()
    wait_for_charts(page)
    assert page.locator(".js-plotly-plot").count() == 2
    first = cells(page, "confusions")[0]
    assert (first[0], first[3]) == (intent, count)
    page.fill("#intent-filter", "intent_418")
    assert [line[0] for line in cells(page, "intents")] == ["banking_intent_418"]
    assert all("banking_intent_418" in line for line in cells(page, "pairs"))
    page.go_back()
    page.wait_for_selector("#mean-tr")


def test_the_overview_says_why_a_model_has_no_mean(visit):
    for name, precision in (("one", "bf16"), ("two", "fp32")):
        data = Simulated(name)
        data.add("mixed", 0.9, identity=precision, params={"epochs": 3, "precision": precision})
        data.add("edited", 0.8, identity=name)
        data.add("vendor", 0.7, identity=name, hardware=None)
    page = visit(niyet.render(niyet.leaderboard(), "html"))
    assert sorted(page.get_by_text("No mean").all_inner_texts()) == [
        "No mean for edited over one, two: its runs differ in their code or files.",
        "No mean for mixed over one, two: its runs differ in precision.",
    ]


def test_it_works_from_the_keyboard(visit, sample):
    page = visit(sample[0], "#data=chat", charts=False)

    def tab_to(text):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.locator(":focus").inner_text() == text:
                return page.keyboard.press("Enter")
        raise AssertionError(f"Tab never reaches {text}")

    tab_to("Dark")
    assert page.get_attribute("html", "data-theme") == "dark"
    assert page.locator(":focus").inner_text() == "Light"
    tab_to("Model")
    assert names(page) == ["büyük", "linear", "on-gpu", "small", "vendor"]
    tab_to("vendor")
    page.get_by_text("made elsewhere").wait_for()
    assert page.locator("h1:focus").inner_text() == "vendor"


def test_the_browser_chooses_the_language_and_the_theme(visit, sample):
    page = visit(sample[0], locale="tr-TR", color_scheme="dark")
    assert page.get_attribute("html", "data-theme") == "dark"
    assert re.search(r"\d,\d", page.inner_text("#mean-tr"))
    page.click("#lang")
    assert page.inner_text("h1") == "Your datasets"


def test_names_that_look_like_markup_stay_text(visit):
    hostile = MARKUP[0]
    data = Simulated(hostile, intents=MARKUP)
    Simulated(MARKUP[1]).add(hostile, 0.5)
    data.add(hostile, 0.5, train_size=2)
    for place, name in enumerate(MARKUP):
        data.add(name, 0.8, latency=10**place, hardware=hostile, params={name: name})
    sources = [ResultSource(Store(Path("results")), Credit("submitted", hostile, hostile))]
    page = visit(
        to_html(build_leaderboard(*gather(sources), metric="accuracy"), {hostile: MARKUP * 120})
    )

    def check(table):
        assert sorted(page.locator(table).first.locator("tbody th").evaluate_all(titles)) == sorted(
            MARKUP
        )
        wait_for_charts(page)
        assert page.locator("#app img, #app script, #app br, svg a").count() == 0

    titles = "cells => cells.map((one) => (one.querySelector('.model') ?? one).textContent)"
    check(".summary table")
    page.locator("nav").get_by_role("link", name=hostile).click()
    page.wait_for_selector("#ranking")
    check("#ranking")
    assert set(MARKUP) <= set(page.locator(".ytick").all_text_contents())
    page.locator("#ranking a", has_text=hostile).click()
    page.wait_for_selector("#intents")
    check("#intents")
    assert page.inner_text("h1") == hostile
    assert {line[0] for line in cells(page, "mistakes")} <= set(MARKUP)


def test_odd_boards_and_addresses_still_draw(visit):
    Simulated("perfect").add("m", 1)
    Simulated("only-small").add("m", 0.5, train_size=2)
    html = niyet.render(niyet.leaderboard(), "html")
    page = visit(html, "#data=nowhere&metric=constructor&lang=xx&model=%")
    assert names(page, "on-perfect") == ["m"]
    for address, text in (
        ("data=only-small", "More data"),
        ("data=perfect&model=m", "Reliability"),
    ):
        go(page, address)
        page.get_by_role("heading", name=text).wait_for()
        wait_for_charts(page)
    assert "is the only model" in visit(html, java_script_enabled=False).inner_text("main")


def test_the_page_shows_trials_and_names_a_control(visit):
    Path("en.yaml").write_text("part_of: bnkd-mini\nlanguage: en")
    Path("tuned.yaml").write_text("family: support.toy_models:Prior\nsearch: {smoothing: [1, 2]}")
    report = niyet.run(data="en.yaml", models=["tuned.yaml", "support.toy_models:Prior"])
    page = visit(niyet.render(report.leaderboard, "html"), charts=False)
    assert "English control" in page.inner_text(".facts")
    head, *rows = (
        row.locator("th, td").all_inner_texts() for row in page.locator("#ranking tr").all()
    )
    column = next(place for place, label in enumerate(head) if "trials" in label.lower())
    assert sorted(row[column] for row in rows) == ["1", "2"]


@pytest.mark.parametrize(
    ("locale", "words"), [("en-US", "pairs (72 in all)"), ("tr-TR", "toplam 72 çift")]
)
def test_contrast_consistency_shows_without_any_perturbation(visit, locale, words):
    niyet.run(data="bnkd-mini", models="tfidf-svm", retype="contrast", folds=2, progress=False)
    board = niyet.leaderboard("results")
    page = visit(niyet.render(board, "html"), charts=False, locale=locale)
    card = page.locator("section.card", has_text=words).inner_text().replace(",", ".")
    assert f"{100 * board.results[0].contrast.consistency:.1f}" in card
