"""Texts that occur more than once, apart from case, punctuation and spacing."""

from niyet.data.audit.findings import Case, Finding, IndexedDataset, counted, grouped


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
    for rows in data.by_text.values():
        test = [row for row in rows if row.split == "test"]
        if test and (train := [row for row in rows if row.split == "train"]):
            cases.append(Case(test + train))
            leaked += len(test)
    return Finding(
        "leaks",
        f"{counted(leaked, 'test row')} also in train",
        "They flatter scores on the official split. Take them out of one part, or use --split cv.",
        cases,
    )


def duplicates(data: IndexedDataset) -> Finding:
    groups = [
        same
        for rows in data.by_text.values()
        if len(rows) > 1
        for same in grouped((row.intent for row in rows), rows).values()
        if len(same) > 1
    ]
    return Finding(
        "duplicates",
        counted(sum(len(rows) - 1 for rows in groups), "duplicate row"),
        "Copies share a fold, but each counts in the score. Delete them, unless they mirror "
        "how often people say it.",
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
