"""Starts a model of one's own, and checks it."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path

from niyet.api.arguments import Location
from niyet.data.loading import load_dataset
from niyet.errors import InputError
from niyet.files import write_files
from niyet.models.contract import RuleCheck, check_contract
from niyet.models.fetching import fetch
from niyet.models.identity import pin
from niyet.models.spec import read_model
from niyet.models.starter import starter_files


def new_model(name: str, *, family: str = "finetune", checkpoint: str | None = None) -> list[Path]:
    """Write a working model to start from, in the working folder.

    Parameters
    ----------
    name : str
        The name of the model, and of its files.
    family : {"finetune", "frozen", "class"}, default="finetune"
        A fine-tuned encoder, a frozen one, or a Python class that implements `Model`.
    checkpoint : str, optional
        For an encoder, a checkpoint on the Hugging Face Hub, or a folder.

    Returns
    -------
    list of Path
        The new files. The first is the YAML to run.

    Examples
    --------
    >>> niyet.new_model("mine", family="class")[0].name
    'mine.yaml'
    """
    files = {Path(file): text for file, text in starter_files(name, family, checkpoint).items()}
    for path in filter(os.path.lexists, files):
        raise InputError(f"{path} exists already; choose another name")
    write_files(files)
    return list(files)


def check_model(model: Location, *, device: str = "cpu") -> list[RuleCheck]:
    """Check a model against the model contract, by fitting it on a few rows.

    Parameters
    ----------
    model : str or path
        A built-in model's name, a model's YAML file, or ``module:Class``.
    device : {"auto", "cpu", "cuda"}, default="cpu"
        Where to train.

    Returns
    -------
    list of RuleCheck
        Each `rule`, with its `outcome` ("kept", "broken" or "not checked") and any `detail`.

    Examples
    --------
    >>> [check.rule for check in niyet.check_model("tfidf-svm") if check.outcome == "broken"]
    []
    """
    spec = pin(read_model(os.fspath(model)), device)
    fetch(spec)
    demo = load_dataset("bnkd-mini")
    examples = [row.example() for row in demo.rows if row.intent in demo.intents[::7]]
    model_class = spec.load_class()
    with redirect_stdout(sys.stderr):
        return check_contract(lambda: model_class(**spec.params), examples, spec.device)
