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
# What to do about each check's finding, the most serious first. A hint takes a person's judgment,
# so it never fails a strict audit.
_ADVICE: dict[Severity, dict[str, str]] = {
    "error": {
        "conflicts": "No model can get all of these right. Keep each text under one intent, or "
        "reword it.",
        "leaks": "Scores on the official split come out too high. Delete one of each, or use "
        "--split cv.",
        "broken_letters": "The text was read in the wrong encoding, here or earlier. Check "
        "--encoding, or export it again as UTF-8.",
        "same_names": "The names differ only in case, Turkish letters or separators, and each "
        "counts as an intent of its own. Keep one spelling.",
        "unseen_intents": "No model can get these right on the official split. Add examples to "
        "train, or, if the label means that no intent fits, name it with --out-of-scope-label.",
    },
    "warning": {
        "skipped_rows": "Fill them in, or delete them.",
        "empty_intents": "No model can predict them. Add examples, unless only a button or an "
        "event raises them.",
        "small_intents": "An intent needs as many distinct texts as there are folds. Add examples, "
        "or merge it into another.",
        "similar_names": "If one is a typo of the other, rename it.",
        "duplicates": "Copies share a fold, but each counts in the score. Delete them, unless they "
        "mirror how often people say it.",
    },
    "hint": {
        "wrong_labels": "A model trained on the other rows finds the label very unlikely. Read "
        "them from the top; some are only hard.",
        "overlapping_intents": "Merge the two, or add examples that tell them apart.",
        "near_duplicates": "A near copy teaches a model little that is new. Vary the wording.",
        "imbalance": "Accuracy hides how small intents do, so compare models by macro F1, and add "
        "examples.",
        "plain_letters": "Keep them if your users type that way. niyet run --retype plain shows "
        "the effect.",
    },
}
CHECKS = {check: severity for severity, checks in _ADVICE.items() for check in checks}


@dataclass(frozen=True)
class Case:
    """Rows that are to be looked at together."""

    rows: Sequence[Row]
    note: str = ""


Found = tuple[str, Sequence[Case]]
"""What a check returns: a title, and the cases that it sums up."""


@dataclass(frozen=True)
class Finding:
    check: str
    title: str
    cases: Sequence[Case] = field(repr=False)

    @property
    def severity(self) -> Severity:
        return CHECKS[self.check]

    @property
    def advice(self) -> str:
        return _ADVICE[self.severity][self.check]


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
    intent_names: tuple[str, ...] = field(default=(), repr=False)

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
