"""What `niyet compare` says."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from niyet.report import tables
from niyet.report.labels import (
    COSTS,
    MODEL_WRITTEN,
    SHARED,
    SHARED_NOTE,
    TRAINED_ON,
    USAGE,
    gain_cell,
)
from niyet.report.tables import Table, table_of
from niyet.report.text import difference_cells, dollars, in_words, percent
from niyet.report.warnings import as_notes
from niyet.scoring.bootstrap import ALPHA
from niyet.scoring.cascade import Cascade
from niyet.scoring.comparison import Comparison, Difference
from niyet.scoring.metrics import METRICS

FORMATS = ("table", "json", "markdown", "latex")
_UNITS = "Scores are in percent. A difference is the first less the second, in points."


def render_comparison(found: Comparison, format: str, details: bool = False, top: int = 5) -> str:
    """Without `details`, only one pair in a terminal gets its cascades and intents."""
    if format == "json":
        lists = {"differences": list(found), "means": found.means}
        return tables.json_text({name: list(map(asdict, one)) for name, one in lists.items()})
    pairs = list(dict.fromkeys((d.model_a, d.model_b) for d in found))
    listed = [_summary(found, pairs)]
    if details or (format == "table" and len(pairs) == 1):
        listed += _cascade_tables(found)
        listed += [_wins_table(d, top) for d in found if top and (d.wins_a or d.wins_b)]
    if format == "table":
        return "\n".join(map(tables.plain_table, listed))
    listed[0] = replace(listed[0], notes=[_UNITS, *listed[0].notes])
    drawn = tables.as_latex if format == "latex" else tables.as_markdown
    return drawn(list(map(_with_minus_signs, listed)), [])


def _summary(found: Comparison, pairs: Sequence[tuple[str, str]]) -> Table:
    ordered = sorted([*found, *found.means], key=lambda d: pairs.index((d.model_a, d.model_b)))
    # One pair's names head the scores, and several pairs' get columns of their own.
    heads = ["Model A", "Model B", "Dataset", "A", "B"] if pairs[1:] else ["Dataset", *pairs[0]]
    rows = [
        [
            *([d.model_a, d.model_b] if pairs[1:] else []),
            _name(d),
            percent(d.score_a),
            percent(d.score_b),
            *difference_cells(d.difference, d.interval, d.p_value),
            _better(d),
        ]
        for d in ordered
    ]
    notes = [
        f"{_name(d)} is over {in_words(d.datasets)}, each counting the same." for d in found.means
    ]
    for d in ordered:
        notes += as_notes(d.model_a, d.dataset, d.warnings_a)
        notes += as_notes(d.model_b, d.dataset, d.warnings_b)
    notes += [f"On {d.dataset}, {one} was {TRAINED_ON}." for d in found for one in d.trained_on_it]
    if len(pairs) > 1:
        notes.append("No p-value is corrected for the number of comparisons.")
    return Table(
        f"{METRICS[found[0].metric].label}, paired bootstrap",
        [*heads, "Difference", "95% interval", "p", "Better"],
        rows,
        list(dict.fromkeys(notes)),
        text_columns=(*range(len(heads) - 2), len(heads) + 3),
    )


def _name(d: Difference) -> str:
    return f"{d.dataset} ({MODEL_WRITTEN})" if d.model_written else d.dataset


def _better(d: Difference) -> str:
    if d.trained_on_it:
        return "not ranked"
    return "can't tell" if d.p_value >= ALPHA else d.model_a if d.difference > 0 else d.model_b


def _cascade_tables(found: Comparison) -> list[Table]:
    """The notes that they share are under the last."""
    cascades = [(d, d.cascade) for d in found if d.cascade]
    listed = [_cascade_table(d, cascade) for d, cascade in cascades]
    notes = list(dict.fromkeys(note for _, one in cascades for note in _cascade_notes(one)))
    return [*listed[:-1], *(replace(last, notes=notes) for last in listed[-1:])]


def _cascade_table(d: Difference, cascade: Cascade) -> Table:
    first, second = cascade.first, cascade.second
    ends = {0.0: f"none: {first} alone", 1.0: f"all: {second} alone"}
    title = f"{d.dataset}: {first} answers, and hands its least sure messages to {second}"
    if not (steps := cascade.points):
        scores = {d.model_a: d.score_a, d.model_b: d.score_b}
        rows = [[ends[0], percent(scores[first])], [ends[1], percent(scores[second])]]
        return Table(title, ["Handed on", METRICS[d.metric].label], rows, text_columns=(0,))
    price, latency = USAGE["price_per_1000"], COSTS["latency_ms"]
    times = [None if p.latency_ms is None else latency.written(p.latency_ms) for p in steps]
    prices = ["" if p.price_per_1000 is None else dollars(p.price_per_1000) for p in steps]
    columns = [
        ("Handed on", [ends.get(p.handed_on, f"{p.handed_on:.0%}") for p in steps]),
        (METRICS[d.metric].label, [percent(p.score) for p in steps]),
        ("Gain (95% interval)", [gain_cell(p.gain) if p.gain else "" for p in steps]),
        (price.header, prices),
        (latency.header, [time + SHARED * cascade.shared if time else "" for time in times]),
    ]
    return table_of(title, columns, texts=("Handed on",))


def _cascade_notes(cascade: Cascade) -> list[str]:
    steps = cascade.points
    if not steps:
        return [f"{cascade.first} gave no confidences, so its least sure messages aren't known."]
    notes = {
        "Price/1,000 is that of 1,000 messages. A model without a price counts as free.": (
            steps[0].price_per_1000 is not None
        ),
        "Latency is that of the first model, plus the second's for the fraction handed on.": (
            steps[1].latency_ms is not None
        ),
        f"{cascade.first} and {cascade.second} ran on different hardware, so their latencies "
        f"can't be added, and {cascade.first} may not be the quicker.": cascade.mixed_hardware,
        SHARED_NOTE: cascade.shared and not cascade.mixed_hardware,
    }
    return [note for note, holds in notes.items() if holds]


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


def _with_minus_signs(table: Table) -> Table:
    """In place of hyphens, in the columns of numbers."""
    rows = [
        [
            text if place in table.text_columns else text.replace("-", "\N{MINUS SIGN}")
            for place, text in enumerate(row)
        ]
        for row in table.rows
    ]
    return replace(table, rows=rows)
