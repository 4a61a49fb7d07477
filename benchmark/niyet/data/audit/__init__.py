"""Tells what is wrong with a dataset before anything is trained on it."""

import logging
from collections.abc import Collection

from niyet.data.audit import intents, letters, repeats
from niyet.data.audit.findings import CHECKS, Audit, Case, Finding, IndexedDataset
from niyet.data.dataset import Dataset
from niyet.errors import first_few

logger = logging.getLogger(__name__)


def audit_dataset(dataset: Dataset, folds: int, ignore: Collection[str] = ()) -> Audit:
    from niyet.data.audit import labels

    data = IndexedDataset(dataset, folds)
    found = [*_quick_findings(data), intents.imbalance(data), letters.plain_letters(data)]
    if "near_duplicates" not in ignore:
        found.append(repeats.near_duplicates(data))
    suspects, notes = None, []
    if not {"wrong_labels", "overlapping_intents"} <= set(ignore):
        if (suspects := labels.find_suspects(data)) is not None:
            found += [labels.wrong_labels(suspects), labels.overlaps(data, suspects)]
        else:
            notes.append(labels.NOT_CHECKED)
    findings = _in_order([f for f in found if f.check not in ignore])
    return Audit(dataset.name, len(dataset), len(dataset.intents), findings, suspects or [], notes)


def quick_summary(dataset: Dataset, folds: int) -> str:
    """One line, from the checks that need no model."""
    findings = _in_order(_quick_findings(IndexedDataset(dataset, folds)))
    size = f"{dataset.name}: {len(dataset):,} rows, {len(dataset.intents):,} intents"
    if not findings:
        return f"{size}; the quick checks found nothing"
    return f"{size}; {'; '.join(finding.title for finding in findings)} (see niyet audit)"


def warn_of_faults(dataset: Dataset) -> None:
    """A warning for each kind of fault that a model would learn. It fits no model."""
    data = IndexedDataset(dataset, folds=0)
    checks = (
        repeats.conflicts,
        letters.broken_letters,
        intents.same_names,
        intents.empty_intents,
        intents.similar_names,
    )
    for finding in _in_order([check(data) for check in checks]):
        cases = first_few(list(map(_in_brief, finding.cases)), 5)
        logger.warning("%s: %s (see niyet audit)", finding.title, cases)


def _in_brief(case: Case) -> str:
    labels = " and ".join(dict.fromkeys(row.intent for row in case.rows))
    return f"[{case.note}]" if case.note else f"['{case.rows[0].text:.100}' under {labels}]"


def _quick_findings(data: IndexedDataset) -> list[Finding]:
    checks = (
        repeats.conflicts,
        repeats.leaks,
        repeats.duplicates,
        repeats.skipped_rows,
        intents.unseen_intents,
        intents.empty_intents,
        letters.broken_letters,
        intents.same_names,
        intents.similar_names,
        intents.small_intents,
    )
    return [check(data) for check in checks]


def _in_order(findings: list[Finding]) -> list[Finding]:
    """Those that have cases, the most serious first."""
    found = (finding for finding in findings if finding.cases)
    return sorted(found, key=lambda finding: list(CHECKS).index(finding.check))
