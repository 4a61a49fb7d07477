"""The docs' commands work, and their links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

import niyet
from niyet.cli.app import app
from support.command import niyet_here, write
from support.reading import workbook

ROOT = Path(__file__).parents[1]
PAGES = [str(p.relative_to(ROOT)) for p in [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")]]


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text_of(page), re.DOTALL)


def commands(page):
    lines = re.findall(r"^(?:\.venv/bin/)?niyet (.*)", "".join(blocks(page, "sh")), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


@pytest.mark.parametrize("page", PAGES)
def test_commands_name_flags_that_exist(page):
    for name, *arguments in commands(page):
        command = get_command(app).commands[name]
        flags = {flag for parameter in command.params for flag in parameter.opts}
        assert {word for word in arguments if word.startswith("--")} <= flags, name


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    ["README.md", "README.tr.md", "docs/your-data.md", "docs/shipping.md", "docs/collocations.md"],
)
def test_a_walk_through_the_page(page, no_hub, monkeypatch):
    monkeypatch.setattr("webbrowser.open", lambda address: True)
    rows = [(row.text, row.intent) for row in niyet.load_dataset("bnkd-mini").rows[:90]]
    table = workbook("tickets.xlsx", {"Sayfa1": [("Soru", "Niyet"), *rows]})
    for name in ("tickets.csv", "talepler.csv"):
        write(name, niyet.convert(table, "csv"))
    assert commands(page)
    for arguments in commands(page):
        done = niyet_here(*arguments)
        assert done.returncode == 0, done.stderr
    for code in blocks(page, "python"):
        exec(code, {})
