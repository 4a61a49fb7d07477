import time

import pytest

from support.firefox import FIREFOX, firefox

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not FIREFOX, reason="needs firefox on PATH, or NIYET_FIREFOX"),
]


def test_the_answer_a_score_its_charts_and_back_work_in_firefox(sparse, tmp_path):
    file = tmp_path / "page.html"
    file.write_text(sparse.html, encoding="utf-8")
    with firefox(tmp_path / "profile") as browser:

        def text_of(selector):
            for _ in range(300):
                if found := browser.evaluate(f"document.querySelector('{selector}')?.textContent"):
                    return found
                time.sleep(0.1)
            raise AssertionError(f"{selector} never appeared")

        browser.call("WebDriver:Navigate", url=f"{file.as_uri()}#lang=tr")
        assert text_of(".verdict").startswith("3 modelin en iyisi büyük;")
        browser.click("#mean-tr tbody tr:nth-child(2) a")
        assert text_of("#mistakes tbody td").endswith(". cümle")
        assert text_of("h1") == "hızlı"
        browser.evaluate("document.querySelector('.chart').scrollIntoView()")
        assert text_of(".chart .legendtext") == "Doğru"
        browser.call("WebDriver:Back")
        assert text_of("#mean-tr .model") == "büyük"
