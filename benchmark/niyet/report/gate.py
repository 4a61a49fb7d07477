"""What `niyet evaluate` says."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict

from niyet.data.out_of_scope import INTENT as OUT_OF_SCOPE
from niyet.errors import first_few
from niyet.gate.scores import LABELS, Comparison, Evaluation
from niyet.report.tables import Table, json_text, plain_table
from niyet.report.text import difference_cells, percent, percent_range, printable, shortened
from niyet.report.thresholds import choices_table, shown
from niyet.scoring.bootstrap import ALPHA
from niyet.scoring.thresholds import CoveragePoint

_WIDEST_INTENT, _MOST_NAMES = 40, 6


def evaluation_json(scores: Evaluation) -> str:
    return json_text({name: value for name, value in asdict(scores).items() if name != "curve"})


def evaluation_text(scores: Evaluation, top: int) -> str:
    tables = [_scores_table(scores)]
    if scores.against:
        tables.append(_changes_table(scores, scores.against))
        if top and scores.against.worse_intents:
            tables.append(_worse_table(scores.against, top))
    elif scores.curve:
        choices = choices_table("Thresholds, on these rows", _current(scores), scores.curve)
        tables += [choices] if len(choices.rows) > 1 else []
    if (worst := _intents_table(scores, top)).rows:
        tables.append(worst)
    failures = "".join(f"Failed: {printable(failure)}\n" for failure in scores.failures)
    verdict = failures or ("Passed every check.\n" if scores.against else "")
    return "\n".join(filter(None, [*map(plain_table, tables), verdict]))


def _scores_table(scores: Evaluation) -> Table:
    rows = [
        [LABELS[name], percent(getattr(scores, name)), percent_range(interval)]
        for name, interval in scores.intervals.items()
    ]
    title = f"{scores.model} on {scores.data}: {_rows(scores.n)}"
    return Table(title, ["Metric", "Score", "95% interval"], rows, list(_notes(scores)), (0,))


def _notes(scores: Evaluation) -> Iterator[str]:
    if len(scores.splits) > 1:
        yield f"Every part is scored ({_counted(scores.splits)}); --split takes one."
    elif scores.splits:
        yield f"The part that is scored: {_counted(scores.splits)}."
    if scores.skipped:
        yield f"Left out, for want of a text or an intent: {_rows(scores.skipped)}."
    reasons = f" ({_counted(scores.fallbacks)})" if scores.fallbacks else ""
    refused = _rows(sum(scores.fallbacks.values()))
    yield f"Fallbacks at the threshold of {shown(scores.threshold)}: {refused}{reasons}."
    if scores.out_of_scope_rows:
        yield f"Out of scope: {_rows(scores.out_of_scope_rows)}."
    yield f"Seen in training, with near copies: {_seen(scores.seen_in_training)}."
    if scores.unknown_intents:
        yield f"Unknown intents, whose rows count as wrong: {_counted(scores.unknown_intents)}."
        yield "--rename maps a label to an intent, and --out-of-scope-label to no intent."


def _changes_table(scores: Evaluation, against: Comparison) -> Table:
    rows = [
        [
            LABELS[name],
            percent(change.old),
            percent(change.new),
            *difference_cells(change.difference, change.interval, change.p_value),
            "" if change.p_value >= ALPHA else "better" if change.difference > 0 else "worse",
        ]
        for name, change in against.changes.items()
    ]
    notes = [
        f"Rows that only the new model gets right: {against.fixed:,}; only the old one: "
        f"{against.broken:,}.",
        f"Seen in the old model's training: {_seen(against.seen_in_training)}.",
    ]
    if against.threshold != scores.threshold:
        notes.append(
            f"The old model's threshold is {shown(against.threshold)}. A lower one answers more "
            "rows, out-of-scope ones too; --threshold tries another for the new model."
        )
    if against.new_intents:
        notes.append(
            f"Left out, as the old model never knew them: {_counted(against.new_intents)}."
        )
    if not against.worse:
        checked = ", ".join(LABELS[name] for name in against.checked)
        notes.append(f"Not significantly worse in {checked}, or in any one intent.")
    headers = ["Metric", "Old", "New", "Difference", "95% interval", "p", "Verdict"]
    title = f"{scores.model} against {against.model}: {_rows(against.n)}, paired bootstrap"
    return Table(title, headers, rows, notes, (0, 6))


def _worse_table(against: Comparison, top: int) -> Table:
    rows = [
        [
            _name(one.intent),
            f"{one.rows:,}",
            *map(percent, (one.old_f1, one.new_f1)),
            "dropped" if one.intent in against.dropped_intents else "lost" if one.lost else "",
        ]
        for one in against.worse_intents[:top]
    ]
    title = f"Intents that got worse ({len(rows)} of {len(against.worse_intents):,})"
    note = (
        "Dropped: the new model doesn't know the intent. "
        "Lost: its right answers fell by half or more, and significantly."
    )
    return Table(title, ["Intent", "Rows", "Old F1", "New F1", "Verdict"], rows, [note], (0, 4))


def _intents_table(scores: Evaluation, top: int) -> Table:
    """Without the unknown intents and the out-of-scope rows, which have lines of their own."""
    others = {*scores.unknown_intents, OUT_OF_SCOPE}
    known = [one for one in scores.intents if one.intent not in others]
    rows = [
        [
            _name(one.intent),
            f"{one.rows:,}",
            *map(percent, (one.f1, one.precision, one.recall)),
            _name(one.mistaken_for or ""),
        ]
        for one in known[:top]
        if one.f1 < 1
    ]
    headers = ["Intent", "Rows", "F1", "Precision", "Recall", "Mostly mistaken for"]
    return Table(f"Worst intents ({len(rows)} of {len(known):,})", headers, rows, [], (0, 5))


def _current(scores: Evaluation) -> CoveragePoint:
    answered = scores.n - sum(scores.fallbacks.values())
    figures = scores.coverage, scores.precision, scores.out_of_scope_recall
    intervals = scores.intervals.get("coverage"), scores.intervals.get("precision")
    return CoveragePoint(scores.threshold, answered, *figures, *intervals)


def _seen(rows: int | None) -> str:
    return "unknown, since its folder has no hashes" if rows is None else _rows(rows)


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def _counted(counts: Mapping[str, int]) -> str:
    return first_few([f"{_name(name)} {count:,}" for name, count in counts.items()], _MOST_NAMES)


def _name(intent: str) -> str:
    return shortened(intent, _WIDEST_INTENT)
