"""The scores that an entry is published with, and how near a rerun must come to them."""

from collections.abc import Iterable, Mapping

from niyet.results.arrays import SeedPredictions
from niyet.results.schema import TYPED
from niyet.scoring.metrics import HEADLINE_METRICS, median_scores, score_run

DIGITS = 6
# Other hardware rounds differently, so the same seed doesn't give the same network.
TOLERANCE = 0.01


def claimed_scores(runs: Iterable[SeedPredictions]) -> dict[str, float]:
    """As on the leaderboard: pooled over each seed's folds, and the median over the seeds."""
    return {name: round(value, DIGITS) for name, value in median_scores(map(_scores, runs)).items()}


def headline(scores: Mapping[str, float]) -> dict[str, float]:
    """Those that a submission must state, and a rerun must give again."""
    return {n: value for n, value in scores.items() if n in HEADLINE_METRICS or n.startswith(TYPED)}


def missed(published: Mapping[str, float], rerun: Mapping[str, float]) -> list[str]:
    """The headline scores that the rerun didn't give again."""
    return [
        name
        for name, stated in headline(published).items()
        if round(abs(rerun.get(name, 0) - stated), DIGITS) > TOLERANCE
    ]


def _scores(run: SeedPredictions) -> dict[str, float]:
    scores = score_run(run)
    for name, predicted in run.perturbed.items():
        scores[f"{TYPED}{name}:accuracy"] = score_run(run.with_labels(predicted))["accuracy"]
    return scores
