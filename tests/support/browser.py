"""Chromium, for the leaderboard's page and the server's."""

import os
import shutil
from contextlib import contextmanager

CHROMIUM = os.environ.get("NIYET_CHROMIUM") or next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET)


def wait_for_charts(page):
    """Scrolls to each, since a chart is drawn when it nears the screen, and then back."""
    top = page.evaluate("scrollY")
    undrawn = page.locator(".chart:not(.js-plotly-plot)")
    while left := undrawn.count():
        undrawn.evaluate_all("charts => charts[0]?.scrollIntoView()")
        undrawn.nth(left - 1).wait_for(state="detached")
    page.evaluate("top => scrollTo(0, top)", top)


def go(page, address):
    """To another view, as a link would, without loading the page again."""
    page.evaluate(
        """address => new Promise((done) => {
            addEventListener("hashchange", () => done(), { once: true });
            const before = location.hash;
            location.hash = address;
            if (location.hash === before) done();
        })""",
        address,
    )


def names(page, table="ranking"):
    return page.locator(f"#{table} tbody .model").all_inner_texts()


def cells(page, table):
    lines = "rows => rows.map((row) => [...row.cells].map((cell) => cell.textContent))"
    return page.locator(f"#{table} tbody tr").evaluate_all(lines)


def column(page, table, header):
    place = page.locator(f"#{table} thead th").all_text_contents().index(header)
    return [line[place] for line in cells(page, table)]


def sort_by(page, table, header):
    page.locator(f"#{table} thead").get_by_text(header, exact=True).click()


def classify(page, message):
    """Types a message into the server's page, and gives the answer."""
    page.fill("#message", message)
    page.press("#message", "Enter")
    page.locator("#answer:visible", has=page.get_by_text(message, exact=True)).wait_for()
    return page.locator("#answer")
