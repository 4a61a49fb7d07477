"""Nothing is lost at the edge of a sheet or of a screen."""

import pytest

from support.browser import cells, go

pytestmark = pytest.mark.slow
A4 = 703  # pixels, within the page's margins
# Runs after the page's own listener, so it sees what goes on paper.
ON_PAPER = """addEventListener("beforeprint", () => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const box = (one) => one.getBoundingClientRect();
    window.printed = {
        mistakes: all("#mistakes tbody tr").length,
        charts: all(".chart").map((chart) => Boolean(chart.querySelector(".main-svg"))),
        right: Math.max(...all("table, .main-svg").map((one) => box(one).right)) - box(app).left,
        hidden: all(".scroll, pre").filter((box) => box.scrollHeight > box.clientHeight + 1).length,
        theme: document.documentElement.dataset.theme,
    };
})"""


def test_a_print_has_every_mistake_and_its_tables_and_charts_fit_a4(show, sparse):
    page = show("#data=banka&model=hızlı&theme=dark", charts=True)
    page.evaluate(ON_PAPER)
    wrong = sum(
        row["set"] == "test" and row["gold"] != row["labels"][0]
        for row in sparse.mistaken.to_pylist()
    )
    for view, mistakes in (("data=banka&model=hızlı", wrong), ("data=banka", 0)):
        go(page, f"{view}&theme=dark")
        assert page.pdf(format="A4", page_ranges="1").startswith(b"%PDF")
        printed = page.evaluate("printed")
        assert (printed["mistakes"], printed["hidden"], printed["theme"]) == (mistakes, 0, "light")
        assert printed["charts"] and all(printed["charts"]) and printed["right"] <= A4
        assert page.get_attribute("html", "data-theme") == "dark"
        assert len(cells(page, "mistakes")) == min(mistakes, 100) < wrong
    go(page, "")


def test_names_wrap_a_sorted_column_is_in_sight_and_copied_resets(show, screen):
    allowed = ["clipboard-read", "clipboard-write"]
    page = show("#data=banka&sort.ranking=-cost.peak_memory_bytes", permissions=allowed)
    box = page.locator("#ranking [aria-sort]").bounding_box()
    assert box["x"] > 0 and box["x"] + box["width"] <= screen["width"]
    go(page, "data=banka&model=hızlı")
    mistaken_for = page.locator("#intents tbody td:last-child").first.bounding_box()
    assert mistaken_for["x"] + mistaken_for["width"] <= screen["width"]
    page.get_by_role("button", name="Copy").first.click()
    page.get_by_role("button", name="Copied").wait_for()
    page.get_by_role("button", name="Copied").wait_for(state="detached")
