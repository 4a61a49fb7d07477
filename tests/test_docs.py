"""The manual is true: its commands, outputs, configs, code, links and tables.

`pytest -m slow tests/test_docs.py --rewrite-docs` writes today's outputs into the pages.
"""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from typer.main import get_command

import niyet
from niyet.cli.app import app
from niyet.collocations.query import METHODS
from niyet.data.card import Card
from niyet.data.perturbations import PERTURBATIONS
from niyet.models.registry import BUILTINS, builtin_family
from niyet.models.spec import read_model
from niyet.runs.suite import SuiteFile
from support.command import niyet_here, write
from support.pages import (
    ROOT,
    anchors,
    blocks,
    code_spans,
    cut_like,
    differences,
    prose,
    tables,
    text_of,
    transcript,
)
from support.reading import workbook

PAGES = sorted(
    str(path.relative_to(ROOT))
    for pattern in ("README*.md", "CHANGELOG.md", "docs/*.md", "datasets/README.md")
    for path in ROOT.glob(pattern)
)
MODELS, RASA = "docs/models.md", "docs/rasa.md"
APP = get_command(app)
parse_yaml = YAML(typ="safe").load


def command_lines(page):
    """The arguments of each `niyet` line in a block."""
    code = "".join(blocks(page, "sh", "console"))
    lines = re.findall(r"^(?:\$ |\.venv/bin/)?niyet (.*)", code, re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def links(page):
    return re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page))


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
    assert links(page), "a page leads on to another"
    for file, anchor in links(page):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    pages = {str(path.relative_to(ROOT)) for path in ROOT.glob("docs/**/*.md")}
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
    known = flags_of(APP, *APP.commands.values()) | {"--rewrite-docs"}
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
    for text in blocks(page, "yaml"):
        content = parse_yaml(text)
        if "family" in content:
            assert read_model(str(write("model.yaml", text))).family == content["family"]
        else:
            assert (SuiteFile if "models" in content else Card).model_validate(content)


def documented(sections, column="Default"):
    """Each parameter's value in that column of the sections' tables. A later table overrides."""
    values = {}
    for header, *rows in (table for section in sections for table in tables(*section)):
        for place in (place for place, title in enumerate(header) if title == "Parameter"):
            at = header.index(column, place)
            for row in rows:
                values |= dict.fromkeys(code_spans(row[place]), parse_yaml(row[at].strip("`")))
    return values


@pytest.mark.parametrize("family", BUILTINS)
def test_parameter_tables_have_the_familys_parameters_and_defaults(family):
    sections = {
        "tfidf-svm": [(MODELS, "tfidf-svm")],
        "frozen": [(MODELS, "Encoders"), (MODELS, "frozen")],
        "finetune": [(MODELS, "Encoders"), (MODELS, "finetune")],
        "instant": [(MODELS, "Encoders"), (MODELS, "instant")],
        "blend": [(MODELS, name) for name in ("Encoders", "finetune", "instant", "blend")],
        "diet": [(RASA, "The PyTorch DIET")],
        "rasa": [(RASA, "Real Rasa")],
    }
    shown = documented(sections.get(family, [(MODELS, family)])) | {"collocations": None}
    finetunes_own = ("preset", "normalize", "pooling", "calibrate", "tuned_path")
    for name in finetunes_own if family == "blend" else ():
        del shown[name]
    fields = builtin_family(family).parameters.model_fields
    real = {name: "required" if f.is_required() else f.default for name, f in fields.items()}
    assert shown == {name: list(v) if isinstance(v, tuple) else v for name, v in real.items()}


def test_the_thesiss_column_is_its_preset():
    shown = documented([(MODELS, "finetune")], "`preset: thesis`")
    preset = builtin_family("finetune").parameters(checkpoint="any", preset="thesis")
    assert shown == {name: getattr(preset, name) for name in shown}


@pytest.mark.parametrize(
    ("page", "heading", "names"),
    [
        (MODELS, "Models", lambda: niyet.available("models")),
        ("docs/datasets.md", "Datasets", lambda: niyet.available("datasets")),
        ("docs/running.md", "Suites", lambda: niyet.available("suites")),
        ("docs/running.md", "Perturbations", lambda: PERTURBATIONS),
        ("docs/collocations.md", "Methods", lambda: METHODS),
    ],
)
def test_a_table_of_names_is_complete(page, heading, names):
    _, *rows = tables(page, heading)[0]
    assert {name for row in rows for name in code_spans(row[0])} == set(names())


def test_the_turkish_readme_has_the_same_commands():
    assert command_lines("README.tr.md") == command_lines("README.md")


def test_an_output_may_differ_only_in_what_the_machine_decides():
    shown = "   1  svm  84.5  0.1 s  9,941/s  yes\nCosts were measured on AMD EPYC.\n"
    elsewhere = "   1  svm  84.6   12 s    941/s\nCosts were measured on Intel Xeon.\n"
    assert not differences(shown, elsewhere, tolerance=1)
    for old, new in [("84.6", "84.7"), ("svm", "knn"), (" 1 ", " 2 "), ("Xeon.", "Xeon.\nMore")]:
        assert len(differences(shown, elsewhere.replace(old, new), tolerance=1)) == 1


def output_of(command):
    program, *arguments = shlex.split(command)
    if program == "niyet":
        done = niyet_here(*arguments)
    else:
        done = subprocess.run(command, shell=True, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if transcript(page)])
def test_commands_print_what_the_page_shows(page, real_workers, no_hub, monkeypatch, pytestconfig):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    shutil.copytree(ROOT / "docs", "docs")
    for command, shown in transcript(page):
        printed = cut_like(shown, output_of(command))
        if pytestconfig.getoption("--rewrite-docs"):
            text = text_of(page).replace(f"$ {command}\n{shown}", f"$ {command}\n{printed}")
            write(ROOT / page, text)
        else:
            # On another processor a network may get a row or two of the 150 otherwise.
            assert not differences(shown, printed, 20 if "diet" in command else 1), command
    for code in blocks(page, "python"):
        exec(code, {})


@pytest.mark.slow
@pytest.mark.parametrize("page", ["your-data", "running", "shipping", "exporting", "collocations"])
def test_a_pages_commands_and_python_run(page, no_hub):
    page = f"docs/{page}.md"
    rows = [(row.text, row.intent) for row in niyet.load_dataset("bnkd-mini").rows[:90]]
    workbook("tickets.xlsx", {"Sayfa1": [("Soru", "Niyet"), *rows]})
    assert command_lines(page)
    for arguments in command_lines(page):
        output_of(shlex.join(["niyet", *arguments]))
    for code in blocks(page, "python"):
        exec(code, {})


def test_the_example_model_runs():
    [code] = blocks(MODELS, "python")
    write("majority.py", code)
    assert "Majority" in output_of("niyet run --data bnkd-mini --model majority:Majority")
    assert len(list(Path("results/jobs").iterdir())) == 3
