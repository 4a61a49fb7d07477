"""Texts that occur more than once, and near copies."""

from collections.abc import Iterable

from niyet.data.audit.findings import Case, Finding, IndexedDataset, counted, grouped
from niyet.data.dataset import Row


def conflicts(data: IndexedDataset) -> Finding:
    groups = [rows for rows in data.by_text.values() if len({row.intent for row in rows}) > 1]
    return Finding(
        "conflicts",
        f"{counted(len(groups), 'text')} under more than one intent",
        "No model can get all of these right. Keep each text under one intent, or reword it.",
        [Case(rows) for rows in sorted(groups, key=len, reverse=True)],
    )


def leaks(data: IndexedDataset) -> Finding:
    cases, leaked = [], 0
    for rows in grouped(data.duplicates.groups, data.dataset.rows).values():
        test = [row for row in rows if row.split == "test"]
        if test and (train := [row for row in rows if row.split == "train"]):
            cases.append(Case(test + train))
            leaked += len(test)
    return Finding(
        "leaks",
        f"{counted(leaked, 'test row')} also in train, or nearly",
        "They flatter scores on the official split. Take them out of one part, or use --split cv.",
        cases,
    )


def duplicates(data: IndexedDataset) -> Finding:
    groups = [rows for rows in _copies(data) if len(rows) > 1]
    return Finding(
        "duplicates",
        counted(sum(len(rows) - 1 for rows in groups), "duplicate row"),
        "Copies share a fold, but each counts in the score. Delete them, unless they mirror "
        "how often people say it.",
        [Case(rows) for rows in sorted(groups, key=len, reverse=True)],
    )


def near_duplicates(data: IndexedDataset) -> Finding:
    """With one row for each text, since `duplicates` lists the others."""
    group_of = dict(zip(data.dataset.rows, data.duplicates.groups, strict=True))
    firsts = [rows[0] for rows in _copies(data)]
    found = grouped((f"{row.intent}\0{group_of[row]}" for row in firsts), firsts)
    groups = [rows for rows in found.values() if len(rows) > 1]
    return Finding(
        "near_duplicates",
        f"{counted(sum(map(len, groups)), 'text')} nearly the same as another",
        "They share a fold, and teach a model little more than one of them does. Vary the wording.",
        [Case(rows) for rows in sorted(groups, key=len, reverse=True)],
    )


def skipped_rows(data: IndexedDataset) -> Finding:
    places = data.dataset.skipped
    return Finding(
        "skipped_rows",
        f"{counted(len(places), 'row')} skipped for lack of a text or an intent",
        "Fill them in, or delete them.",
        [Case([], place) for place in places],
    )


def _copies(data: IndexedDataset) -> Iterable[list[Row]]:
    """The rows of each distinct text of each intent."""
    rows = data.dataset.rows
    keys = (f"{row.intent}\0{key}" for row, key in zip(rows, data.duplicates.texts, strict=True))
    return grouped(keys, rows).values()
