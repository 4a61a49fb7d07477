"""The published board, as it is and as it will be when every run is in."""

import re
import shlex
from statistics import fmean

import pytest

import niyet
from niyet.report.text import percent
from niyet.report.thesis import REPORTED_F1
from support.browser import cells, column, go, names
from support.command import niyet_here
from support.full_board import SKILLS, SYNTHETIC, THESIS_MODELS, full_board
from support.pages import ROOT

pytestmark = pytest.mark.slow
FIRST = ("massive-tr+official", "massive-tr-10shot", "xsid-tr")
F1, REPOSITORY = "weighted_f1", "https://code.test/niyet"


def built(board):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        patch.setenv("GITHUB_SERVER_URL", "https://code.test")
        patch.setenv("GITHUB_REPOSITORY", "niyet")
        return board, niyet.render(board, "html")


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    return built(full_board(tmp_path_factory.mktemp("full")))


@pytest.fixture(scope="module")
def today():
    return built(niyet.leaderboard(ROOT / "leaderboard"))


@pytest.fixture(params=["today", "full"])
def published(request):
    return request.getfixturevalue(request.param)


def test_the_first_screen_has_every_model_and_each_claim_says_whom_it_covers(
    show, published, screen
):
    board, html = published
    page, results = show(html=html), board.by_dataset()
    assert page.inner_text("h1") == "People-written Turkish"
    models = names(page, "mean-tr")
    assert set(models) == {row.model for name in FIRST for row in results[name]}
    headers = page.locator("#mean-tr thead th")
    assert [text.split()[0] for text in headers.all_text_contents()[1:4]] == list(FIRST)
    assert headers.nth(2).text_content().endswith("10 rows an intent")
    ten = headers.nth(2).bounding_box()
    assert ten["x"] + ten["width"] <= screen["width"]  # beside all the rows, on a phone too
    lines = cells(page, "mean-tr")
    for place, name in enumerate(FIRST):
        rows = {row.model: row for row in results[name]}
        assert [line[place + 1].partition("±")[0] for line in lines] == [
            f"{rows[m].rank}{percent(rows[m].scores[F1])}" if m in rows else "not run"
            for m in models
        ]
        claim, _, absent = (
            page.locator(".several p").nth(place).text_content().partition("No result here")
        )
        assert re.search(rf"[Oo]f {len(rows)} models", claim)
        assert board.verdict(results[name]).best[0] in claim
        assert set(models) - rows.keys() <= set(re.findall(r"[\w-]+", absent))
    answer = page.locator(".answer").first.bounding_box()
    assert answer["y"] + answer["height"] <= screen["height"]


def test_the_full_board_has_no_gap_a_mean_and_two_orders(show, full):
    page = show(html=full[1])
    assert names(page, "mean-tr") == list(SKILLS)
    assert page.locator(".summary .absent, .answer.several .uncovered").count() == 0
    means = {row.model: row for row in full[0].mean_tables()[0]}
    assert [cell.partition("±")[0] for cell in column(page, "mean-tr", "Mean")] == [
        f"{means[model].rank}{percent(means[model].scores[F1])}" for model in SKILLS
    ]
    assert "The mean is of massive-tr+official and xsid-tr." in page.inner_text("main")
    assert "massive-tr (3-fold cross-validation, 2 models)" in page.inner_text("main")
    page.locator("#mean-tr thead").get_by_text("10 rows an intent").click()
    assert names(page, "mean-tr") == sorted(SKILLS, key=lambda model: -SKILLS[model][1])


def test_the_thesiss_table_has_our_scores_their_mean_and_its_own(show, published):
    board, html = published
    page = show("#view=thesis", html)
    scores = {(row.model, row.dataset): row.scores[F1] for row in board.results}
    for model in THESIS_MODELS:
        line = page.locator("#thesis tr", has=page.get_by_text(model, exact=True))
        own = [scores.get((model, name)) for name in SYNTHETIC]
        mean = "no mean" if None in own else percent(fmean(own))
        shown = line.locator("td:not(.reported)").all_text_contents()
        assert [cell.partition("±")[0] for cell in shown] == [
            mean,
            *(percent(score) or "not run" for score in own),
        ]
        assert line.locator(".pinned").text_content() == f"{model} stand-in"
    for place, (family, reported) in enumerate(REPORTED_F1.items()):
        part = page.locator("#thesis tbody").nth(place)
        assert part.locator("th").first.text_content() == family
        assert part.locator(".reported").all_text_contents() == list(map(str, reported))


def test_alberts_row_says_what_it_needs_and_its_command_plans_just_those_runs(show, full):
    page = show("#view=thesis", full[1])
    row = page.locator("#thesis tbody", has_text="ALBERT").text_content()
    assert "needs the Turkish checkpoint loodos/albert-base-turkish-uncased" in row
    [command] = page.locator("pre").all_inner_texts()
    run, submit = (shlex.split(part)[1:] for part in command.split("&&"))
    assert run[run.index("--model") + 1] == "albert"
    # With a model that needs no download in its place.
    plan = niyet_here(*("tfidf-svm" if word == "albert" else word for word in run), "--dry-run")
    assert plan.returncode == 0 and "9 jobs" in plan.stdout + plan.stderr
    assert set(re.findall(r"\w+-synth", plan.stdout)) == set(SYNTHETIC)
    assert submit == ["submit", run[run.index("--out") + 1], "--model", "albert"]


def test_the_families_carry_over_to_another_tab_and_match_the_filter(show, full):
    page = show("#view=thesis", full[1])
    page.locator(".note").get_by_role("link", name="scld-synth").click()
    page.wait_for_selector("#ranking")
    assert set(names(page)) == set(THESIS_MODELS)
    page.locator("nav").get_by_role("link", name="xsid-tr").click()
    page.get_by_role("heading", name="xsid-tr").wait_for()
    assert set(names(page)) == {*THESIS_MODELS, "diet-fast"}
    page.click("#unfilter")
    page.fill("#filter", "distilbert")
    assert names(page) == ["distilmbert"]


def test_a_visitor_learns_what_each_thing_is_and_where_the_project_is(show, full):
    page = show(html=full[1])
    assert page.get_by_role("link", name="The project").get_attribute("href") == REPOSITORY
    assert page.inner_text(".introduction code") == f"pip install git+{REPOSITORY}"
    glossary = " ".join(page.inner_text(".glossary").split())
    assert "xsid-tr xSID 0.7, Turkish: commands to a voice assistant." in glossary
    assert "mbert Multilingual BERT, fine-tuned." in glossary
    assert re.search("have no result here.*: albert, ", page.inner_text("main"))
    go(page, "lang=tr")
    assert "Her hücrede modelin o veri kümesindeki sırası" in page.inner_text(".summary")
    go(page, "data=xsid-tr&lang=tr")
    assert "sesli asistana verilen komutlar" in page.inner_text(".introduction")
    go(page, "data=xsid-tr&model=mbert&lang=tr")
    assert "İnce ayarlı çok dilli BERT." in page.inner_text(".facts")
