"""The steps of `auto`: read and audit the data, select a model, save it, and score it."""

import logging
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from niyet.data.audit import audit_dataset, quick_summary
from niyet.data.audit.findings import Audit
from niyet.data.dataset import Dataset
from niyet.data.duplicates import Duplicates
from niyet.data.hub import PREFIX
from niyet.data.limits import shortened
from niyet.data.loading import load_dataset, storable
from niyet.data.out_of_scope import as_an_intent
from niyet.data.read_options import ReadOptions
from niyet.errors import InputError, NiyetError
from niyet.files import cache_folder, real_path, write_errors
from niyet.inference.folder import atomic_directory
from niyet.inference.manifest import read_manifest
from niyet.models.custom import save_code
from niyet.models.loading import load_model
from niyet.results.loading import gather
from niyet.results.store import Store
from niyet.runs.attempt import Failure
from niyet.runs.backends.base import OUT_OF_TIME
from niyet.runs.costs import seconds_taken
from niyet.runs.entries import register
from niyet.runs.suite import SuiteFile
from niyet.scoring.bootstrap import Estimate
from niyet.scoring.fallback import OperatingPoint
from niyet.scoring.leaderboard import build_leaderboard
from niyet.scoring.rows import Leaderboard
from niyet.scoring.selection import estimate
from niyet.scoring.verdicts import Interval
from niyet.training.budget import Budget
from niyet.training.final_fit import Display, fit_into, out_of_fold
from niyet.training.selection import CrossValidation, ModelSelection
from niyet.training.splits import first_folds, split

logger = logging.getLogger(__name__)
_SLOW_CHECKS = ("near_duplicates", "wrong_labels", "overlapping_intents")
_SLOW_CHECKS_COST = 15
"""In multiples of the quick checks' time: it was 4 on 6,000 rows, and grows with them."""
_AUDIT_FRACTION = 0.2
"""Of the budget, whose rest is for the models."""


@dataclass(frozen=True, kw_only=True)
class AutoReport:
    """What `auto` chose and saved. Scores are weighted F1, as fractions.

    Attributes
    ----------
    model : str
        The name of the model that was saved.
    rows : int
        How many it was trained on: all but a test part, unless the budget was too small for that.
    out, results : Path
        The saved model's folder, and the results folder.
    page : Path or None
        The leaderboard's page, which holds no utterance. None where `score` is, or where an edited
        page was kept.
    score : float or None
        Cross-validated, and corrected for the luck of being the best of several models. None if
        the rows or the time were too few for a fold.
    interval : (float, float) or None
        The 95% interval of `score`.
    test_score : float or None
        The saved model's, on the dataset's own test part. None without one, or the time for it.
    test_interval : (float, float) or None
        The 95% interval of `test_score`.
    leaderboard : Leaderboard or None
        Of the models that ran on the same folds as the winner.
    fallback : OperatingPoint or None
        The saved threshold, as `train` returns it.
    passed_over : dict of str to str
        Each model that couldn't win whatever its score, with the reason.
    audit : Audit
        What `audit` found in the data.
    seconds : float
        The time taken, downloads aside.
    summary : str
        All this in a few sentences, as the command prints them.

    Examples
    --------
    >>> report = niyet.auto("bnkd-mini", budget="1s", out="auto-model")
    >>> report.model, report.results.name
    ('tfidf-svm', 'auto-model-results')
    """

    model: str
    rows: int
    out: Path
    results: Path
    page: Path | None
    score: float | None
    interval: Interval | None
    test_score: float | None
    test_interval: Interval | None
    leaderboard: Leaderboard | None = field(repr=False)
    fallback: OperatingPoint | None = field(repr=False)
    passed_over: dict[str, str]
    audit: Audit = field(repr=False)
    seconds: float
    summary: str = field(default="", repr=False)


def run_auto(
    data: str,
    reading: ReadOptions,
    budget: Budget,
    out: Path,
    results: Path,
    device: str,
    display: Display,
) -> tuple[AutoReport, ModelSelection]:
    """The report has no page or summary yet."""
    _require_results_folder(results, out)
    dataset = _load(data, reading, budget)
    choice = {"dataset": storable(data), **reading.settings()}
    selection = ModelSelection(split(dataset, choice), budget, device, Store(results), display)
    # The workers end first, since one may be writing in the draft.
    with atomic_directory(out) as draft, selection.store.writing(), closing(selection):
        audit = _audit(dataset, budget)
        selection.cut_rows_to_budget()
        selection.cross_validate()
        winner, among, fallback = _save_best(selection, draft, out)
        test = _score_on_test(selection, winner, draft)
    board = _leaderboard(selection, winner) if winner.results else None
    score = selection.score(winner, among) if winner.results else None
    report = AutoReport(
        model=winner.name,
        rows=len(selection.splits.training.dataset),
        out=out,
        results=results,
        page=None,
        score=score.value if score else None,
        interval=score.interval if score else None,
        test_score=test.value if test else None,
        test_interval=test.interval if test else None,
        leaderboard=board,
        fallback=fallback,
        passed_over=_passed_over(selection, [winner, *among]),
        audit=audit,
        seconds=budget.spent,
    )
    return report, selection


def _require_results_folder(results: Path, out: Path) -> None:
    if real_path(results).is_relative_to(real_path(out)):
        raise InputError(f"{results} is inside the model's folder; pass another --results")
    with write_errors(results):
        if Store(results).holds_other_files():
            raise InputError(f"{results} holds other files than results; pass another --results")


def _load(data: str, reading: ReadOptions, budget: Budget) -> Dataset:
    began = time.time()
    dataset = load_dataset(data, reading=reading)
    cached = (file for file in dataset.files if file.is_relative_to(real_path(cache_folder())))
    if data.startswith(PREFIX) or any(file.stat().st_ctime > began for file in cached):
        budget.refund(time.time() - began)  # a download
    return as_an_intent(dataset)


def _audit(dataset: Dataset, budget: Budget) -> Audit:
    """The slow checks are made if the quick ones' time shows that they fit."""
    folds = SuiteFile().folds
    quick = seconds_taken(lambda: logger.info("%s", quick_summary(dataset, folds)))
    if _SLOW_CHECKS_COST * quick < _AUDIT_FRACTION * budget.left:
        return audit_dataset(dataset, folds)
    audit = audit_dataset(dataset, folds, _SLOW_CHECKS)
    return replace(audit, notes=["There was no time to look for wrong labels."])


def _save_best(
    selection: ModelSelection, draft: Path, out: Path
) -> tuple[CrossValidation, list[CrossValidation], OperatingPoint | None]:
    """The winner, those that it was chosen from, and its threshold. `draft` is to replace `out`."""
    for one, among in _best_first(selection):
        _protect_earlier_model(selection, one, out)
        final, store = one.job(selection.splits.training), selection.store
        predictions = out_of_fold(one.results) if one.results else None
        point = predictions.operating_point() if predictions else None
        threshold, log = point.threshold if point else 0, store.log_path(final.key)
        one.backend.deadline = selection.save_by(one)
        save_code(final.model.code, draft)
        with selection.display([final]) as observer:
            failure = fit_into(draft, final, predictions, threshold, one.backend, observer, log)
            observer.ended(final, failure)
        if not failure:
            return one, among, point
        one.stop(failure)
        store.save_traceback(final.key, f"{final}\n{failure.details}")
        shutil.rmtree(draft)
        draft.mkdir()
        cause = f"{one.name}: {failure.reason}"
    raise NiyetError(f"no model could be saved: {cause}")


def _best_first(
    selection: ModelSelection,
) -> Iterator[tuple[CrossValidation, list[CrossValidation]]]:
    """Each is chosen anew, from those that the time left still allows."""
    tried: list[CrossValidation] = []
    while among := [one for one in selection.eligible() if one not in tried]:
        tried.append(selection.best(among))
        yield tried[-1], among
    for one in () if selection.splits.folds else selection.models:
        if one.candidate.best_guess and selection.prepare(one):
            yield one, []
    if selection.cheapest not in tried:
        selection.prepare(selection.cheapest)
        yield selection.cheapest, [selection.cheapest] if selection.cheapest.results else []


def _protect_earlier_model(selection: ModelSelection, one: CrossValidation, out: Path) -> None:
    """One that lacks a score or some rows replaces only a copy of itself that is no better."""
    rows, unused = len(selection.splits.training.dataset), selection.splits.unused_rows
    if one.results and not unused:
        return
    try:
        earlier = read_manifest(out)
        earlier.verify(out)
    except InputError:
        return
    loses_threshold = (earlier.threshold or earlier.coverage_curve) and not one.results
    if earlier.name == one.name and earlier.rows <= rows and not loses_threshold:
        return
    if unused:
        lack = f"the budget allows for only {rows:,} of {rows + unused:,} rows"
    elif selection.splits.folds:
        lack = f"{one.name} has no score ({one.stopped or OUT_OF_TIME.reason})"
    else:
        lack = "there are too few rows to score a new one"
    advice = "a larger --budget" if selection.splits.folds else "more rows"
    raise NiyetError(f"the model in {out} stays: {lack}; give {advice}, or another --out")


def _score_on_test(
    selection: ModelSelection, winner: CrossValidation, draft: Path
) -> Estimate | None:
    """Of the saved model itself. None without a test part, or the time for it."""
    if not (rows := selection.splits.test.rows) or time.monotonic() >= selection.finish_by:
        return None
    texts = [shortened(row.text) for row in rows]
    job = winner.job(selection.splits.training)
    work, log = partial(_top_intents, draft, texts), selection.store.log_path(job.key)
    winner.backend.deadline = selection.finish_by
    predicted = winner.backend.call(job, work, lambda *_: None, log)
    if isinstance(predicted, Failure):
        return None
    labels = np.unique([*(row.intent for row in rows), *predicted], return_inverse=True)[1]
    groups = np.array(Duplicates.of(rows).numbers())
    return estimate(labels[: len(rows)], labels[len(rows) :], groups)


def _top_intents(folder: Path, texts: list[str], *_: object) -> list[str]:
    with load_model(folder, trust_code=True) as classifier:
        return [classifier.labels[i] for i in classifier.predict_proba(texts).argmax(axis=1)]


def _leaderboard(selection: ModelSelection, winner: CrossValidation) -> Leaderboard:
    """On the winner's folds. A model that ran on fewer is listed as incomplete."""
    assert selection.splits.folds
    count, store = len(winner.results), selection.store
    benchmark = first_folds(selection.splits.folds, count)
    scored = [one for one in selection.models if one.results]
    with store.writing():
        register([one.job(benchmark, fold) for one in scored for fold in range(count)], store)
    groups, _ = gather(store, benchmarks=[benchmark.id], models=[one.name for one in scored])
    return build_leaderboard([g for g in groups if g.newest.dataset == benchmark.dataset.name])


def _passed_over(
    selection: ModelSelection, considered: Sequence[CrossValidation]
) -> dict[str, str]:
    losing = selection.losing_entities()
    untried = OUT_OF_TIME.reason if selection.splits.folds else "too few rows to compare models"
    return {
        one.name: "the entities would be lost" if one in losing else one.stopped or untried
        for one in selection.models
        if one not in considered
    }
