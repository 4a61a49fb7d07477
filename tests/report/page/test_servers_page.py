"""The page of `niyet serve`. It is tested here so that it shares the others' browser."""

import re
from pathlib import Path
from typing import get_args

import pytest

import niyet
from niyet.inference.classifier import Prediction
from niyet.inference.refusals import Reason
from support.browser import cells, classify
from support.server import Echo, in_a_thread

pytestmark = pytest.mark.slow
REASONS = [reason for group in get_args(Reason) for reason in get_args(group)]


class Scripted(Echo):
    """It falls back for the reason that a text names, and takes the last word for a city."""

    def predict(self, texts, top=3, threshold=None):
        [echoed] = super().predict(texts, top, threshold)
        text, reason = echoed.text, echoed.text if echoed.text in REASONS else None
        city = niyet.Entity(text.rfind(" ") + 1, len(text), "<i>city", "IZM", "to")
        return [Prediction(text, text, 0.9, bool(reason), echoed.top, (city,), reason)]


@pytest.fixture
def page(browser, screen):
    """A script's error, or a request that leaves loopback, fails the test."""
    opened, trouble = browser.new_page(locale="en-US", viewport=screen), []
    opened.on("pageerror", trouble.append)
    opened.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or trouble.append(r.url))
    yield opened
    assert opened.evaluate("document.documentElement.scrollWidth") == screen["width"]
    opened.close()
    assert trouble == []


def test_a_typed_message_gets_the_models_own_answer_in_both_languages(page):
    model = niyet.load_model(Path(__file__).parents[2] / "stored/exports-v1/frozen")
    text = "kartımı iptal et"
    expected = model.predict(text, top=5)
    with in_a_thread(model) as client:
        page.goto(str(client.base_url))
        classify(page, text)
        assert cells(page, "intents") == [[name, f"{p:.3f}"] for name, p in expected.top]
        assert page.inner_text("h1") == "bot" and page.is_hidden("#token")
        assert "No entities were found." in page.inner_text("#answer")
        page.click("#lang")
        assert cells(page, "intents")[0][1] == f"{expected.confidence:.3f}".replace(".", ",")
        assert "Model yanıt vermiyor (unknown_characters)" in classify(page, "🙂").inner_text()


def test_entities_each_reason_and_each_error_are_shown_as_text(page):
    with in_a_thread(Scripted()) as client:
        page.goto(str(client.base_url))
        text = f"👋 <img src=x>{'x' * 80} İzmir"
        assert f"The intent is {text}, with a confidence of 0.900." in (
            classify(page, text).inner_text()
        )
        assert cells(page, "entities") == [["<i>city, role: to", "İzmir", "IZM"]]
        assert page.locator("img, i").count() == 0
        assert page.evaluate("document.body.scrollWidth <= innerWidth")
        for reason in REASONS:
            classify(page, reason)
            assert re.search(rf"\({reason}\)\. \w", page.inner_text("#verdict"))
        assert page.evaluate("Object.keys(WORDS.en)") == page.evaluate("Object.keys(WORDS.tr)")
        page.fill("#message", "boom")
        page.press("#message", "Enter")
        page.get_by_text("error 500: the model failed").wait_for()
        assert page.is_hidden("#answer")
    page.press("#message", "Enter")
    page.get_by_text("The server doesn't answer.").wait_for()


def test_the_page_asks_for_the_token_and_keeps_it_out_of_the_address(page):
    with in_a_thread(Echo(), "s3cret") as client:
        page.goto(str(client.base_url))
        page.get_by_text("This server needs its token").wait_for()
        assert "bot" not in page.inner_text("body")
        for token, said in (("wrong", "is wrong."), ("s3cret ", "2 intents"), ("ş", "is wrong.")):
            page.fill("#token", token)
            page.press("#token", "Enter")
            page.get_by_text(said).wait_for()
        page.fill("#token", "s3cret")
        assert "The intent is merhaba" in classify(page, "merhaba").inner_text()
        assert "s3cret" not in page.url and page.evaluate("localStorage.length") == 0


def test_a_page_from_another_port_cannot_call_the_server(browser):
    model = Echo()
    with in_a_thread(model) as client, in_a_thread(Echo()) as other, browser.new_page() as page:
        page.goto(f"{other.base_url}/health")
        post = """url => fetch(url, {
            method: "POST", mode: "no-cors", body: new Blob(['{"text": "merhaba"}']),
        }).then(() => {}, () => {})"""
        page.evaluate(post, f"{client.base_url}/predict")
        assert model.batches == []
        page.goto(str(client.base_url))
        page.evaluate(post, f"{client.base_url}/predict")
        assert model.batches == [["merhaba"]]
