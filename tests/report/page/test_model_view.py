"""A model's mistakes, and the commands that its view offers."""

import shlex
import shutil
from pathlib import Path

import pytest

import niyet
from support.browser import cells, go, sort_by
from support.command import niyet_here
from support.sparse_board import INTENTS, TEXTS

pytestmark = pytest.mark.slow


def run(command):
    program, *arguments = shlex.split(command)
    assert program == "niyet"
    return niyet_here(*arguments)


def test_any_intents_mistakes_can_be_read_and_a_cut_list_says_so(show, sparse):
    wrong = [
        (TEXTS[int(row["row_id"])], row["gold"], row["labels"][0], row["probabilities"][0])
        for row in sparse.mistaken.to_pylist()
        if row["set"] == "test" and row["gold"] != row["labels"][0]
    ]
    wrong.sort(key=lambda mistake: -mistake[3])
    page = show("#data=banka&model=hızlı")

    def listed():
        return [tuple(line[:3]) for line in cells(page, "mistakes")]

    def involving(*intents):
        return [mistake[:3] for mistake in wrong if {*mistake[1:3]} & {*intents}]

    card = page.locator(".card", has=page.locator("#mistakes"))
    assert listed() == involving(*INTENTS)[:100]
    assert f"The first 100 of {len(wrong)}." in card.inner_text()
    card.get_by_role("button", name="Show all").click()
    assert listed() == involving(*INTENTS)
    assert "The first" not in card.inner_text()
    page.fill("#intent-filter", "KAPATMA_1")
    assert listed() == involving(INTENTS[1], INTENTS[10], INTENTS[11])[:100]
    page.locator("#intents button.name", has_text=INTENTS[1]).filter(
        has_not_text=INTENTS[10]
    ).filter(has_not_text=INTENTS[11]).click()
    assert listed() == involving(INTENTS[1])
    sort_by(page, "mistakes", "Confidence")
    assert float(cells(page, "mistakes")[0][3]) == pytest.approx(
        100 * min(mistake[3] for mistake in wrong if INTENTS[1] in mistake), abs=0.051
    )
    go(page, "data=sohbet&model=hızlı")
    assert "This page has no texts of this dataset" in page.inner_text("main")


def test_without_texts_the_pages_own_commands_get_them(show, monkeypatch):
    monkeypatch.setattr("webbrowser.open", bool)
    board = niyet.run(data="bnkd-mini", models="support.toy_models:Prior").leaderboard
    page = show("#model=Prior", niyet.render(board, "html"))
    with_texts, workbook, *_ = page.locator("pre").all_inner_texts()
    assert run(workbook).returncode == 0 and Path("errors.xlsx").exists()
    assert run(with_texts).returncode == 0
    page = show("#model=Prior", Path("leaderboard.html").read_text(encoding="utf-8"))
    expected = [mistake.text for mistake in niyet.mistakes("results", "Prior").mistakes]
    assert [line[0] for line in cells(page, "mistakes")] == expected[:100]


def test_a_published_entrys_copied_command_reruns_it_alone(visit):
    niyet.run(data="bnkd-mini", models="tfidf-svm", progress=False)
    niyet.submit("results", "tfidf-svm", author="A")
    board = niyet.leaderboard("leaderboard")
    for folder in ("results", "leaderboard"):  # whoever reads the page has only the package
        shutil.rmtree(folder)
    allowed = ["clipboard-read", "clipboard-write"]
    page = visit(niyet.render(board, "html"), "#model=tfidf-svm", False, permissions=allowed)
    page.locator("#recipe").get_by_role("button", name="Copy").first.click()
    page.get_by_role("button", name="Copied").wait_for()
    done = run(page.evaluate("navigator.clipboard.readText()"))
    assert done.returncode == 0, done
    [line] = (line for line in done.stdout.splitlines() if line.startswith("Weighted F1"))
    published, rerun = map(float, line.split()[2:4])
    assert published == round(100 * board.results[0].scores["weighted_f1"], 1)
    assert rerun == pytest.approx(published, abs=1)
