"""Starts a model, checks it, and takes its results to a shared leaderboard."""

import logging
import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Unpack

from niyet.api.arguments import Location, several
from niyet.config import validate
from niyet.data.loading import load_dataset
from niyet.data.read_options import ReadKeywords, ReadOptions
from niyet.errors import InputError, require_choice
from niyet.files import write_files
from niyet.models.contract import RuleCheck, check_contract
from niyet.models.fetching import fetch
from niyet.models.hardware import DEVICES
from niyet.models.identity import pin
from niyet.models.spec import read_model
from niyet.models.starter import starter_files
from niyet.results.store import Store
from niyet.runs.suite import SuiteFile
from niyet.submissions import exchange
from niyet.submissions.adding import SubmissionDetails, add_submissions, choose_entries
from niyet.submissions.board import leaderboard_root
from niyet.submissions.layout import slug
from niyet.submissions.references import References
from niyet.submissions.verification import Verification, Verifier

logger = logging.getLogger(__name__)


def new_model(name: str, *, family: str = "finetune", checkpoint: str | None = None) -> list[Path]:
    """Writes a starter in the working folder. The first path is the YAML to run."""
    files = {Path(file): text for file, text in starter_files(name, family, checkpoint).items()}
    for path in filter(os.path.lexists, files):
        raise InputError(f"{path} exists already; choose another name")
    write_files(files)
    return list(files)


def check_model(model: Location, *, device: str = "cpu") -> list[RuleCheck]:
    """Fits the model three times on a few rows, and says which rules of the contract it keeps."""
    spec = pin(read_model(os.fspath(model)), device)
    fetch(spec)
    demo = load_dataset("bnkd-mini")
    examples = [row.example() for row in demo.rows if row.intent in demo.intents[::7]]
    model_class = spec.load_class()
    with redirect_stdout(sys.stderr):
        return check_contract(lambda: model_class(**spec.params), examples, spec.device)


def submit(
    folder: Location,
    model: str,
    *,
    data: str | Sequence[str] = (),
    name: str | None = None,
    author: str | None = None,
    pretraining: str | None = None,
    include: Location | Sequence[Location] = (),
    to: Location = "leaderboard",
) -> list[Path]:
    """Copies a model's results to a leaderboard, and returns a folder for each dataset."""
    store, root = Store(_path(folder)), leaderboard_root(_path(to))
    entries = choose_entries(store, model, several(data))
    included = [_path(file) for file in several(include)]
    cover = SubmissionDetails(
        name or entries[0].model, author or _git_user(), pretraining, included
    )
    return [submission.folder for submission in add_submissions(store, entries, cover, root)]


def verify(
    folder: Location = "leaderboard",
    *,
    data: Location | Sequence[Location] = (),
    update: bool = False,
    rerun: bool = False,
    models: str | Sequence[str] = (),
    device: str = "auto",
    allow_unchecked: bool = False,
    **reading: Unpack[ReadKeywords],
) -> Verification:
    """Checks every submission; see `Verification.ok`. Only `rerun` runs a submission's code."""
    require_choice("device", device, DEVICES)
    if models and not rerun:
        raise InputError("--model chooses what to rerun, so it goes with --rerun")
    if not _path(folder).exists():
        raise InputError(f"no such folder: {folder}; `niyet submit` starts a leaderboard")
    references = References(several(data), ReadOptions.of(reading))
    verifier = Verifier(leaderboard_root(_path(folder)), references)
    if rerun:
        verifier.rerun(several(models), device)
    return verifier.conclude(update or rerun, allow_unchecked)


def export_folds(
    data: Location,
    out: Location,
    *,
    folds: int = 3,
    fold_seed: int = 0,
    split: str = "cv",
    **reading: Unpack[ReadKeywords],
) -> list[Path]:
    """Writes each fold's rows, for a model that runs elsewhere. Returns the files to answer."""
    settings = {"split": split, "folds": folds, "fold_seed": fold_seed}
    validate(SuiteFile, settings, "")
    return exchange.export_folds(os.fspath(data), ReadOptions.of(reading), settings, _path(out))


def import_answers(
    folds: Location,
    answers: Location | Sequence[Location],
    model: str,
    *,
    out: Location = "results",
    **reading: Unpack[ReadKeywords],
) -> None:
    """Stores answers to exported folds in a results folder, as a self-reported entry."""
    slug(model)  # a name that could never be submitted is refused now
    files = [_path(file) for file in several(answers)]
    exchange.import_answers(_path(folds), files, model, Store(_path(out)), ReadOptions.of(reading))


def _path(location: Location) -> Path:
    return Path(location).expanduser()


def _git_user() -> str:
    with suppress(OSError):
        answer = subprocess.run(["git", "config", "user.name"], capture_output=True, check=False)
        if name := answer.stdout.decode(errors="replace").strip():
            logger.info("the author is %s, as in git; --author names another", name)
            return name
    logger.warning("git knows no user.name, so the author is 'anonymous'; pass --author")
    return "anonymous"
