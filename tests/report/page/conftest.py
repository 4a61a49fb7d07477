import re
from pathlib import Path

import pytest

from support.browser import CHROMIUM, chromium, wait_for_charts
from support.sparse_board import sparse_page

SCREENS = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 390, "height": 844}}


@pytest.fixture(scope="package")
def browser():
    if not CHROMIUM:
        pytest.skip("needs chromium on PATH, or NIYET_CHROMIUM")
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser):
    """Opens a page. Any console error, and any request but for the file, fails the test."""
    pages, trouble = [], []

    def opened(html, address="", charts=True, **settings):
        """Without `charts`, plotly.js is left out, since it costs more than all the rest."""
        path = Path(f"page-{len(pages)}.html")
        if not charts:
            html = html.partition('<script type="text/plain" id="plotly">')[0]
        path.write_text(html, encoding="utf-8")
        file = path.resolve().as_uri()
        page = browser.new_page(offline=True, **({"locale": "en-US"} | settings))
        page.set_default_timeout(90_000)  # plotly.js is slow to start on a busy machine
        page.on("pageerror", trouble.append)
        page.on("console", lambda m: m.type in ("error", "warning") and trouble.append(m.text))
        page.on("request", lambda r: r.url.startswith((file, "blob:")) or trouble.append(r.url))
        if not charts:
            page.add_init_script("IntersectionObserver.prototype.observe = () => {}")
        page.goto(file + address)
        pages.append((page, charts))
        return page

    yield opened
    for page, charts in pages:
        if charts:
            wait_for_charts(page)
        assert not re.search(r"undefined|NaN|\bnull\b(?<!: null)|\[object", page.inner_text("body"))
        page.close()
    assert trouble == []


@pytest.fixture(params=SCREENS)
def screen(request):
    return SCREENS[request.param]


@pytest.fixture(scope="package")
def sparse(tmp_path_factory):
    return sparse_page(tmp_path_factory.mktemp("sparse"))


@pytest.fixture
def show(visit, sparse, screen):
    """Opens the sparse board, or another page, at each width."""

    def shown(address="", html=None, charts=False, **settings):
        return visit(html or sparse.html, address, charts, viewport=screen, **settings)

    return shown
