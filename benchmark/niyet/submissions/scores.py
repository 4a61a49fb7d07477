"""The scores that a submission states, worked out from its predictions."""

from collections.abc import Iterable, Sequence

from niyet.errors import InputError, summarize
from niyet.results.predictions import read_predictions
from niyet.results.schema import TYPED, JobResult
from niyet.results.store import DAMAGE
from niyet.scoring.metrics import HEADLINE_METRICS, median_scores, score_run

DIGITS = 6


def scores_of(seeds: Iterable[Sequence[JobResult]]) -> dict[str, float]:
    """As on the leaderboard: pooled over each seed's folds, and the median over the seeds."""
    scores = median_scores(map(_scores, seeds))
    return {name: round(value, DIGITS) for name, value in scores.items()}


def headline(scores: dict[str, float]) -> dict[str, float]:
    """Those that a submission must state, and a rerun must give again."""
    return {n: value for n, value in scores.items() if n in HEADLINE_METRICS or n.startswith(TYPED)}


def _scores(folds: Sequence[JobResult]) -> dict[str, float]:
    try:
        run = read_predictions(folds[0].record.seed, [job.predictions for job in folds])
    except DAMAGE as error:
        raise InputError(f"damaged predictions ({summarize(error)})") from None
    scores = score_run(run)
    for name, predicted in run.perturbed.items():
        scores[f"{TYPED}{name}:accuracy"] = score_run(run.with_labels(predicted))["accuracy"]
    return scores
