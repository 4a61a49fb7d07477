"""Micro-averaged F1 of entities. A span counts when its row, both ends and its label are right."""

from collections.abc import Sequence
from dataclasses import replace

from niyet.data.dataset import Entity, Example
from niyet.results.arrays import Array, Labels, SeedPredictions
from niyet.scoring.bootstrap import Bootstrap
from niyet.scoring.metrics.intents import ratio
from niyet.scoring.metrics.scorer import Predicted, Scorer, Scores


def scorable(rows: Sequence[Example], found: Sequence[Sequence[Entity]]) -> list[list[Entity]]:
    """What was found in each row, less what the rows can't judge: the entities of an unannotated
    row, and the roles or groups of a type that has none in any row.
    """
    with_roles = {one.type for row in rows for one in row.entities if one.role}
    with_groups = {one.type for row in rows for one in row.entities if one.group}

    def judged(one: Entity) -> Entity:
        role = one.role if one.type in with_roles else None
        return replace(one, role=role, group=one.group if one.type in with_groups else None)

    pairs = zip(rows, found, strict=True)
    return [list(map(judged, own)) if row.annotated else [] for row, own in pairs]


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
