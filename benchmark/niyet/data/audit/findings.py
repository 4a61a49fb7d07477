"""An audit's input and results."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeVar

from niyet.data.dataset import Dataset, Row
from niyet.data.duplicates import Duplicates, text_key

T = TypeVar("T")
Severity = Literal["error", "warning", "hint"]
# Most serious first. A hint takes a person's judgment, so it never fails a strict audit.
CHECKS: dict[str, Severity] = {
    "conflicts": "error",
    "leaks": "error",
    "broken_letters": "error",
    "same_names": "error",
    "unseen_intents": "error",
    "skipped_rows": "warning",
    "empty_intents": "warning",
    "small_intents": "warning",
    "similar_names": "warning",
    "duplicates": "warning",
    "wrong_labels": "hint",
    "overlapping_intents": "hint",
    "near_duplicates": "hint",
    "imbalance": "hint",
    "plain_letters": "hint",
}


@dataclass(frozen=True)
class Case:
    """Rows that are to be looked at together."""

    rows: Sequence[Row]
    note: str = ""


@dataclass(frozen=True)
class Finding:
    check: str
    title: str
    advice: str
    cases: Sequence[Case] = field(repr=False)

    @property
    def severity(self) -> Severity:
        return CHECKS[self.check]


@dataclass(frozen=True)
class Suspect:
    row: Row
    suggested: str
    score: float
    """The log-odds of the suggested intent against the row's own."""
    probability: float
    """Of the suggested intent."""
    mislabelled: float
    """The probability that the row's own label is wrong."""


@dataclass(frozen=True)
class Audit:
    dataset: str
    rows: int
    intents: int
    findings: list[Finding]
    suspects: list[Suspect] = field(repr=False)
    """Every row that was predicted as another intent, the most doubtful label first."""
    notes: list[str]

    @property
    def ok(self) -> bool:
        """There is no error and no warning."""
        return all(finding.severity == "hint" for finding in self.findings)


@dataclass(frozen=True)
class IndexedDataset:
    """A dataset with the groupings that several checks need."""

    dataset: Dataset
    folds: int

    @cached_property
    def duplicates(self) -> Duplicates:
        return Duplicates.of(self.dataset.rows)

    @cached_property
    def by_text(self) -> dict[str, list[Row]]:
        """With the out-of-scope rows, which a shipped model learns too."""
        rows = (*self.dataset.rows, *self.dataset.out_of_scope_rows)
        return grouped((text_key(row.text) for row in rows), rows)

    @cached_property
    def by_intent(self) -> dict[str, list[Row]]:
        return grouped((row.intent for row in self.dataset.rows), self.dataset.rows)


def grouped(keys: Iterable[str], items: Iterable[T]) -> dict[str, list[T]]:
    groups = defaultdict(list)
    for key, item in zip(keys, items, strict=True):
        groups[key].append(item)
    return dict(groups)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
