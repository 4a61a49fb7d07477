"""Micro-averaged F1 of entities. A span counts when its row, both ends and its label are right."""

from niyet.results.arrays import Array, Labels, SeedPredictions
from niyet.scoring.bootstrap import Bootstrap
from niyet.scoring.metrics.intents import ratio
from niyet.scoring.metrics.scorer import Predicted, Scorer, Scores


class SpanScorer(Scorer):
    def predictions(self, run: SeedPredictions) -> Predicted | None:
        return run.spans

    def score(self, gold: Labels, predicted: Predicted) -> Scores:
        return {"span_f1": float(ratio(*predicted.sum(axis=1)))}

    def replicates(self, predicted: Predicted, bootstrap: Bootstrap) -> dict[str, Array]:
        return {"span_f1": ratio(*map(bootstrap.total, predicted))}

    def row_weights(self, metric: str, gold: Labels, seeds: Predicted) -> Array:
        spans_in_row: Array = seeds[:, 1].mean(axis=0)
        return spans_in_row
