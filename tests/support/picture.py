"""Retakes the README's picture: the first screen of the published board's page."""

import tempfile
from pathlib import Path

import niyet
from support.browser import chromium
from support.pages import ROOT

WIDTH, MARGIN = 1280, 12


def main():
    html = niyet.render(niyet.leaderboard(ROOT / "leaderboard"), "html")
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        file = Path(folder, "page.html")
        file.write_text(html, encoding="utf-8")
        page = browser.new_page(viewport={"width": WIDTH, "height": 800}, offline=True)
        page.goto(f"{file.as_uri()}#lang=en&theme=light")
        first = page.locator(".summary").first.bounding_box()
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": first["y"] + first["height"] + MARGIN}
        page.screenshot(path=ROOT / "docs" / "leaderboard.png", clip=clip, full_page=True)


if __name__ == "__main__":
    main()
