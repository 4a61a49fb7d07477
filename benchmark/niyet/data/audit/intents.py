"""The intents' sizes and names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from niyet.data.audit.findings import Case, Finding, IndexedDataset, counted
from niyet.text import turkish

IMBALANCE = 10
# In shorter words one letter changes the meaning: aç and al, yaz and yaş.
MIN_LETTERS_FOR_A_TYPO = 5
# Unless one name has at most this share of the other's rows, as a slip of the hand would.
RARE = 0.25
MAX_NAME_LETTERS = 80
# Rasa raises these itself, so they need no example.
_RASA_DEFAULTS = {"restart", "back", "out_of_scope", "session_start", "nlu_fallback"}


def unseen_intents(data: IndexedDataset) -> Finding:
    trained = {row.intent for row in data.dataset.rows if row.split == "train"}
    unseen = {
        intent: held_out
        for intent, rows in data.by_intent.items()
        if trained and intent not in trained
        if (held_out := [row for row in rows if row.split in ("dev", "test")])
    }
    return Finding(
        "unseen_intents",
        f"{counted(sum(map(len, unseen.values())), 'test or dev row')} of an intent that train "
        "lacks",
        "No model can get these right on the official split. Add examples to train, or, if the "
        "label means that no intent fits, name it with --out-of-scope-label.",
        [Case(rows, f"{intent}: {counted(len(rows), 'row')}") for intent, rows in unseen.items()],
    )


def empty_intents(data: IndexedDataset) -> Finding:
    # A domain declares the retrieval intent faq/ücret as faq.
    labels = {*data.by_intent, *(row.intent for row in data.dataset.out_of_scope_rows)}
    present = {name for intent in labels for name in (intent, intent.partition("/")[0])}
    declared = data.dataset.declared_intents
    empty = [name for name in declared if name not in present and name not in _RASA_DEFAULTS]
    return Finding(
        "empty_intents",
        f"{counted(len(empty), 'intent')} declared in the domain, with no example",
        "No model can predict them. Add examples, unless only a button or an event raises them.",
        [Case([], f"{declared[name]}  {name}") for name in empty],
    )


def small_intents(data: IndexedDataset) -> Finding:
    folds = len({row.fold for row in data.dataset.rows if row.fold}) or data.folds
    distinct = set(
        zip((row.intent for row in data.dataset.rows), data.duplicates.texts, strict=True)
    )
    sizes = Counter(intent for intent, _ in distinct)
    small = sorted((size, intent) for intent, size in sizes.items() if size < folds)
    return Finding(
        "small_intents",
        f"{counted(len(small), 'intent')} too small to score",
        f"With {folds} folds, an intent needs {folds} distinct texts. Add examples, "
        "or merge it into another.",
        [
            Case(data.by_intent[intent], f"{intent}: {counted(size, 'distinct text')}")
            for size, intent in small
        ],
    )


def imbalance(data: IndexedDataset) -> Finding:
    by_size = sorted(data.by_intent.items(), key=lambda item: len(item[1]))
    largest, most = by_size[-1][0], len(by_size[-1][1])
    thin = [(intent, rows) for intent, rows in by_size if len(rows) * IMBALANCE <= most]
    return Finding(
        "imbalance",
        f"{counted(len(thin), 'intent')} with a tenth or less of the {most:,} rows of {largest}",
        "Accuracy hides how small intents do, so compare models by macro F1, and add examples.",
        [Case(rows[:1], f"{intent}: {counted(len(rows), 'row')}") for intent, rows in thin],
    )


def same_names(data: IndexedDataset) -> Finding:
    groups = [names for names in _by_spelling(data).values() if len(names) > 1]
    return Finding(
        "same_names",
        f"{counted(len(groups), 'intent')} spelt in more than one way",
        "The names differ only in case, Turkish letters or separators, and each counts as an "
        "intent of its own. Keep one spelling.",
        [_case(data, names) for names in groups],
    )


def similar_names(data: IndexedDataset) -> Finding:
    """Two names are a typo apart if they, less one letter at the most, are the same."""
    spellings = _by_spelling(data)
    sizes = {key: sum(len(data.by_intent[n]) for n in names) for key, names in spellings.items()}
    near: dict[str, dict[str, bool]] = defaultdict(dict)
    for spelling, names in spellings.items():
        if len(spelling) <= MAX_NAME_LETTERS:
            for shorter, is_minor in [(spelling, True), *_less_a_letter(_words(names[0]))]:
                near[shorter][spelling] = is_minor or near[shorter].get(spelling, False)
    pairs: set[tuple[str, str]] = set()
    for alike in near.values():
        ranked = sorted(alike, key=sizes.__getitem__)
        pairs.update(pairwise(spelling for spelling in ranked if alike[spelling]))
        pairs.update((one, ranked[-1]) for one in ranked if sizes[one] <= RARE * sizes[ranked[-1]])
    return Finding(
        "similar_names",
        f"{counted(len(pairs), 'pair')} of intent names a letter apart",
        "If one is a typo of the other, rename it.",
        [_case(data, spellings[one] + spellings[other]) for one, other in sorted(pairs)],
    )


def _words(name: str) -> list[str]:
    parted = re.sub(r"(?<=[a-zçğıöşü])(?=[A-ZÇĞİÖŞÜ])", " ", name)
    plain = turkish.ascii_fold(turkish.lower(parted))
    # Numbers keep their sign and stay apart, so that -1 is not 1, and 1_10 is not 11_0.
    words = re.findall(r"^-\d+|\d+|[^\W\d_]+|[^\w\s./-]", plain)
    return [f"<{word}>" if word[-1].isdigit() else word for word in words]


def _by_spelling(data: IndexedDataset) -> dict[str, list[str]]:
    spellings = defaultdict(list)
    for name in data.by_intent:
        spellings["".join(_words(name))].append(name)
    return spellings


def _less_a_letter(words: list[str]) -> Iterator[tuple[str, bool]]:
    """Each with whether that letter is unlikely to be what the name means."""
    if len("".join(words)) < MIN_LETTERS_FOR_A_TYPO:
        return
    for at, word in enumerate(words):
        before, after = "".join(words[:at]), "".join(words[at + 1 :])
        for i in range(len(word)) if word.isalpha() and len(word) > 1 else ():
            # The first letter is rarely the typo, and often the meaning: kayıp and ayıp.
            is_minor = i > 0 and len(word) >= MIN_LETTERS_FOR_A_TYPO
            yield before + word[:i] + word[i + 1 :] + after, is_minor


def _case(data: IndexedDataset, names: Iterable[str]) -> Case:
    """The rows are those of all but the commonest name."""
    ranked = sorted(names, key=lambda name: -len(data.by_intent[name]))
    note = ", ".join(f"'{n}' ({counted(len(data.by_intent[n]), 'row')})" for n in ranked)
    return Case([row for name in ranked[1:] for row in data.by_intent[name]], note)
