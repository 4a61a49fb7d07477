"""Tells what is wrong with a dataset before anything is trained on it."""

import logging
from collections.abc import Collection, Iterable

from niyet.data.audit import checks
from niyet.data.audit.findings import CHECKS, Audit, Case, Finding, IndexedDataset
from niyet.data.dataset import Dataset
from niyet.errors import first_few

logger = logging.getLogger(__name__)

_BY_MODEL = ("wrong_labels", "overlapping_intents")
_LEARNED = ("conflicts", "broken_letters", "same_names", "empty_intents", "similar_names")


def audit_dataset(dataset: Dataset, folds: int, ignore: Collection[str] = ()) -> Audit:
    from niyet.data.audit.wrong_labels import NOT_CHECKED, find_suspects, likely_wrong, overlaps

    data, wanted = IndexedDataset(dataset, folds), CHECKS.keys() - ignore
    found, suspects, notes = _run(wanted.difference(_BY_MODEL), data), None, []
    if not wanted.isdisjoint(_BY_MODEL):
        if (suspects := find_suspects(data)) is not None:
            found.append(Finding("wrong_labels", *likely_wrong(suspects)))
            found.append(Finding("overlapping_intents", *overlaps(data, suspects)))
        else:
            notes.append(NOT_CHECKED)
    findings = _in_order(finding for finding in found if finding.check in wanted)
    names = dataset.intents
    return Audit(dataset.name, len(dataset), len(names), findings, suspects or [], notes, names)


def quick_summary(dataset: Dataset, folds: int) -> str:
    """The errors and warnings, in one line."""
    serious = (name for name, severity in CHECKS.items() if severity != "hint")
    findings = _run(serious, IndexedDataset(dataset, folds))
    size = f"{dataset.name}: {len(dataset):,} rows, {len(dataset.intents):,} intents"
    if not findings:
        return f"{size}; the quick checks found nothing"
    return f"{size}; {'; '.join(finding.title for finding in findings)} (see niyet audit)"


def warn_of_faults(dataset: Dataset) -> None:
    """A warning for each kind of fault that a model would learn. It fits no model."""
    for finding in _run(_LEARNED, IndexedDataset(dataset, folds=0)):
        cases = first_few(list(map(_in_brief, finding.cases)), 5)
        logger.warning("%s: %s (see niyet audit)", finding.title, cases)


def _in_brief(case: Case) -> str:
    labels = " and ".join(dict.fromkeys(row.intent for row in case.rows))
    return f"[{case.note}]" if case.note else f"['{case.rows[0].text:.100}' under {labels}]"


def _run(names: Iterable[str], data: IndexedDataset) -> list[Finding]:
    return _in_order(Finding(name, *getattr(checks, name)(data)) for name in names)


def _in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Those that have cases, the most serious first."""
    found = (finding for finding in findings if finding.cases)
    return sorted(found, key=lambda finding: list(CHECKS).index(finding.check))
