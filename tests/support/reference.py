"""Writes the reference from help texts, docstrings and the configs' classes: `make reference`."""

import inspect
import json
import re
from pathlib import Path
from typing import Literal, get_args, get_origin

from typer.main import get_command

import niyet
from niyet.api.run_report import JobReport, RunReport
from niyet.cli.app import GROUPS, app, name_of
from niyet.cli.options import READ_OPTIONS
from niyet.collocations.query import FeatureQuery
from niyet.data.card import Card, DataFile, HubSource
from niyet.gate.scores import Evaluation
from niyet.inference.classifier import Classifier, Prediction
from niyet.interface import Closeable, ExtractsEntities, ReportsReplies, Saveable
from niyet.logs.reviewing import Review
from niyet.models.families.finetune import PRESETS
from niyet.models.families.llm import Price
from niyet.models.registry import BUILTINS, builtin_family
from niyet.models.spec import ModelFile
from niyet.runs.suite import DatasetChoice, MetricChoice, ModelChoice, SuiteFile
from niyet.training.auto import AutoReport

FOLDER = Path(__file__).parents[2] / "docs" / "reference"
NOTICE = "<!-- Made from the code by `make reference`. Don't edit. -->"
UNEXPORTED = [
    Evaluation,
    AutoReport,
    RunReport,
    JobReport,
    Review,
    Classifier,
    Prediction,
    ExtractsEntities,
    Saveable,
    Closeable,
    ReportsReplies,
]
PUBLIC = {name: getattr(niyet, name) for name in niyet.__all__} | {
    item.__name__: item for item in UNEXPORTED
}
INTERNAL = ["Entity.fields"]
# In the order of their examples, each of which may use what an earlier one wrote.
TOPICS = {
    "One call": "auto AutoReport",
    "Data": "load_dataset Dataset Example Entity audit convert",
    "Running": "available init run RunReport JobReport fetch merge",
    "Results": "leaderboard render compare mistakes plot",
    "Saved models": "train set_threshold load_model Classifier Prediction evaluate Evaluation "
    "export",
    "Improving a bot": "review Review apply",
    "Your own model": "Model Context ExtractsEntities Saveable Closeable ReportsReplies Reply "
    "new_model check_model",
    "Sharing results": "submit verify reproduce export_folds import_answers",
    "Collocations": "find_collocations evaluate_collocations pool_collocations",
    "Exceptions": "NiyetError InputError UnavailableError",
}
SECTIONS = {
    "## Model": ModelFile,
    **{f"### {name}": builtin_family(name).parameters for name in BUILTINS},
    "### An LLM's price": Price,
    "### collocations": FeatureQuery,
    "## Suite": SuiteFile,
    "### A suite's model": ModelChoice,
    "### A suite's dataset": DatasetChoice,
    "### A suite's metric": MetricChoice,
    "## Dataset card": Card,
    "### A card's file": DataFile,
    "### A card's hub": HubSource,
}
_KEY = re.compile(r"^((?:    #: .*\n)*)    (\w+): .*?(?:  #: (.*))?$", re.MULTILINE)


def documented(name):
    """A function, or a class and its public methods, by their dotted names."""
    item = PUBLIC[name]
    members = {f"{name}.{m}": getattr(item, m) for m in vars(item) if not m.startswith("_")}
    fields = getattr(item, "__dataclass_fields__", ())
    return {name: item} | {
        dotted: member
        for dotted, member in members.items()
        if callable(member) and dotted not in INTERNAL and dotted.split(".")[1] not in fields
    }


def sections(item):
    """A numpydoc docstring's parts by heading. The text above the first is under ""."""
    parts = re.split(r"^([A-Z][\w ]+)\n-+\n", inspect.cleandoc(item.__doc__), flags=re.MULTILINE)
    return dict(zip(["", *parts[1::2]], map(str.strip, parts[::2]), strict=True))


def entries(section):
    """The name, type and description of each item in a section."""
    found = re.findall(r"^(\S.*?)(?: : (.*))?((?:\n +.*)+)", section, re.MULTILINE)
    return [(name, kind, " ".join(text.split())) for name, kind, text in found]


def table(headers, rows):
    cells = [headers, ["---"] * len(headers), *rows]
    lines = (" | ".join(cell.replace("|", r"\|") for cell in row) for row in cells)
    return "\n".join(f"| {line} |" for line in lines)


def flag_row(param):
    text, _, default = param.help.removesuffix("]").partition("  [default: ")
    if param.required:
        default = "required"
    elif param.default is not None and param.default is not False:
        default = f"`{param.default}`"
    flag = param.opts[0] if param.param_type_name == "option" else None
    return [f"`{' '.join(filter(None, [flag, param.metavar]))}`", text, default]


def commands_page():
    commands, headers = get_command(app).commands, ["Argument", "Description", "Default"]
    groups = {title: list(map(name_of, group)) for title, group in GROUPS.items()}
    index = [[t, ", ".join(f"[{n}](#niyet-{n})" for n in names)] for t, names in groups.items()]
    yield from ("# Commands", NOTICE, table(["Task", "Commands"], index))
    yield (
        "`niyet --version` prints the version, and `niyet COMMAND --help` a command's options. "
        "The exit status is 0 for success, 1 if a job, a check or a write failed, and 2 for bad "
        "input."
    )
    for name, command in commands.items():
        own = [param for param in command.params if param.name not in READ_OPTIONS]
        reads = " Takes the [reading options](#reading-options)." * (own != command.params)
        yield from (f"## niyet {name}", command.help + reads)
        if own:
            yield table(headers, map(flag_row, own))
    shared = [param for param in commands["run"].params if param.name in READ_OPTIONS]
    yield from ("## Reading options", table(headers, map(flag_row, shared)))


def call(name, function):
    signature = inspect.signature(function)
    bare = [
        p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"
    ]
    shown = f"niyet.{name}" if name in niyet.__all__ else name
    return f"`{shown}{inspect.Signature(bare)}`"


def described(name, item):
    yield f"{'####' if '.' in name else '###'} {name}"
    if inspect.isroutine(item):
        yield call(name, item)
    for heading, text in sections(item).items():
        if not heading:
            yield text
        elif heading == "Examples":
            yield f"```pycon\n{text}\n```"
        elif heading in ("Returns", "Raises"):
            yield from (f"**{heading}** `{kind}`: {what}" for kind, _, what in entries(text))
        else:
            if heading == "Other Parameters":
                yield "#### Reading keywords"
            rows = [[f"`{names}`", kind, what] for names, kind, what in entries(text)]
            header = "Attribute" if heading == "Attributes" else "Parameter"
            yield table([header, "Type", "Description"], rows).replace(
                "see `load_dataset`", "see the [reading keywords](#reading-keywords)"
            )


def python_page():
    index = [
        [topic, ", ".join(f"[{name}](#{name.lower()})" for name in names.split())]
        for topic, names in TOPICS.items()
    ]
    yield from ("# Python interface", NOTICE, table(["Topic", "Names"], index))
    yield (
        "The examples run in order in one folder, after `import niyet`. "
        f"{', '.join(f'`{item.__name__}`' for item in UNEXPORTED)} describe what is returned or "
        "implemented, and need no import. Everything else under `niyet.*` is internal."
    )
    for topic, names in TOPICS.items():
        yield f"## {topic}"
        for name in names.split():
            for dotted, item in documented(name).items():
                yield from described(dotted, item)


def meanings(section):
    """Each key's `#:` comment, which stands above or beside it. A subclass's comes first."""
    found = {}
    for owner in reversed(section.__mro__):
        source = inspect.getsource(owner) if owner.__module__.startswith("niyet.") else ""
        for above, key, beside in _KEY.findall(source):
            found[key] = " ".join(f"{above} {beside}".replace("#:", "").split())
    return {key: found.get(key, "") for key in section.model_fields}


def choices(annotation):
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in choices(part)]


def as_yaml(value):
    return f"`{value if value and isinstance(value, str) else json.dumps(value)}`"


def keys_table(section):
    rows = []
    # A class's own keys matter most, so inherited ones come last.
    owners = [key for owner in section.__mro__ for key in inspect.get_annotations(owner)]
    for key, meaning in sorted(meanings(section).items(), key=lambda one: owners.index(one[0])):
        field = section.model_fields[key]
        if len(values := choices(field.annotation)) > 1:
            meaning += f" One of {', '.join(map(as_yaml, values))}."
        default = "required" if field.is_required() else as_yaml(field.default)
        rows.append([f"`{key}`", default, meaning])
    return table(["Key", "Default", "Meaning"], rows)


def parameters_page():
    yield from ("# Parameters", NOTICE)
    yield (
        "These are the keys of a [model's YAML](#model), a [suite](#suite) and a "
        "[dataset's card](#dataset-card). A model's `params` are those of its family: "
        f"{', '.join(f'[{name}](#{name})' for name in BUILTINS)}. "
        "[Methods](../methods.md#the-models) describes each family."
    )
    for heading, section in SECTIONS.items():
        yield from (heading, keys_table(section))
        if heading == "### finetune":
            for name, values in PRESETS.items():
                rows = [[f"`{key}`", as_yaml(value)] for key, value in values.items()]
                yield table(["Key", f"With `preset: {name}`"], rows)


def pages():
    made = {
        "commands.md": commands_page(),
        "python.md": python_page(),
        "parameters.md": parameters_page(),
    }
    return {FOLDER / name: "\n\n".join(blocks) + "\n" for name, blocks in made.items()}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
