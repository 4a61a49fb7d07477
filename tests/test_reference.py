"""The public docstrings, the commands' help, and the reference that is made from both."""

import doctest
import inspect
from dataclasses import fields, is_dataclass

import pytest
from typer.main import get_command

import niyet
from niyet.cli.app import GROUPS, app
from niyet.cli.options import READ_OPTIONS
from niyet.data.read_options import ReadKeywords
from support.command import niyet_here
from support.reference import (
    PUBLIC,
    SECTIONS,
    TOPICS,
    documented,
    entries,
    meanings,
    pages,
    sections,
)

NAMES = " ".join(TOPICS.values()).split()
ITEMS = {dotted: item for name in NAMES for dotted, item in documented(name).items()}
PROTOCOLS = ("Model.", "ExtractsEntities", "Saveable", "Closeable", "ReportsReplies")


def described(item, heading):
    found = entries(sections(item).get(heading, ""))
    return [name.lstrip("*") for names, _, _ in found for name in names.split(", ")]


def test_the_reference_has_every_public_name():
    assert sorted(NAMES) == sorted(PUBLIC)


@pytest.mark.parametrize("name", ITEMS)
def test_a_docstring_describes_each_argument_and_the_result(name):
    item = ITEMS[name]
    if inspect.isroutine(item):
        signature = inspect.signature(item)
        assert described(item, "Parameters") == [p for p in signature.parameters if p != "self"]
        assert ("Returns" in sections(item)) == (signature.return_annotation not in (None, object))
    elif is_dataclass(item):
        public = {field.name for field in fields(item) if not field.name.startswith("_")}
        assert public <= set(described(item, "Attributes"))
    assert name.startswith(PROTOCOLS) or ">>> " in sections(item)["Examples"]


def test_the_reading_keywords_are_described_and_each_has_a_flag():
    keywords = list(ReadKeywords.__annotations__)
    assert described(niyet.load_dataset, "Other Parameters") == keywords == list(READ_OPTIONS)


def test_the_examples_are_true(no_hub):
    runner, parser, report = doctest.DocTestRunner(verbose=False), doctest.DocTestParser(), []
    for name, item in ITEMS.items():
        examples = parser.get_doctest(item.__doc__, {"niyet": niyet}, name, None, 0)
        runner.run(examples, out=report.append)
    assert runner.tries > len(niyet.__all__)
    assert not runner.failures, "".join(report)


def test_every_argument_and_option_has_help():
    commands = get_command(app).commands
    assert all(command.help for command in commands.values())
    assert not [(n, p.name) for n, c in commands.items() for p in c.params if not p.help]


@pytest.mark.parametrize("heading", SECTIONS)
def test_every_key_of_a_config_has_a_comment(heading):
    assert not [key for key, meaning in meanings(SECTIONS[heading]).items() if not meaning]


def test_help_is_grouped_plain_text():
    shown = niyet_here("--help").stdout
    assert all(f"\n{title}:\n" in shown for title in GROUPS)
    assert all(f"\n  {name} " in shown for name in get_command(app).commands)
    assert shown.isascii()
    assert "\x1b" not in shown


def test_version():
    done = niyet_here("--version")
    assert (done.returncode, done.stdout) == (0, f"niyet {niyet.__version__}\n")


def test_the_reference_is_up_to_date():
    stale = [path.name for path, text in pages().items() if path.read_text("utf-8") != text]
    assert not stale, "run `make reference`"
