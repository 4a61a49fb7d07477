"""The checks that need no model. Each is named as in `CHECKS`."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from niyet.data.audit.findings import Case, Found, IndexedDataset, counted, grouped
from niyet.data.dataset import Row
from niyet.text import turkish

# The largest intent's rows over another's, from where accuracy says little about the smaller.
IMBALANCE = 10
# In shorter words one letter changes the meaning: aç and al, yaz and yaş.
MIN_LETTERS_FOR_A_TYPO = 5
# Unless one name has at most this share of the other's rows, as a slip of the hand would.
RARE = 0.25
# Longer names aren't compared, since the work grows with the square of their length.
MAX_NAME_LETTERS = 80
# Rasa raises these itself, so they need no example.
_RASA_DEFAULTS = {"restart", "back", "out_of_scope", "session_start", "nlu_fallback"}
# A shorter word with a question mark in it, or so few rows with one, may be chance.
MIN_KNOWN_LETTERS, MIN_QUESTIONABLE_ROWS = 4, 3
_LETTERS = "çğıöşüÇĞİÖŞÜâîû’"
# UTF-8 that was read as a Windows or Latin page, and Turkish Windows that was read as Western.
_MEANT = {
    letter.encode().decode(page, "replace"): letter
    for letter in _LETTERS
    for page in ("cp1252", "cp1254", "latin-1")
} | {letter.encode("cp1254").decode("cp1252"): letter for letter in "ğışĞİŞ"}
_BROKEN = re.compile("|".join(map(re.escape, [*_MEANT, "\ufffd"])))
_LOST = re.compile(r"\?[a-zçöü]")
_WORD_WITH_QUESTION_MARKS = re.compile(r"(?:[^\W\d_]|\?)+")
_WORD = re.compile(r"[^\W\d_]+")
_QUESTION = re.compile(r"m[iu](y[iu][mz]|s[iu]n([iu]z)?|y?d[iu]r?)")  # right either way
# So that a dataset with no Turkish letter at all still shows its lack.
_COMMON = (
    "açık başka bugün çok değil değiştir fiyatı göster görüşürüz günaydın hayır için kaç kartı "
    "kartım kartımı lütfen müşteri mı nasıl nasılsın ödeme sipariş şey şifre şifremi şimdi "
    "teşekkür teşekkürler ücret ürün yardım yarın"
)


def conflicts(data: IndexedDataset) -> Found:
    groups = [rows for rows in data.by_text.values() if len({row.intent for row in rows}) > 1]
    return f"{counted(len(groups), 'text')} under more than one intent", _largest_first(groups)


def leaks(data: IndexedDataset) -> Found:
    cases, leaked = [], 0
    for rows in grouped(data.duplicates.groups, data.dataset.rows).values():
        test = [row for row in rows if row.split == "test"]
        if test and (train := [row for row in rows if row.split == "train"]):
            cases.append(Case(test + train))
            leaked += len(test)
    return f"{counted(leaked, 'test row')} with a copy or near copy in train", cases


def duplicates(data: IndexedDataset) -> Found:
    groups = [rows for rows in _copies(data) if len(rows) > 1]
    return counted(sum(len(rows) - 1 for rows in groups), "duplicate row"), _largest_first(groups)


def near_duplicates(data: IndexedDataset) -> Found:
    """With one row for each text, since `duplicates` lists the others."""
    group_of = dict(zip(data.dataset.rows, data.duplicates.groups, strict=True))
    firsts = [rows[0] for rows in _copies(data)]
    found = grouped((f"{row.intent}\0{group_of[row]}" for row in firsts), firsts)
    groups = [rows for rows in found.values() if len(rows) > 1]
    return f"{counted(sum(map(len, groups)), 'text')} with a near copy", _largest_first(groups)


def skipped_rows(data: IndexedDataset) -> Found:
    places = data.dataset.skipped
    title = f"{counted(len(places), 'row')} skipped for lack of a text or an intent"
    return title, [Case([], place) for place in places]


def _largest_first(groups: list[list[Row]]) -> list[Case]:
    return [Case(rows) for rows in sorted(groups, key=len, reverse=True)]


def _copies(data: IndexedDataset) -> Iterable[list[Row]]:
    """The rows of each distinct text of each intent."""
    rows = data.dataset.rows
    keys = (f"{row.intent}\0{key}" for row, key in zip(rows, data.duplicates.texts, strict=True))
    return grouped(keys, rows).values()


def unseen_intents(data: IndexedDataset) -> Found:
    trained = {row.intent for row in data.dataset.rows if row.split == "train"}
    unseen = {
        intent: held_out
        for intent, rows in data.by_intent.items()
        if trained and intent not in trained
        if (held_out := [row for row in rows if row.split in ("dev", "test")])
    }
    total = sum(map(len, unseen.values()))
    title = f"{counted(total, 'test or dev row')} whose intent is not in train"
    return title, [
        Case(rows, f"{intent}: {counted(len(rows), 'row')}") for intent, rows in unseen.items()
    ]


def empty_intents(data: IndexedDataset) -> Found:
    # A domain declares the retrieval intent faq/ücret as faq.
    labels = {*data.by_intent, *(row.intent for row in data.dataset.out_of_scope_rows)}
    present = {name for intent in labels for name in (intent, intent.partition("/")[0])}
    declared = data.dataset.declared_intents
    empty = [name for name in declared if name not in present and name not in _RASA_DEFAULTS]
    title = f"{counted(len(empty), 'intent')} declared in the domain, with no example"
    return title, [Case([], f"{declared[name]}  {name}") for name in empty]


def small_intents(data: IndexedDataset) -> Found:
    folds = len({row.fold for row in data.dataset.rows if row.fold}) or data.folds
    sizes = data.duplicates.texts_per_intent(data.dataset.rows)
    small = sorted((size, intent) for intent, size in sizes.items() if size < folds)
    title = f"{counted(len(small), 'intent')} too small to score in {folds} folds"
    return title, [
        Case(data.by_intent[intent], f"{intent}: {counted(size, 'distinct text')}")
        for size, intent in small
    ]


def imbalance(data: IndexedDataset) -> Found:
    by_size = sorted(data.by_intent.items(), key=lambda item: len(item[1]))
    largest, most = by_size[-1][0], len(by_size[-1][1])
    thin = [(intent, rows) for intent, rows in by_size if len(rows) * IMBALANCE <= most]
    title = f"{counted(len(thin), 'intent')} at most a tenth the size of {largest} ({most:,} rows)"
    return title, [
        Case(rows[:1], f"{intent}: {counted(len(rows), 'row')}") for intent, rows in thin
    ]


def same_names(data: IndexedDataset) -> Found:
    groups = [names for names in _by_spelling(data).values() if len(names) > 1]
    title = f"{counted(len(groups), 'intent')} spelt in more than one way"
    return title, [_case(data, names) for names in groups]


def similar_names(data: IndexedDataset) -> Found:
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
    title = f"{counted(len(pairs), 'pair')} of intent names a letter apart"
    return title, [_case(data, spellings[one] + spellings[other]) for one, other in sorted(pairs)]


def typo_keys(name: str) -> set[str]:
    """Two names share one if they are a letter apart, besides case, diacritics and separators."""
    words = _words(unicodedata.normalize("NFKC", name))
    shorter = _less_a_letter(words) if len(name) <= MAX_NAME_LETTERS else ()
    return {"".join(words), *(key for key, _ in shorter)}


def _words(name: str) -> list[str]:
    parted = re.sub(r"(?<=[a-zçğıöşü])(?=[A-ZÇĞİÖŞÜ])", " ", name)
    plain = turkish.ascii_fold(turkish.lower(parted))
    # Numbers keep their sign and stay apart, so that -1 is not 1, and 1_10 is not 11_0.
    words = re.findall(r"^-\d+|\d+|[^\W\d_]+|[^\w\s./-]", plain)
    return [f"<{word}>" if word[-1].isdigit() else word for word in words]


def _by_spelling(data: IndexedDataset) -> dict[str, list[str]]:
    return grouped(("".join(_words(name)) for name in data.by_intent), data.by_intent)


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


def broken_letters(data: IndexedDataset) -> Found:
    """Turkish letters that an encoding broke (mojibake)."""
    rows = data.dataset.rows
    lost = _rows_with_lost_letters(rows)
    cases = []
    for row in rows:
        if found := dict.fromkeys(_BROKEN.findall(f"{row.text} {row.intent}")):
            notes = (f"{wrong} for {_MEANT.get(wrong, 'a lost letter')}" for wrong in found)
            cases.append(Case([row], ", ".join(notes)))
        elif row in lost:
            cases.append(Case([row], "? for a lost letter"))
    return f"{counted(len(cases), 'row')} with broken Turkish letters", cases


def _rows_with_lost_letters(rows: Sequence[Row]) -> set[Row]:
    """Saving in a Western code page turns every ğ, ı and ş into a question mark.

    People also type one with no space after it. So it takes a known word spelt with one, or a
    file that has none of those letters and a question mark inside a word in most of its rows.
    """
    questionable = [row for row in rows if _LOST.search(f"{row.text} {row.intent}")]
    if not questionable:
        return set()
    texts = turkish.lower(" ".join(row.text for row in rows))
    known = {*_COMMON.split(), *_WORD.findall(texts)}
    corrupted = {re.sub("[ğış]", "?", word) for word in known if len(word) >= MIN_KNOWN_LETTERS}
    sure = {
        row
        for row in questionable
        for word in _WORD_WITH_QUESTION_MARKS.findall(turkish.lower(f"{row.text} {row.intent}"))
        if _LOST.search(word) and not corrupted.isdisjoint([word, word.removesuffix("?")])
    }
    widespread = len(questionable) >= max(MIN_QUESTIONABLE_ROWS, len(rows) / 2)
    all_lost = (sure or widespread) and not any(re.search("[ğış]", row.text) for row in rows)
    return set(questionable) if all_lost else sure


def plain_letters(data: IndexedDataset) -> Found:
    """A row with no Turkish letter counts only if one of its words usually has some."""
    rows = data.dataset.rows
    # A capital I may be either letter, as in IBAN and KARTIM, so such words tell nothing.
    typed = (word for row in rows for word in _WORD.findall(row.text) if "I" not in word)
    uses = Counter(map(turkish.lower, typed))
    proper = {
        plain: word
        for word, count in sorted(uses.items(), key=lambda item: item[1])
        if (plain := turkish.ascii_fold(word)) != word
        and len(word) > 2
        and count > uses[plain]
        and not _QUESTION.fullmatch(plain)
        and re.search("[çğıöşü]", word)
    } | {turkish.ascii_fold(word): word for word in _COMMON.split() if len(word) > 2}
    without = [row for row in rows if not re.search("[çğıöşüÇĞİÖŞÜ]", row.text)]
    cases = []
    for row in without:
        words = [word.lower() for word in _WORD.findall(row.text) if "I" not in word]
        if found := dict.fromkeys(word for word in words if word in proper):
            cases.append(Case([row], ", ".join(f"{word} for {proper[word]}" for word in found)))
    title = f"{counted(len(cases), 'row')} ({len(cases) / len(rows):.1%}) typed without diacritics"
    return title, cases
