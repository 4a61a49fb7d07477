"""What `review` found: as a workbook to label, and as a summary for the terminal."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

from niyet.data.workbooks import Sheet
from niyet.logs.labelling import ToLabel, to_label, written
from niyet.logs.reviewing import Review, ReviewRow
from niyet.report.tables import Table, as_text
from niyet.report.text import percent, shortened

_GROUPS_SHOWN, _TEXT_WIDTH = 10, 50
_MOST_SET_ASIDE = 1000  # enough to see what they are


def workbook(review: Review, suffix: str) -> str | bytes:
    """A CSV file has only the first sheet, so the rows describe their groups too."""
    sheets = [to_label([_to_label(row, review) for row in review.rows])]
    if review.groups:
        header = ["group", "group_size", "suggested_name", "nearest_intent", "mean_confidence"]
        rows = [
            (
                *(group.number, group.messages, group.suggested_name, group.nearest_intent),
                *(group.confidence, "\n".join(group.typical_texts)),
            )
            for group in review.groups
        ]
        sheets.append(Sheet("Groups", [*header, "most_typical"], rows))
    if aside := list(islice(review.set_aside.items(), _MOST_SET_ASIDE)):
        sheets.append(Sheet("Set aside", ["gibberish", "count"], aside))
    return written(sheets, review.intents, suffix)


def _to_label(row: ReviewRow, review: Review) -> ToLabel:
    extra = {"confidence": row.confidence, "second_intent": row.second_intent}
    plain = ToLabel(row.text, row.predicted_intent, row.count, row.group, row.entities, extra)
    if not row.group:
        return plain
    group = review.groups[row.group - 1]
    about = {"suggested_name": group.suggested_name, "nearest_intent": group.nearest_intent}
    return replace(plain, extra={**extra, "group_size": group.messages, **about})


def summary(review: Review, output: Path) -> str:
    notes = [f"Read {_counted(review.messages, 'message')}, {review.distinct:,} of them distinct."]
    if aside := sum(review.set_aside.values()):
        notes.append(f"Set {_counted(aside, 'message')} aside as gibberish or empty.")
    if review.masked:
        notes.append(f"Masked the long numbers in {_counted(review.masked, 'message')} with zeros.")
    if not review.groups:
        notes.append("No group of them looks like a new intent.")
    elif review.compared < review.distinct:
        notes.append(f"The groups' sizes are estimated from a sample of {review.compared:,}.")
    grouped = sum(bool(row.group) for row in review.rows)
    within = f", {grouped:,} of them in {_counted(len(review.groups), 'group')}" if grouped else ""
    notes.append(f"Wrote {_counted(len(review.rows), 'row')} to {output}{within}.")
    notes.append(f"Fill in its intent column, and run: niyet apply {output} --to YOUR_DATA")
    return as_text([_groups(review)] if review.groups else [], notes)


def _groups(review: Review) -> Table:
    headers = ["Group", "Messages", "Suggested name", "Nearest intent", "Confidence"]
    rows = [
        [
            *(str(group.number), f"{group.messages:,}", shortened(group.suggested_name, 30)),
            *(group.nearest_intent, percent(group.confidence)),
            shortened(" ".join(group.typical_texts[0].split()), _TEXT_WIDTH),
        ]
        for group in review.groups[:_GROUPS_SHOWN]
    ]
    title = "Groups that may be new intents"
    return Table(title, [*headers, "Typical text"], rows, text_columns=(2, 3, 5))


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
