"""A link is the view."""

import pytest

from support.browser import go, names, sort_by

pytestmark = pytest.mark.slow


def test_every_choice_survives_a_link_a_reload_and_back(show):
    page = show("#data=banka", locale="tr-TR")
    page.select_option("#metric", "accuracy")
    page.select_option("#cost", "size_bytes")
    page.click("#picker summary")
    for model in ("büyük", "hızlı", "etiketçi"):
        page.get_by_label(model, exact=True).check()
    page.keyboard.press("Escape")
    page.fill("#filter", "SIMUL")
    sort_by(page, "ranking", "Gecikme")
    sort_by(page, "ranking", "Gecikme")

    def check(page):
        page.wait_for_selector("#ranking")
        assert names(page) == ["etiketçi", "hızlı"]
        assert page.text_content("#ranking [aria-sort=descending]") == "Gecikme"
        chosen = [page.input_value(f"#{name}") for name in ("metric", "cost", "filter")]
        assert chosen == ["accuracy", "size_bytes", "SIMUL"]
        assert page.inner_text("#picker summary") == "3 seçili"

    check(page)
    check(show("#" + page.url.partition("#")[2], locale="en-US"))
    page.reload()
    check(page)
    page.locator("#ranking").get_by_role("link", name="hızlı").click()
    page.fill("#intent-filter", "kapatma_7")
    page.reload()
    assert page.input_value("#intent-filter") == "kapatma_7"
    assert page.locator("#intents tbody tr").count() == 1
    page.get_by_role("link", name="← banka").click()
    check(page)
    page.go_back()
    page.wait_for_selector("#intents")
    page.go_back()
    check(page)
    page.go_forward()
    page.wait_for_selector("#intents")
    page.click("#lang")
    page.go_back()
    page.wait_for_selector("#ranking")
    assert page.text_content("#ranking [aria-sort]") == "Latency"  # Back kept the new language
    page.get_by_role("link", name="Summary").click()
    page.wait_for_selector("#mean-tr")
    assert names(page, "mean-tr") == ["hızlı", "etiketçi"]
    page.click("#unfilter")
    assert len(names(page, "mean-tr")) == 5


def test_an_unknown_name_in_a_link_is_named(show):
    page = show()
    assert page.locator(".notice").count() == 0
    for address, said, title in (
        ("data=gone&model=hızlı", "a dataset that isn't on this page: gone.", "Datasets"),
        ("data=banka&model=gone", "a model that isn't on this page: gone.", "banka"),
        ("data=abd&model=büyük", "büyük has no result on abd.", "abd"),
        ("metric=constructor", "a score that isn't on this page: constructor.", "Datasets"),
        ("data=abd&sort.ranking=-gone", "a column that isn't on this page: -gone.", "abd"),
        ("data=banka&pick=hızlı&pick=<b>", "a model that isn't on this page: <b>.", "banka"),
    ):
        go(page, address)
        assert page.get_by_role("alert").inner_text().endswith(said)
        assert page.inner_text("h1").startswith(title)
    assert names(page) == ["hızlı"]
    go(page, "model=yabancı")
    assert (page.inner_text("h1"), page.locator(".notice").count()) == ("yabancı", 0)
