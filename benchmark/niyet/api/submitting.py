"""Takes a model's results to a shared leaderboard, and verifies those that are there."""

import logging
import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Unpack

from niyet.api.reproducing import retrain
from niyet.config import validate
from niyet.data.card import builtin_cards
from niyet.data.read_options import ReadKeywords, ReadOptions
from niyet.errors import InputError, require_choice
from niyet.files import Location, several
from niyet.models.hardware import DEVICES
from niyet.results.store import Store
from niyet.runs.suite import SuiteFile
from niyet.submissions import exchange
from niyet.submissions.adding import SubmissionDetails, add_submissions, choose_entries
from niyet.submissions.board import leaderboard_root
from niyet.submissions.references import References
from niyet.submissions.submission import slug
from niyet.submissions.verification import Verification, Verifier

logger = logging.getLogger(__name__)


def submit(
    folder: Location,
    model: str,
    *,
    data: str | Sequence[str] = (),
    name: str | None = None,
    author: str | None = None,
    pretraining: str | None = None,
    trained_on: str | Sequence[str] = (),
    include: Location | Sequence[Location] = (),
    to: Location = "leaderboard",
) -> list[Path]:
    """Copy a model's results into a leaderboard folder, ready for a pull request.

    Parameters
    ----------
    folder : str or path
        A results folder.
    model : str
        The model's name in that folder.
    data : str or sequence of str, default=()
        The names of the datasets to submit; all by default.
    name : str, optional
        Another name to show the model under.
    author : str, optional
        Who submits; git's ``user.name`` by default.
    pretraining : str, optional
        What the model was pretrained on.
    trained_on : str or sequence of str, default=()
        Datasets whose text the model saw in pretraining. It is marked and left unranked there, and
        on the datasets that share their rows.
    include : str, path or sequence of them, default=()
        Files that a rerun needs, such as the model's code.
    to : str or path, default="leaderboard"
        The leaderboard folder.

    Returns
    -------
    list of Path
        The submission's folder for each dataset.

    Examples
    --------
    >>> len(niyet.submit("results", "tfidf-svm", author="Deniz", to="leaderboard"))
    1
    """
    store, root = Store(_path(folder)), leaderboard_root(_path(to), rewriting=True)
    entries = choose_entries(store, model, several(data))
    included = [_path(file) for file in several(include)]
    seen = several(trained_on)
    for dataset in seen:
        require_choice("dataset", dataset, {*builtin_cards(), *(one.dataset for one in entries)})
    details = SubmissionDetails(
        name or entries[0].model, author or _git_user(), pretraining, included, seen
    )
    return [submission.folder for submission in add_submissions(store, entries, details, root)]


def verify(
    folder: Location = "leaderboard",
    *,
    data: Location | Sequence[Location] = (),
    update: bool = False,
    rerun: bool = False,
    models: str | Sequence[str] = (),
    device: str = "auto",
    allow_unchecked: bool = False,
    require_current: bool = False,
    **reading: Unpack[ReadKeywords],
) -> Verification:
    """Check each submission's scores against its predictions and its dataset.

    Parameters
    ----------
    folder : str or path, default="leaderboard"
        A leaderboard folder.
    data : str, path or sequence of them, default=()
        The submissions' datasets that aren't built in.
    update : bool, default=False
        Rewrite the leaderboard's README.
    rerun : bool, default=False
        Retrain the models, and mark those that are reproduced. Only this runs submitters' code.
    models : str or sequence of str, default=()
        With `rerun`, the models to retrain; all by default.
    device : {"auto", "cpu", "cuda"}, default="auto"
        Where to train. "auto" takes a GPU if there is one.
    allow_unchecked : bool, default=False
        Don't fail a submission whose dataset is missing.
    require_current : bool, default=False
        Fail a built-in model's entry that no longer matches that model's recipe.
    **reading
        How to read a data file; see `load_dataset`.

    Returns
    -------
    Verification
        `ok`, and `verdicts`, each with its `submission`, `status`, `problems` and `unchecked`.

    Examples
    --------
    >>> niyet.verify("leaderboard").ok
    True
    """
    require_choice("device", device, DEVICES)
    if models and not rerun:
        raise InputError("--model chooses what to rerun, so it goes with --rerun")
    if not _path(folder).exists():
        raise InputError(f"no such folder: {folder}; `niyet submit` starts a leaderboard")
    references = References(several(data), ReadOptions.of(reading))
    verifier = Verifier(leaderboard_root(_path(folder), update or rerun), references)
    if rerun:
        verifier.rerun(several(models), partial(retrain, device=device))
    return verifier.conclude(update or rerun, allow_unchecked, require_current)


def export_folds(
    data: Location,
    out: Location,
    *,
    folds: int = 3,
    fold_seed: int = 0,
    split: str = "cv",
    **reading: Unpack[ReadKeywords],
) -> list[Path]:
    """Write each fold's train and test rows, for a model that runs elsewhere.

    Parameters
    ----------
    data : str or path
        A dataset's name, or a file, a card or a folder.
    out : str or path
        An empty or new folder to write to.
    folds : int, default=3
        Cross-validation folds.
    fold_seed : int, default=0
        The seed of the folds.
    split : {"cv", "official"}, default="cv"
        Cross-validation, or the dataset's own train and test parts.
    **reading
        How to read a data file; see `load_dataset`.

    Returns
    -------
    list of Path
        Each fold's test.jsonl, whose rows are to be predicted for `import_answers`.

    Examples
    --------
    >>> [path.parent.name for path in niyet.export_folds("bnkd-mini", "folds")]
    ['fold-1', 'fold-2', 'fold-3']
    """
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
    """Store predictions for exported folds in a results folder, marked as self-reported.

    Parameters
    ----------
    folds : str or path
        The folder that `export_folds` wrote.
    answers : str, path or sequence of them
        JSONL files with an `id` and an `intent`, or "none", for every test row. Each may also have
        a `confidence`, `latency_ms`, `price` in dollars, `input_tokens` and `output_tokens`.
    model : str
        What to call the model.
    out : str or path, default="results"
        The results folder to add to.
    **reading
        How to read a data file; see `load_dataset`.

    Examples
    --------
    >>> import json, pathlib
    >>> with open("predictions.jsonl", "w") as file:
    ...     for test in pathlib.Path("folds").glob("*/test.jsonl"):
    ...         for row in map(json.loads, test.read_bytes().splitlines()):
    ...             print(json.dumps({"id": row["id"], "intent": ""}), file=file)
    >>> niyet.import_answers("folds", "predictions.jsonl", "abstainer", out="imported")
    """
    slug(model)  # a name that could never be submitted is refused now
    files = [_path(file) for file in several(answers)]
    exchange.import_answers(_path(folds), files, model, Store(_path(out)), ReadOptions.of(reading))


def _path(location: Location) -> Path:
    return Path(location).expanduser()


def _git_user() -> str:
    with suppress(OSError):
        git = subprocess.run(["git", "config", "user.name"], capture_output=True, check=False)
        if name := git.stdout.decode(errors="replace").strip():
            logger.info("the author is %s, as in git; --author names another", name)
            return name
    logger.warning("git knows no user.name, so the author is 'anonymous'; pass --author")
    return "anonymous"
