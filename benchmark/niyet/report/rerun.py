"""What `niyet reproduce` says."""

from collections.abc import Mapping

from niyet.report.labels import PERTURBATION_LABELS
from niyet.report.leaderboard.columns import header, points
from niyet.report.tables import Table
from niyet.report.text import percent
from niyet.results.schema import TYPED


def scores_table(
    title: str, published: Mapping[str, float], rerun: Mapping[str, float], notes: list[str]
) -> Table:
    rows = [
        [
            *(_label(name), percent(stated), percent(rerun.get(name))),
            points(rerun[name] - stated) if name in rerun else "",
        ]
        for name, stated in published.items()
    ]
    return Table(title, ["Score", "Published", "Rerun", "Difference"], rows, notes, (0,))


def outcome(family: str, changed: bool, ok: bool) -> list[str]:
    said = "Reproduced, to within a point." if ok else "Not reproduced: over a point apart."
    change = (
        f"The version of the {family} family, or a file that the model reads, has changed since "
        "the entry was run, so its scores may differ."
    )
    return [said, change] if changed else [said]


def _label(name: str) -> str:
    if not name.startswith(TYPED):
        return header(name)
    perturbation, _, metric = name.removeprefix(TYPED).partition(":")
    return f"{header(metric)}, {PERTURBATION_LABELS.get(perturbation, perturbation).lower()}"
