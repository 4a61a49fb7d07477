"""The page as a file. The tests in page/ drive it."""

import json
import re
from importlib.resources import files
from pathlib import Path

import niyet
from niyet.models.registry import BUILTINS
from niyet.report.page import builtin
from support.command import NOISY, niyet_here
from support.results import Simulated
from support.utterances import labelled_texts, write_jsonl


def content_of(page):
    return json.loads(re.search(r'id="content">(.*?)</script>', page)[1])


def test_the_page_holds_no_utterance_unless_asked_to():
    data = write_jsonl(Path("d.jsonl"), labelled_texts({"alpha": 30, "beta": 30}))
    niyet.run(data=data, models=NOISY)
    texts = {mistake.text for mistake in niyet.mistakes("results", "Noisy").mistakes}
    assert texts
    assert not re.search(r"(alpha|beta) \d", niyet_here("leaderboard", "--format", "html").stdout)
    data.rename("moved.jsonl")
    niyet_here("leaderboard", "--output", "page.html", "--with-texts", "--data", "moved.jsonl")
    assert set(content_of(Path("page.html").read_text())["datasets"][0]["texts"]) == texts


def test_open_writes_the_page_and_hands_it_to_the_browser(monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    Simulated().add("m", 0.8)
    done = niyet_here("leaderboard", "--open")
    assert opened == [Path("leaderboard.html").resolve().as_uri()]
    assert content_of(Path("leaderboard.html").read_text())["datasets"][0]["n"] == 600
    assert (done.stdout, "no browser was found" in done.stderr) == ("", True)


def test_a_board_built_in_another_repository_does_not_call_that_the_project(monkeypatch):
    monkeypatch.setenv("GITHUB_SERVER_URL", "https://code.test")
    monkeypatch.setenv("GITHUB_REPOSITORY", "a-bank/bot")
    Path("README.md").touch()
    assert not any(builtin.project().values())


def test_both_languages_have_every_phrase_with_the_same_blanks():
    folder = files("niyet.report.page")
    Simulated().add("m", 0.8)
    english, turkish = content_of(niyet.render(niyet.leaderboard(), "html"))["words"].values()
    # A built-in model or dataset may go undescribed in Turkish.
    assert turkish.keys() <= english.keys() <= turkish.keys() | builtin.descriptions().keys()
    for key, phrase in turkish.items():
        assert set(re.findall(r"{\w+}", phrase)) == set(re.findall(r"{\w+}", english[key])), key
    assert {f"family.{name}" for name in BUILTINS} <= turkish.keys()
    scripts = "".join(path.read_text() for path in (folder / "scripts").iterdir())
    assert set(re.findall(r'say\("([^"]+)"', scripts)) <= english.keys()
