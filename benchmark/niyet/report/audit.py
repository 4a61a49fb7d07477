"""An audit for a terminal or a program, and its doubtful rows as a sheet to label."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from niyet.data.audit.findings import Audit, Case, Finding, counted
from niyet.data.dataset import Row
from niyet.data.escaping import spell_out
from niyet.data.workbooks import Sheet
from niyet.logs.labelling import INTENT
from niyet.report.text import printable

JSON_VERSION = 1
ROWS_A_CASE = 4
TEXT_WIDTH = 100
_OF_LABELS = ("conflicts", "same_names", "similar_names", "wrong_labels", "overlapping_intents")
"""The checks whose findings another label can mend."""


def audit_text(audit: Audit, top: int) -> str:
    counts = Counter(finding.severity for finding in audit.findings)
    verdict = ", ".join(counted(n, severity) for severity, n in counts.items()) or "nothing found"
    lines = [f"{audit.dataset}: {audit.rows:,} rows, {audit.intents:,} intents: {verdict}"]
    for finding in audit.findings:
        lines += ["", f"{finding.severity}: {finding.title} [{finding.check}]"]
        lines.append(f"  {finding.advice}")
        for case in finding.cases[:top]:
            lines += (f"  {' ' if i else '-'} {line}" for i, line in enumerate(_case_lines(case)))
        if len(finding.cases) > top:
            lines.append(f"  and {len(finding.cases) - top:,} more (--top, or --format json)")
    lines += [line for note in audit.notes for line in ("", note)]
    return "".join(f"{printable(line)}\n" for line in lines)


def _case_lines(case: Case) -> Iterator[str]:
    if case.note:
        yield case.note
    # A row of each intent and split comes first, since those are what the case is about.
    firsts = {(row.intent, row.split): row for row in reversed(case.rows)}
    ordered = sorted(case.rows, key=lambda row: firsts[row.intent, row.split] is not row)
    for row in ordered[:ROWS_A_CASE]:
        text = row.text if len(row.text) <= TEXT_WIDTH else f"{row.text[:TEXT_WIDTH]}..."
        split = f" ({row.split})" if row.split else ""
        yield f'{row.place}{split}  {row.intent}  "{text}"'
    if len(case.rows) > ROWS_A_CASE:
        yield f"and {counted(len(case.rows) - ROWS_A_CASE, 'more row')}"


def audit_sheet(audit: Audit) -> Sheet:
    """The findings' rows come first, and then the others that a model took for another intent."""
    predicted = {suspect.row: suspect.suggested for suspect in audit.suspects}
    findings = (finding for finding in audit.findings if finding.check in _OF_LABELS)
    listed = [(row, f.check) for f in findings for case in f.cases for row in case.rows]
    checks: dict[Row, str | None] = {}
    for row, check in [*listed, *((suspect.row, None) for suspect in audit.suspects)]:
        checks.setdefault(row, check)
    rows = [
        [row.text, row.intent, predicted.get(row), None, check, row.place]
        for row, check in checks.items()
    ]
    header = ["text", "labelled_as", "predicted_intent", INTENT, "check", "place"]
    return Sheet("To label", header, rows)


def audit_json(audit: Audit) -> str:
    content = {
        "format_version": JSON_VERSION,
        "dataset": audit.dataset,
        "rows": audit.rows,
        "intents": audit.intents,
        "ok": audit.ok,
        "findings": list(map(_finding, audit.findings)),
        "suspects": [
            _row(suspect.row) | {"suggested": suspect.suggested, "score": round(suspect.score, 4)}
            for suspect in audit.suspects
        ],
        "notes": audit.notes,
    }
    return spell_out(json.dumps(content, indent=2, ensure_ascii=False)) + "\n"


def _finding(finding: Finding) -> dict[str, Any]:
    fields = {name: getattr(finding, name) for name in ("check", "severity", "title", "advice")}
    cases = [{"note": case.note, "rows": list(map(_row, case.rows))} for case in finding.cases]
    return fields | {"cases": cases}


def _row(row: Row) -> dict[str, Any]:
    return {name: getattr(row, name) for name in ("id", "place", "split", "intent", "text")}
