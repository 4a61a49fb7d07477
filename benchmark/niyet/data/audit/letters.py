"""Turkish letters that an encoding broke (mojibake), or diacritics that were never typed."""

import re
from collections import Counter
from collections.abc import Sequence

from niyet.data.audit.findings import Case, Finding, IndexedDataset, counted
from niyet.data.dataset import Row
from niyet.text import turkish

MIN_KNOWN_LETTERS = 4
MIN_QUESTIONABLE_ROWS = 3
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


def broken_letters(data: IndexedDataset) -> Finding:
    rows = data.dataset.rows
    lost = _rows_with_lost_letters(rows)
    cases = []
    for row in rows:
        if found := dict.fromkeys(_BROKEN.findall(f"{row.text} {row.intent}")):
            notes = (f"{wrong} for {_MEANT.get(wrong, 'a lost letter')}" for wrong in found)
            cases.append(Case([row], ", ".join(notes)))
        elif row in lost:
            cases.append(Case([row], "? for a lost letter"))
    return Finding(
        "broken_letters",
        f"{counted(len(cases), 'row')} with broken Turkish letters",
        "The text was read in the wrong encoding, here or earlier. Check --encoding, "
        "or export it again as UTF-8.",
        cases,
    )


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


def plain_letters(data: IndexedDataset) -> Finding:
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
    return Finding(
        "plain_letters",
        f"{counted(len(cases), 'row')} ({len(cases) / len(rows):.1%}) typed without Turkish "
        f"letters; {len(without) / len(rows):.1%} have none at all",
        "Keep them if your users type so. niyet run --retype plain shows what it costs a model.",
        cases,
    )
