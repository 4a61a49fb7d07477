"""What `niyet compare` says."""

from collections.abc import Sequence
from dataclasses import asdict

from niyet.report.labels import MODEL_WRITTEN
from niyet.report.tables import Table, json_text, plain_table
from niyet.report.text import difference_cells, percent
from niyet.report.warnings import as_notes
from niyet.scoring.bootstrap import ALPHA
from niyet.scoring.comparison import Difference
from niyet.scoring.metrics import METRICS


def comparison_text(differences: Sequence[Difference], top: int) -> str:
    wins = [_wins_table(d, top) for d in differences if top and (d.wins_a or d.wins_b)]
    return "\n".join(map(plain_table, [_summary(differences), *wins]))


def comparison_json(differences: Sequence[Difference]) -> str:
    return json_text({"differences": list(map(asdict, differences))})


def _summary(differences: Sequence[Difference]) -> Table:
    first = differences[0]
    rows = [
        [
            f"{d.dataset} ({MODEL_WRITTEN})" if d.model_written else d.dataset,
            percent(d.score_a),
            percent(d.score_b),
            *difference_cells(d.difference, d.interval, d.p_value),
            "can't tell" if d.p_value >= ALPHA else d.model_a if d.difference > 0 else d.model_b,
        ]
        for d in differences
    ]
    headers = ["Dataset", first.model_a, first.model_b, "Difference", "95% interval", "p", "Better"]
    title = f"{METRICS[first.metric].label}, paired bootstrap"
    notes = []
    for d in differences:
        notes += as_notes(d.model_a, d.dataset, d.warnings_a)
        notes += as_notes(d.model_b, d.dataset, d.warnings_b)
    return Table(title, headers, rows, notes, text_columns=(0, 6))


def _wins_table(d: Difference, top: int) -> Table:
    rows = [
        [model, gap.intent, str(gap.rows), percent(gap.f1_a), percent(gap.f1_b)]
        for model, wins in ((d.model_a, d.wins_a), (d.model_b, d.wins_b))
        for gap in wins[:top]
    ]
    note = (
        f"Intents won: {len(d.wins_a)} by {d.model_a}, {len(d.wins_b)} by {d.model_b}. "
        "These gaps are not tested, and on a few rows they are often luck."
    )
    headers = ["Won by", "Intent", "Rows", d.model_a, d.model_b]
    return Table(f"{d.dataset}: F1 of the intents that differ most", headers, rows, [note], (0, 1))
