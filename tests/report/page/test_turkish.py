"""The page in Turkish, where every name can be read whole."""

import json
import re
from importlib.resources import files

import pytest

from support.browser import go, wait_for_charts
from support.sparse_board import LONG_MODEL

pytestmark = pytest.mark.slow
VIEWS = ("", "view=thesis", "data=abd", "data=banka&model=büyük", "data=banka")
# Commands and configs are left out, and so is the button that offers English.
PROSE = """() => {
    const texts = [], walker = document.createTreeWalker(app, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const { data, parentElement } = walker.currentNode;
        if (!parentElement.closest("pre, code, [translate], #lang")) texts.push(data);
    }
    const labels = [...app.querySelectorAll("[aria-label], [title]")];
    return [...texts, ...labels.map((one) => one.ariaLabel ?? one.title)].join(" ");
}"""
CLIPPED = """() => [...app.querySelectorAll("th, td, th > div, h1, h2, .card, .tag")]
    .filter((one) => one.clientWidth && one.scrollWidth > one.clientWidth + 1)
    .map((one) => one.textContent)"""


def words_of(text):
    return set(re.findall(r"[^\W\d_]{2,}", text.lower()))


def phrases(language):
    found = json.loads(files("niyet.report.page").joinpath(f"words/{language}.json").read_bytes())
    return words_of(re.sub(r"{\w+}", "", " ".join(found.values())))


def test_no_english_is_left_numbers_are_turkish_and_no_name_is_cut(show, screen):
    english = phrases("en") - phrases("tr")
    assert {"cores", "nothing", "frozen", "shared", "thesis"} <= english
    page = show(charts=True, locale="tr-TR")
    ticks = []
    for view in VIEWS:
        go(page, f"{view}&theme=dark")
        wait_for_charts(page)
        prose = page.evaluate(PROSE)
        assert words_of(prose) & english == set(), view
        assert not re.search(r"\d\.\d\d?\b|\dk\b|\d%|…", prose), view
        assert page.evaluate(CLIPPED) == [], view
        assert page.evaluate("document.documentElement.scrollWidth") == screen["width"]
        ticks += page.locator(".xtick, .ytick").all_text_contents()
    assert {"0,5", "0,2"} & set(ticks)
    assert LONG_MODEL in ticks
    assert LONG_MODEL in page.locator(".legendtext").all_text_contents()
    assert "Xeon, 2 çekirdekten 1 tanesi" in prose and "A100, 2 iş paylaşıyor" in prose


def test_nothing_is_cut_in_english_either(show):
    page = show()
    for view in VIEWS:
        go(page, view)
        assert page.evaluate(CLIPPED) == [], view
