"""The manual is true: its commands, outputs, configs, code and links.

`make transcripts` writes today's outputs into the pages.
"""

import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest
from ruamel.yaml import YAML
from typer.main import get_command

from niyet.cli.app import app
from niyet.data.card import Card
from niyet.models.spec import read_model
from niyet.runs.suite import SuiteFile
from support.command import niyet_here, write
from support.pages import (
    ROOT,
    alike,
    anchors,
    blocks,
    code_spans,
    cut_like,
    files,
    prose,
    text_of,
    transcript,
)
from support.server import in_a_process

PAGES = sorted(
    str(path.relative_to(ROOT))
    for pattern in ("*.md", "docs/**/*.md", "datasets/README.md")
    for path in ROOT.glob(pattern)
    if "`make reference`. Don't edit" not in path.read_text("utf-8")
)
APP = get_command(app)
parse_yaml = YAML(typ="safe").load


def command_lines(page):
    """The arguments of each `niyet` line in a block."""
    code = "".join(blocks(page, "sh", "console"))
    lines = re.findall(r"^(?:\$ |\.venv/bin/)?niyet (.*)", code, re.MULTILINE)
    return [shlex.split(re.split(" 2?[>|&]", line)[0], comments=True) for line in lines]


def links(page):
    return re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", re.sub("`[^`]*`", "", prose(page)))


def mentions(pattern):
    """Each match in the pages' inline code, with the first page that has it."""
    spans = [(page, span) for page in reversed(PAGES) for span in code_spans(prose(page))]
    found = {match: page for page, span in spans for match in re.findall(pattern, span)}
    assert found, pattern
    return found


def flags_of(*commands):
    return {"--help"} | {flag for one in commands for option in one.params for flag in option.opts}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in links(page):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_guide():
    pages = {str(path.relative_to(ROOT)) for path in ROOT.glob("docs/*.md")}
    assert pages <= {file for file, _ in links("README.md")}


@pytest.mark.parametrize("page", [page for page in PAGES if command_lines(page)])
def test_command_lines_parse(page):
    for name, *arguments in command_lines(page):
        APP.commands[name].make_context(name, arguments)


def test_commands_and_flags_in_the_prose_exist():
    for line, page in mentions(r"^niyet (\w.*)").items():
        name, *arguments = line.split()
        flags = {word for word in arguments if word.startswith("--")}
        assert flags <= flags_of(APP.commands[name]), (page, line)
    known = flags_of(APP, *APP.commands.values())
    assert not {flag: page for flag, page in mentions(r"^--[\w-]+").items() if flag not in known}


def test_source_files_and_make_targets_in_the_prose_exist():
    package = ROOT / "benchmark" / "niyet"
    folders = "|".join(["tests", "configs", *(path.name for path in package.glob("[a-z]*/"))])
    # results/ is a run's folder too.
    for path, page in mentions(
        rf"(?:^| )(?!results/logs)((?:{folders})/[a-z_/.-]*)(?: |$)"
    ).items():
        assert (ROOT / path).exists() or (package / path).exists(), (page, path)
    targets = re.findall(r"(?m)^([\w-]+):", text_of("Makefile"))
    targets += [f"bench-{path.stem}" for path in ROOT.glob("tests/speed/*.py")]
    assert set(mentions(r"^make ([a-z-]+)$")) <= set(targets)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "yaml")])
def test_yaml_validates(page):
    for name, text in files(page).items():
        write(name, text)
    for text in blocks(page, "yaml"):
        content = parse_yaml(text)
        if "family" in content:
            assert read_model(str(write("model.yaml", text))).family == content["family"]
        else:
            assert (SuiteFile if "models" in content else Card).model_validate(content)


def test_the_turkish_readme_has_the_same_commands_and_suite():
    assert command_lines("README.tr.md") == command_lines("README.md")
    assert files("README.tr.md") == files("README.md")


def test_the_readmes_ranking_is_of_its_suite():
    suite = parse_yaml(files("README.md")["suite.yaml"])
    [(_, ranking)] = transcript("README.md")
    assert sorted(re.findall(r"(?m)^ +\d+  (\S+)", ranking)) == sorted(suite["models"])


def test_an_output_may_differ_only_in_what_the_machine_decides():
    shown = "   1  svm  84.5  0.1 s  9,941/s  yes\nCosts were measured on AMD EPYC.\n"
    elsewhere = "   1  svm  84.6   12\n  s    941/s\nCosts were measured on Intel Xeon.\n"
    assert alike(shown, elsewhere, tolerance=1)
    for old, new in [("84.6", "84.7"), ("svm", "knn"), (" 1 ", " 2 "), ("Xeon.", "Xeon.\nMore")]:
        assert not alike(shown, elsewhere.replace(old, new), tolerance=1)


@pytest.mark.parametrize(
    ("shown", "cut"), [("x\n", "a\nb\nc\n"), ("x\n...\n", "a\n...\n"), ("...\nx\n", "...\nc\n")]
)
def test_an_output_is_cut_where_the_page_cuts_it(shown, cut):
    assert cut_like(shown, "a\nb\nc\n") == cut


class Terminal(ExitStack):
    """Runs a page's commands in turn. A server gets a free port in place of the page's."""

    def __init__(self):
        super().__init__()
        self.status = 0
        self.addresses = {}

    def run(self, command):
        if command == "echo $?":
            status, self.status = self.status, 0
            return f"{status}\n"
        assert not self.status, f"a command failed before `{command}`, and the page doesn't say so"
        if serving := re.fullmatch(r"niyet serve (\S+) --port (\d+) &", command):
            _, self.addresses[serving[2]] = self.enter_context(in_a_process(serving[1]))
            return ""
        command = re.sub(r"localhost:(\d+)", lambda found: self.addresses[found[1]], command)
        if command.startswith("niyet ") and not re.search(" [>|] | 2>", command):
            done = niyet_here(*shlex.split(command)[1:])
        else:
            command = re.sub("^niyet ", f"{shlex.quote(sys.executable)} -m niyet ", command)
            done = subprocess.run(command, shell=True, capture_output=True, encoding="utf-8")
        print(done.stderr)  # for pytest to show on a failure
        self.status = int(done.returncode)
        return done.stdout.removesuffix("\n") + "\n" if done.stdout else ""


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if transcript(page)])
def test_commands_print_what_the_page_shows(page, real_workers, no_hub, monkeypatch, pytestconfig):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    # With spare cores jobs run side by side, and the tables then mark their times as shared.
    monkeypatch.setattr("niyet.runs.demands.usable_cores", lambda: 1)
    for folder in ("docs", "leaderboard"):
        shutil.copytree(ROOT / folder, folder)
    for name, content in files(page).items():
        write(name, content)
    with Terminal() as terminal:
        steps = [(line, shown, terminal.run(line)) for line, shown in transcript(page)]
        assert not terminal.status
    for command, shown, output in steps:
        printed = cut_like(shown, output)
        if pytestconfig.getoption("--rewrite-docs"):
            if not alike(shown, printed, 0):  # so that times alone change no page
                old, new = (f"$ {command}\n{lines}" for lines in (shown, printed))
                write(ROOT / page, text_of(page).replace(old, new, 1))
        # On another processor a network may get a row or two of the 150 otherwise.
        elif not alike(shown, printed, 20 if "diet-fast" in printed else 1):
            assert printed == shown, command
    for code in blocks(page, "python"):
        exec(code, {})
