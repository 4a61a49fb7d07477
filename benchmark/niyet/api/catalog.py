"""Lists, loads, converts and audits what can be run."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from niyet.api.arguments import Location, several
from niyet.config import read_yaml, validate
from niyet.data import loading
from niyet.data.audit import audit_dataset
from niyet.data.audit.findings import CHECKS, Audit
from niyet.data.dataset import Dataset
from niyet.data.formats import WRITERS, write_dataset
from niyet.data.read_options import ReadKeywords, ReadOptions
from niyet.data.sources.card import builtin_cards, read_card
from niyet.errors import InputError, require_choice
from niyet.files import is_stream, real_path, write_output
from niyet.models.spec import MODELS_FOLDER
from niyet.runs.starter_suite import starter_suite
from niyet.runs.suite import SUITES_FOLDER, SuiteFile

logger = logging.getLogger(__name__)

KINDS = ("models", "datasets", "suites")


def available(kind: str) -> dict[str, str]:
    """The names of the models, datasets or suites, each with its description."""
    require_choice("list", kind, KINDS)
    if kind != "datasets":
        return _described(MODELS_FOLDER if kind == "models" else SUITES_FOLDER)
    supplied = dict.fromkeys(loading.supplied_folders(), f"In {loading.DATA_DIR}.")
    builtin = {name: read_card(path).description for name, path in builtin_cards().items()}
    return builtin | {name: note for name, note in supplied.items() if name not in builtin}


def load_dataset(data: Location, **reading: Unpack[ReadKeywords]) -> Dataset:
    """By name, or from a file, a card or a folder."""
    return loading.load_dataset(data, reading=ReadOptions.of(reading))


def convert(data: Location, to: str = "jsonl", **reading: Unpack[ReadKeywords]) -> str:
    require_choice("format", to, WRITERS)
    dataset = load_dataset(data, **reading)
    if dataset.out_of_scope:
        logger.warning(
            "%s has no place for the %d out-of-scope texts", to, len(dataset.out_of_scope)
        )
    return write_dataset(dataset, to)


def audit(
    data: Location,
    *,
    folds: int = 3,
    ignore: str | Sequence[str] = (),
    **reading: Unpack[ReadKeywords],
) -> Audit:
    """What is wrong with a dataset, most serious first. `ignore` names checks to leave out."""
    ignored = several(ignore)
    for check in ignored:
        require_choice("check", check, CHECKS)
    validate(SuiteFile, {"folds": folds}, "")
    return audit_dataset(load_dataset(data, **reading), folds, ignored)


def init(
    data: Location,
    output: Location = "suite.yaml",
    **reading: Unpack[ReadKeywords],
) -> Path:
    """Writes a commented suite for a dataset. It never replaces a file."""
    path = Path(output).expanduser()
    dataset = load_dataset(data, **reading)
    text = starter_suite(dataset, os.fspath(data), ReadOptions.of(reading), path)
    if real_path(path).exists() and not is_stream(path):
        raise InputError(f"can't write {path}: File exists; name another with --output")
    write_output(path, text)
    return path


def _described(folder: Path) -> dict[str, str]:
    paths = sorted(folder.glob("*.yaml"), key=lambda path: path.stem)
    return {path.stem: read_yaml(path)["description"] for path in paths}
