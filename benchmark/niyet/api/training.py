"""Fits a model on all the rows, and saves it with a threshold for falling back."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from niyet.config import validate
from niyet.data.audit import warn_of_faults
from niyet.data.dataset import Dataset
from niyet.data.folds import everything
from niyet.data.loading import load_datasets
from niyet.data.out_of_scope import as_an_intent
from niyet.data.read_options import ReadKeywords, ReadOptions
from niyet.errors import InputError, checked_fraction
from niyet.files import Location, several
from niyet.models.identity import pin
from niyet.models.spec import read_model
from niyet.report.progress import displays
from niyet.results.store import Store
from niyet.runs.jobs import Benchmark, Job
from niyet.runs.suite import SuiteFile
from niyet.scoring.fallback import OperatingPoint
from niyet.scoring.thresholds import check_precision
from niyet.training.final_fit import require_saveable, train_and_save

logger = logging.getLogger(__name__)


def train(
    model: Location,
    data: Location | Sequence[Location],
    out: Location,
    *,
    seed: int = 0,
    device: str = "auto",
    target_precision: float | None = None,
    threshold: float | None = None,
    results: Location = "results",
    progress: bool = True,
    **reading: Unpack[ReadKeywords],
) -> OperatingPoint | None:
    """Fit a model on all the rows, and save it with a fallback threshold.

    Its confidences are calibrated, and its threshold is chosen, on cross-validated predictions. A
    model with a `search` first runs its trials on a split of the rows, and is fitted with the
    best.

    Parameters
    ----------
    model : str or path
        A built-in model's name, a model's YAML file, or ``module:Class``.
    data : str, path or sequence of them
        The datasets to train on, by name or path.
    out : str or path
        The folder to save the model as. An earlier model there is replaced atomically.
    seed : int, default=0
        The model's seed.
    device : {"auto", "cpu", "cuda"}, default="auto"
        Where to train. "auto" takes a GPU if there is one.
    target_precision : float, optional
        The precision required of the predictions that don't fall back. By default the threshold is
        0.5, raised towards a precision of 0.95 while half of each intent's rows are still answered
        rightly, or lowered if it would refuse most of the right answers.
    threshold : float, optional
        Fall back below this calibrated confidence.
    results : str or path, default="results"
        A results folder whose finished folds are reused. It is only read.
    progress : bool, default=True
        Show progress on standard error.
    **reading
        How to read a data file; see `load_dataset`.

    Returns
    -------
    OperatingPoint or None
        The `threshold`, with its `precision` and its coverage (`answered`) in cross-validation,
        `reaches_target`, and the `curve` of other thresholds. None if `threshold` was given.

    Raises
    ------
    NiyetError
        If training fails or a given `target_precision` can't be reached. Nothing is saved then.

    Examples
    --------
    >>> point = niyet.train("tfidf-svm", "bnkd-mini", "bank-model")
    >>> point.target_precision
    0.95
    """
    # Before any of the model's code runs, since that may change the working folder.
    folder, store = Path(out).expanduser().absolute(), Store(Path(results).expanduser().absolute())
    validate(SuiteFile, {"seeds": [seed]}, "")
    if target_precision is not None:
        check_precision(target_precision)
    if threshold is not None:
        checked_fraction("threshold", threshold)
        if target_precision is not None:
            raise InputError("give --threshold or --target-precision, not both")
    dataset, spec = _dataset(data, reading), read_model(os.fspath(model))
    require_saveable(spec)
    final = Job(pin(spec, device), Benchmark(dataset, everything(dataset)), 0, seed)
    return train_and_save(final, folder, store, threshold, target_precision, displays(progress))


def _dataset(data: Location | Sequence[Location], reading: ReadKeywords) -> Dataset:
    dataset = load_datasets(several(data), ReadOptions.of(reading))
    warn_of_faults(dataset)
    dataset = as_an_intent(dataset)
    parts = Counter(row.split for row in dataset.rows)
    if held_out := [f"{parts[part]:,} {part}" for part in ("dev", "test") if parts[part]]:
        logger.warning(
            "%s: training on all %s rows, its %s rows among them, so those can't score this model",
            *(dataset.name, f"{len(dataset):,}", " and ".join(held_out)),
        )
    return replace(dataset, shots=None)  # it trains on every part, and so do its folds
