"""Lists, loads, converts and audits what can be run."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from niyet.config import read_yaml, validate
from niyet.data import loading
from niyet.data.audit import audit_dataset
from niyet.data.audit.findings import CHECKS, Audit
from niyet.data.card import builtin_cards, read_card
from niyet.data.dataset import Dataset
from niyet.data.formats import WRITERS, write_dataset
from niyet.data.read_options import ReadKeywords, ReadOptions
from niyet.errors import InputError, require_choice
from niyet.files import Location, is_stream, real_path, several, write_output
from niyet.models.spec import MODELS_FOLDER
from niyet.runs.suite import SUITES_FOLDER, SuiteFile, starter_suite

logger = logging.getLogger(__name__)

KINDS = ("models", "datasets", "suites")


def available(kind: str) -> dict[str, str]:
    """List the models, datasets or suites that can be given by name.

    Parameters
    ----------
    kind : {"models", "datasets", "suites"}
        What to list. The datasets include the folders in ``NIYET_DATA_DIR``.

    Returns
    -------
    dict of str to str
        Each name, with its description.

    Examples
    --------
    >>> "tfidf-svm" in niyet.available("models")
    True
    """
    require_choice("list", kind, KINDS)
    if kind != "datasets":
        return _described(MODELS_FOLDER if kind == "models" else SUITES_FOLDER)
    supplied = dict.fromkeys(loading.supplied_folders(), f"In {loading.DATA_DIR}.")
    builtin = {name: read_card(path).description for name, path in builtin_cards().items()}
    return builtin | {name: note for name, note in supplied.items() if name not in builtin}


def load_dataset(data: Location, **reading: Unpack[ReadKeywords]) -> Dataset:
    """Load an intent dataset.

    Parameters
    ----------
    data : str or path
        A dataset's name, a Hub dataset as ``hf:NAME``, or a file, a card or a folder.
    **reading
        The reading keywords below, which every function that reads data takes. They override
        those in a card or a suite.

    Other Parameters
    ----------------
    text_column : str, optional
        The column of texts. By default it is found by its name.
    intent_column : str, optional
        The column of intents, or two to join, as in "scenario+intent". By default it is found by
        its name.
    sheet : str, optional
        The sheet of an Excel workbook.
    encoding : str, default="utf-8"
        A text file's encoding, such as "cp1254".
    out_of_scope_label : str, optional
        The label of the out-of-scope rows. They become `Dataset.out_of_scope`: a run scores them
        apart from the intents, and `train` teaches the model to fall back on them.

    Returns
    -------
    Dataset
        The labelled rows.

    Examples
    --------
    >>> len(niyet.load_dataset("bnkd-mini"))
    300
    """
    return loading.load_dataset(data, reading=ReadOptions.of(reading))


def convert(
    data: Location | Sequence[Location], to: str = "jsonl", **reading: Unpack[ReadKeywords]
) -> str:
    """Convert a dataset to another format.

    Parameters
    ----------
    data : str, path or sequence of them
        A dataset's name, or a file, a card or a folder. Several are joined, as `train` does.
    to : {"jsonl", "csv", "rasa"}, default="jsonl"
        The format to write.
    **reading
        How to read a data file; see `load_dataset`.

    Returns
    -------
    str
        The content of the new file.

    Examples
    --------
    >>> len(niyet.convert("bnkd-mini", to="jsonl").splitlines())
    300
    """
    require_choice("format", to, WRITERS)
    dataset = loading.load_datasets(several(data), ReadOptions.of(reading))
    if lost := len(dataset.out_of_scope) - len(dataset.out_of_scope_rows):
        logger.warning("left out the %d texts of the card's out_of_scope file", lost)
    return write_dataset(dataset, to)


def audit(
    data: Location | Sequence[Location],
    *,
    folds: int = 3,
    ignore: str | Sequence[str] = (),
    **reading: Unpack[ReadKeywords],
) -> Audit:
    """Find label errors, duplicates and leaks in a dataset.

    Parameters
    ----------
    data : str, path or sequence of them
        A dataset's name, or a file, a card or a folder. Several are joined, as `train` does.
    folds : int, default=3
        The number of folds that each intent needs enough rows for.
    ignore : str or sequence of str, default=()
        Checks to skip, by the name in a finding's `check`.
    **reading
        How to read a data file; see `load_dataset`.

    Returns
    -------
    Audit
        `findings` starts with the most serious, `suspects` has the rows whose labels are in doubt,
        and `ok` is True if there is no error or warning.

    Examples
    --------
    >>> niyet.audit("bnkd-mini", ignore="imbalance").rows
    300
    """
    ignored = several(ignore)
    for check in ignored:
        require_choice("check", check, CHECKS)
    validate(SuiteFile, {"folds": folds}, "")
    dataset = loading.load_datasets(several(data), ReadOptions.of(reading))
    return audit_dataset(dataset, folds, ignored)


def init(data: Location, output: Location = "suite.yaml", **reading: Unpack[ReadKeywords]) -> Path:
    """Write a commented starter suite for a dataset.

    Parameters
    ----------
    data : str or path
        A dataset's name, or a file, a card or a folder.
    output : str or path, default="suite.yaml"
        The file to write. An existing file is never replaced.
    **reading
        How to read a data file; see `load_dataset`.

    Returns
    -------
    Path
        The suite, ready for `run`.

    Examples
    --------
    >>> niyet.init("bnkd-mini", "bank.yaml").name
    'bank.yaml'
    """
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
