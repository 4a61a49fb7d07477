"""Scores a saved model on labelled rows, and checks it against a minimum or an older model."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from niyet.data.read_options import ReadKeywords, ReadOptions
from niyet.errors import checked_fraction, require_choice
from niyet.files import Location, several
from niyet.gate.checks import SavedModel, evaluate_model
from niyet.gate.rows import checked_renames, read_labelled
from niyet.gate.scores import CHECKED, Evaluation


def evaluate(
    model: Location,
    data: Location | Sequence[Location],
    *,
    against: Location | None = None,
    rename: Mapping[str, str] | None = None,
    metric: str = "weighted_f1",
    min_score: float | Mapping[str, float] | None = None,
    split: str | None = None,
    threshold: float | None = None,
    trust_code: bool = False,
    **reading: Unpack[ReadKeywords],
) -> Evaluation:
    """Score a saved model on labelled rows, as it would answer them.

    A check that fails raises nothing: it is listed in the result's `failures`.

    Parameters
    ----------
    model : str or path
        A trained or exported model's folder.
    data : str, path or sequence of them
        The labelled rows, by a dataset's name or path.
    against : str or path, optional
        An older model's folder. The check fails if `model` is significantly worse in intents, in
        entities, in out-of-scope recall or on `metric`, or has lost one of its intents.
    rename : mapping of str to str, optional
        New names for intents, in the rows and in both models' answers, to compare across a merge
        or a new name. An intent that was removed on purpose becomes "out_of_scope".
    metric : str, default="weighted_f1"
        What the checks look at: "weighted_f1", "macro_f1", "accuracy", "span_f1", "coverage",
        "precision", "in_scope_accuracy" or "out_of_scope_recall".
    min_score : float or mapping of str to float, optional
        The check fails below this fraction. A mapping gives one for each of several metrics.
    split : {"train", "dev", "test"}, optional
        Score only this part of the data. By default every row is scored.
    threshold : float, optional
        In place of the fallback threshold of `model`. The older model keeps its own.
    trust_code : bool, default=False
        Run the Python code that a custom model was saved with.
    **reading
        How to read a data file; see `load_dataset`.

    Returns
    -------
    Evaluation
        The scores with their intervals, and whether the checks `passed`.

    Examples
    --------
    >>> scores = niyet.evaluate("bank-model", "bnkd-mini", against="bank-model")
    >>> scores.n, scores.against.worse
    (300, False)
    """
    minimums = dict(min_score) if isinstance(min_score, Mapping) else {}
    if min_score is not None and not isinstance(min_score, Mapping):
        minimums[metric] = min_score
    for name in (metric, *minimums):
        require_choice("metric", name, CHECKED)
    for name, least in minimums.items():
        checked_fraction(f"the minimum of {name}", least)
    if threshold is not None:
        checked_fraction("threshold", threshold)
    new = _saved(model, threshold, trust_code)
    old = None if against is None else _saved(against, None, trust_code)
    known = {*new.manifest.labels, *(old.manifest.labels if old else ())}
    sources = several(data)
    rows, skipped = read_labelled(sources, ReadOptions.of(reading), split, known)
    renames = checked_renames(rename or {}, known | {row.intent for row in rows})
    new, old = replace(new, renames=renames), old and replace(old, renames=renames)
    name = ", ".join(sources)
    return evaluate_model(new, old, rows, metric, minimums, data=name, skipped=skipped)


def _saved(folder: Location, threshold: float | None, trust_code: bool) -> SavedModel:
    # Absolute, since a model's own code may change the working folder.
    path = Path(folder).expanduser().absolute()
    return SavedModel(os.fspath(folder), path, threshold, trust_code)
