"""The scores that a submission states, worked out from its predictions."""

from collections.abc import Iterable, Sequence

from niyet.errors import InputError, summarize
from niyet.results.arrays import SeedPredictions
from niyet.results.predictions import read_predictions
from niyet.results.schema import JobResult
from niyet.results.store import DAMAGE
from niyet.scoring.claims import claimed_scores


def scores_of(seeds: Iterable[Sequence[JobResult]]) -> dict[str, float]:
    return claimed_scores(map(_read, seeds))


def _read(folds: Sequence[JobResult]) -> SeedPredictions:
    try:
        return read_predictions(folds[0].record.seed, [job.predictions for job in folds])
    except DAMAGE as error:
        raise InputError(f"damaged predictions ({summarize(error)})") from None
