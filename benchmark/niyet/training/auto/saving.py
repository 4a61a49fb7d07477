"""Fits the best model that there is time for on all the rows, and tries it on a test part."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from niyet.data.duplicates import Duplicates
from niyet.data.limits import shortened
from niyet.errors import InputError, NiyetError
from niyet.inference.manifest import read_manifest
from niyet.models.custom import save_code
from niyet.models.loading import load_model
from niyet.runs.attempt import Failure, Work
from niyet.runs.backends.timed import OUT_OF_TIME
from niyet.scoring.bootstrap import Estimate
from niyet.scoring.fallback import OperatingPoint
from niyet.scoring.selection import estimate
from niyet.training.auto.contender import Contender
from niyet.training.auto.race import Race
from niyet.training.final_fit import Display, fit_into
from niyet.training.folds import out_of_fold

Saved = tuple[Contender, list[Contender], OperatingPoint | None]
"""The winner, those that it was chosen from, and its threshold."""


class _NotSavedError(NiyetError):
    pass


def save_best(race: Race, draft: Path, out: Path, display: Display) -> Saved:
    """`draft` is to take the place of `out`."""
    error = None
    for contender, among in _best_first(race):
        _protect_earlier_model(race, contender, out)
        try:
            return contender, among, _save(race, contender, draft, display)
        except _NotSavedError as failed:
            error = failed
            for path in list(draft.iterdir()):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
    raise NiyetError(f"no model could be saved: {error}")


def score_on_test(race: Race, winner: Contender, draft: Path) -> Estimate | None:
    """Of the saved model itself. None without a test part, or the time for it."""
    if not (rows := race.splits.test.rows):
        return None
    texts = [shortened(row.text) for row in rows]
    job = winner.job(race.splits.training)
    predicted = winner.run(job, partial(_top_intents, draft, texts), race.finish_by)
    if isinstance(predicted, Failure):
        return None
    labels = np.unique([*(row.intent for row in rows), *predicted], return_inverse=True)[1]
    groups = np.array(Duplicates.of(rows).numbers())
    return estimate(labels[: len(rows)], labels[len(rows) :], groups)


def _best_first(race: Race) -> Iterator[tuple[Contender, list[Contender]]]:
    """Each is chosen anew, from those that the time left still allows."""
    tried: list[Contender] = []
    while among := [one for one in race.eligible() if one not in tried]:
        tried.append(race.best(among))
        yield tried[-1], among
    for one in () if race.splits.folds else race.contenders:
        if one.candidate.best_guess and race.budget.left > 0 and race.prepare(one):
            yield one, []
    if race.floor not in tried:
        race.prepare(race.floor)
        yield race.floor, [race.floor] if race.floor.results else []


def _protect_earlier_model(race: Race, contender: Contender, out: Path) -> None:
    """One that lacks a score or some rows replaces only a copy of itself that is no better."""
    rows, unused = len(race.splits.training.dataset), race.splits.unused_rows
    if contender.results and not unused:
        return
    try:
        earlier = read_manifest(out)
        earlier.verify(out)
    except InputError:
        return
    loses_threshold = (earlier.threshold or earlier.coverage_curve) and not contender.results
    if earlier.name == contender.name and earlier.rows <= rows and not loses_threshold:
        return
    if unused:
        lack = f"the budget allows for only {rows:,} of {rows + unused:,} rows"
    elif race.splits.folds:
        lack = f"{contender.name} has no score ({contender.stopped or OUT_OF_TIME.reason})"
    else:
        lack = "there are too few rows to score a new one"
    advice = "a larger --budget" if race.splits.folds else "more rows"
    raise NiyetError(f"the model in {out} stays: {lack}; give {advice}, or another --out")


def _save(race: Race, contender: Contender, draft: Path, display: Display) -> OperatingPoint | None:
    training, deadline = race.splits.training, race.save_by(contender)
    if not contender.start(training, deadline):
        raise _NotSavedError(f"{contender.name}: {contender.stopped}")
    final = contender.job(training)
    predictions = out_of_fold(contender.results) if contender.results else None
    point = predictions.operating_point() if predictions else None
    save_code(final.model.code, draft)
    with display([final]) as observer:

        def run(work: Work[None]) -> None:
            if failure := contender.run(final, work, deadline, partial(observer.advanced, final)):
                observer.ended(final, failure)
                contender.stop(failure)
                raise _NotSavedError(f"{contender.name}: {failure.reason}")

        observer.started(final)
        fit_into(draft, final, run, predictions, point.threshold if point else 0)
        observer.ended(final, None)
    return point


def _top_intents(folder: Path, texts: list[str], *_: object) -> list[str]:
    with load_model(folder, trust_code=True) as classifier:
        return [classifier.labels[i] for i in classifier.predict_proba(texts).argmax(axis=1)]
