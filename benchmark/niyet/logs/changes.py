"""What labels and renames change in a dataset, whatever files hold it."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

from niyet.data import out_of_scope
from niyet.data.audit.checks import typo_keys
from niyet.data.audit.findings import counted, grouped
from niyet.data.dataset import Dataset, Row
from niyet.data.duplicates import text_key
from niyet.errors import InputError, first_few, nearest, suggest
from niyet.files import digest
from niyet.inference.refusals import is_fallback_intent
from niyet.logs.labelling import OUT_OF_SCOPE

logger = logging.getLogger(__name__)

_NAME = re.compile(r"(?![=#])(?=.*\w).+")
"""Not a spreadsheet's formula or error, nor a mark of doubt such as ?."""
_NUMBERED = re.compile(r"(.*?)([0-9]{1,15})")
_NO_INTENT = typo_keys(OUT_OF_SCOPE) | typo_keys("kapsam dışı")
_RASA_FALLBACK = "nlu_fallback"
"""Rasa raises it itself, so it takes no examples."""


class Change(NamedTuple):
    row: Row
    """As the data has it, or a new one."""
    intent: str
    is_out_of_scope: bool


@dataclass(frozen=True)
class Changes:
    added: list[Change]
    relabelled: list[Change]
    renamed: list[Change]
    renames: Mapping[str, str]
    unchanged: int
    """The labels that the data, or an earlier label, has already."""
    intents: list[str]
    """All that the labels and the renames name."""


def plan(
    dataset: Dataset,
    labels: Sequence[Row],
    renames: Mapping[str, str],
    new_intents: Collection[str],
    out_of_scope_label: str | None,
) -> Changes:
    """A label reaches every copy of its text, since a copy left behind would contradict it."""
    names = _Names(dataset, out_of_scope_label)
    renames = names.checked_renames(renames, new_intents)
    labels = [replace(row, intent=names.meant(row.intent, renames)) for row in labels]
    names.refuse_misspelt(labels, renames, new_intents)
    by_text = grouped((text_key(row.text) for row in labels), labels)
    _refuse_conflicts(by_text)
    relabelled, renamed, found, changing = [], [], set(), set()
    for rows, is_outside in ((dataset.rows, False), (dataset.out_of_scope_rows, True)):
        for row in rows:
            intent, key = renames.get(row.intent, row.intent), text_key(row.text) if labels else ""
            label = by_text[key][0].intent if key in by_text else intent
            change = Change(row, label, label in names.outside)
            found.add(key)
            is_same = change.is_out_of_scope if is_outside else label == intent
            if key in by_text and not is_same:
                relabelled.append(change)
                changing.add(key)
            elif intent != row.intent:
                renamed.append(Change(row, intent, intent in names.outside))
    new = [same[0] for key, same in by_text.items() if key not in found]
    added = list(_additions(new, dataset, names.outside))
    _warn_of_entities(dataset, labels, added)
    intents = list(dict.fromkeys([*(row.intent for row in labels), *renames.values()]))
    unchanged = len(labels) - len(added) - len(changing)
    return Changes(added, relabelled, renamed, renames, unchanged, intents)


class _Names:
    """The intents that the data has, and what it calls the rows that belong to none."""

    def __init__(self, dataset: Dataset, label: str | None) -> None:
        sizes = Counter(row.intent for row in (*dataset.rows, *dataset.out_of_scope_rows))
        # A domain declares the retrieval intent faq/ücret as faq, which is no label.
        heads = {name.partition("/")[0] for name in sizes}
        self.known = {*sizes, *(dataset.declared_intents.keys() - heads)}
        marked = {row.intent for row in dataset.out_of_scope_rows} - set(dataset.intents)
        own = [
            name
            for name, _ in sizes.most_common()
            if name in marked or (is_fallback_intent(name) and name != _RASA_FALLBACK)
        ]
        self.label = label
        own.insert(0 if label in sizes else len(own), label or out_of_scope.INTENT)
        self.no_intent = own[0]
        self.outside = {self.no_intent, *marked}

    def meant(self, name: str, renames: Mapping[str, str]) -> str:
        if name not in self.known and name not in renames:
            is_none = name == self.label or not _NO_INTENT.isdisjoint(typo_keys(name))
            name = self.no_intent if is_none or name == _RASA_FALLBACK else name
        return renames.get(name, name)

    def checked_renames(self, given: Mapping[str, str], new: Collection[str]) -> dict[str, str]:
        """One that seems to have been made already is no error, so that a command can be rerun."""
        renames = {old: self.meant(name, {}) for old, name in given.items() if old != name}
        remaining = self.known - renames.keys()
        for old, name in renames.items():
            if old in self.known:
                if problem := _problem(name, {} if name in new else _index(remaining), remaining):
                    raise InputError(f"rename: {problem}{_way_through([name])}")
            elif name in self.known and not _likely(old, _index(self.known - {name})):
                logger.warning("rename: the data has no intent '%s' left to rename", old)
            else:
                raise InputError(f"rename: no intent '{old}'; {suggest(old, self.known)}")
        return renames

    def refuse_misspelt(
        self, labels: Sequence[Row], renames: Mapping[str, str], new: Collection[str]
    ) -> None:
        """A rare new name may also be a slip for a common new one. All are named at once."""
        known = {*self.known, *renames.values(), *self.outside}
        rows = grouped((row.intent for row in labels), labels)
        index, problems = _index({*known, *new}), {}
        for name in sorted(rows, key=lambda name: -len(rows[name])):
            if problem := _problem(name, {} if name in new else index, known):
                problems[name] = f"{rows[name][0].place}: {problem}"
            elif name not in known:
                for key in typo_keys(name):
                    index.setdefault(key, []).append(name)
        if problems:
            listed = list(problems.values())
            more = f" And {len(listed) - 10} more." if len(listed) > 10 else ""
            raise InputError(" ".join(listed[:10]) + more + _way_through(list(problems)))


def _index(names: Collection[str]) -> dict[str, list[str]]:
    pairs = [(key, name) for name in sorted(names) for key in typo_keys(name)]
    return grouped((key for key, _ in pairs), (name for _, name in pairs))


def _likely(name: str, index: Mapping[str, Sequence[str]]) -> str | None:
    alike = sorted({other for key in typo_keys(name) for other in index.get(key, ())})
    return nearest(name, alike, cutoff=0)


def _problem(name: str, index: Mapping[str, Sequence[str]], known: Collection[str]) -> str | None:
    if name in known:
        return None
    if not _is_a_name(name):
        return f"'{name:.80}' can't be an intent's name."
    likely = _likely(name, index)
    return likely and f"no intent '{name}'; did you mean '{likely}'?"


def _is_a_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and name.isprintable()


def _way_through(names: Sequence[str]) -> str:
    name = next(filter(_is_a_name, names), None)
    return f" If an intent is really new, say so, as in --new-intent '{name}'" if name else ""


def _refuse_conflicts(by_text: Mapping[str, Sequence[Row]]) -> None:
    conflicts = [rows for rows in by_text.values() if len({row.intent for row in rows}) > 1]
    if conflicts:
        first, *others = conflicts[0]
        second = next(row for row in others if row.intent != first.intent)
        places = first_few([rows[0].place.rpartition(": ")[2] for rows in conflicts[1:]])
        raise InputError(
            f"{first.place}: '{first.text:.80}' is labelled '{first.intent}', and "
            f"'{second.intent}' in {second.place.rpartition(': ')[2]}; keep one label for a text"
            + (f" (likewise {places})" if places else "")
        )


def _additions(new: Sequence[Row], dataset: Dataset, outside: Collection[str]) -> Iterator[Change]:
    """With an id and a fold, for a file that has those columns."""
    folds = sorted({row.fold for row in dataset.rows if row.fold})
    for row, row_id in zip(new, _unused_ids(dataset), strict=False):
        fold = folds[int(digest(text_key(row.text)), 16) % len(folds)] if folds else None
        entities = () if row.intent in outside else row.entities
        added = replace(row, id=row_id, fold=fold, entities=entities)
        yield Change(added, row.intent, row.intent in outside)


def _unused_ids(dataset: Dataset) -> Iterator[str]:
    """They go on from the last one, as t-042 follows t-041."""
    ids = [row.id for row in (*dataset.out_of_scope_rows, *dataset.rows)]
    prefix, digits = last.groups() if (last := _NUMBERED.fullmatch(ids[-1])) else ("added-", "")
    numbered = filter(None, map(_NUMBERED.fullmatch, ids))
    highest = max((int(found[2]) for found in numbered if found[1] == prefix), default=0)
    width = len(digits) if digits.startswith("0") else 0
    return (prefix + str(number).zfill(width) for number in count(highest + 1))


def _warn_of_entities(dataset: Dataset, labels: Sequence[Row], added: Sequence[Change]) -> None:
    marked = {row.text: row for row in labels if row.entities}
    same_text = (row for row in dataset.rows if row.text in marked)
    if kept := [row.place for row in same_text if row.entities != marked[row.text].entities]:
        message = "a row that the data has keeps its own entities, so left out the markup for %s"
        logger.warning(message, first_few(kept))
    bare = sum(not change.is_out_of_scope for change in added)
    if bare and not marked and any(row.entities for row in dataset.rows):
        logger.warning(
            "the labels mark no entities, so a tagger will learn that there are none in %s",
            counted(bare, "new row"),
        )
