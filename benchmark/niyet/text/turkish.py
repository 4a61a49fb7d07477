"""What Niyet knows about Turkish."""

import functools
import re
import unicodedata

_WORD = re.compile(r"\w+|[^\w\s]")
# Python's str.lower() leaves this pair behind for İ, and published datasets contain it.
_I_WITH_SPARE_DOT = "i\u0307"
APOSTROPHES = "'’‘ʼ`´"
_ONE_SPELLING = str.maketrans(APOSTROPHES, "'" * len(APOSTROPHES), "\u00ad")
_RUN = r"[^\W_][\w\u0307\u00ad]*"
WHOLE_WORD = re.compile(rf"{_RUN}(?:(?:[-{APOSTROPHES}]|(?<=\d)[.,:](?=\d)){_RUN})*")
"""Ankara'ya, e-posta and 1.250,50 are one word each."""
_ENDERS = r"!?…\n-\r\x85\u2028\u2029"
SENTENCE_END = re.compile(rf"[{_ENDERS}]|\.(?:(?!\d)|(?<!\d\.))")
"""Any full stop that isn't inside a number counts, so that no real end is ever missed."""
# For expressions that find given whole words within a sentence.
WORD_START = rf"(?<!\w)(?<!\w[-{APOSTROPHES}])(?!(?<=\d[.,:])\d)"
WORD_END = rf"(?!\w|[-{APOSTROPHES}]\w|(?<=\d)[.,:]\d)"
WORD_GAP = rf"[^\w.{_ENDERS}]+"
_PLAIN_LETTERS = str.maketrans("çğıöşüâîûÇĞİÖŞÜÂÎÛ", "cgiosuaiuCGIOSUAIU")
# After an emoji, a joiner or a variation selector changes what is seen.
_INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u115f\u1160\u180e\u200b\u200c\u200e\u200f\u202a-\u202e\u2060-\u206f"
    "\u3164\ufeff]|(?<![\u2190-\u2bff\ufe0f\U0001f000-\U0001faff])[\u200d\ufe00-\ufe0f]+"
)


def visible(name: str) -> str:
    """Without the characters that show as nothing, which come along when a name is pasted."""
    return name if name.isascii() else compose(_INVISIBLE.sub("", name)).strip()


def compose(text: str) -> str:
    """One code point per letter, however the text was saved."""
    return unicodedata.normalize("NFC", text)


def lower(text: str) -> str:
    """Lower case by Turkish rules: I becomes ı, and İ becomes i."""
    lowered = compose(text).replace("I", "ı").replace("İ", "i").lower()
    return lowered.replace(_I_WITH_SPARE_DOT, "i")


def upper(text: str) -> str:
    """Upper case by Turkish rules: i becomes İ."""
    return lower(text).replace("i", "İ").upper()


def ascii_fold(text: str) -> str:
    """As typed on a keyboard without Turkish letters. Case is kept."""
    return compose(text).replace(_I_WITH_SPARE_DOT, "i").translate(_PLAIN_LETTERS)


def folded(text: str) -> str:
    """ASCII-folded, and in lower case."""
    return (text if text.isascii() else ascii_fold(text)).lower()


def words(text: str) -> list[str]:
    """Lower-case words and symbols such as emoji. An apostrophe splits off its suffix."""
    return [word for word in _WORD.findall(lower(text)) if not is_punctuation(word[0])]


def surface_form(word: str) -> str:
    """In lower case, with one kind of apostrophe and no soft hyphen."""
    return lower(word).translate(_ONE_SPELLING)


def in_any_case(form: str) -> str:
    """A regular expression for the spellings of a surface form."""
    special = {"i": "iİ", "ı": "ıI", "'": APOSTROPHES}
    choices = (special.get(letter) or {letter, letter.upper()[0]} for letter in form)
    return "".join(f"[{re.escape(''.join(sorted(letters)))}]" for letters in choices)


def lemma(word: str) -> str:
    """From simplemma's dictionary, without context. A verb has no -mak or -mek."""
    import simplemma

    form = surface_form(word)
    stem = form.partition("'")[0] or form
    return lower(simplemma.lemmatize(stem, lang="tr")) if stem else ""


def without_infinitive(word: str) -> str:
    """Dictionaries list the verb et as etmek."""
    return word[:-3] if word.endswith(("mak", "mek")) and len(word) > 4 else word


def duplicate_key(text: str) -> str:
    """Equal for texts that differ only in case, punctuation or spacing.

    A text of punctuation alone keeps it, since ? and :) say different things.
    """
    return "".join(filter(_tells_texts_apart, lower(text))) or "".join(visible(text).split())


@functools.cache
def _tells_texts_apart(letter: str) -> bool:
    return not (letter.isspace() or is_punctuation(letter) or unicodedata.category(letter) == "Cf")


def is_punctuation(letter: str) -> bool:
    # Unicode counts these two as symbols, but people type them for the apostrophe.
    return unicodedata.category(letter).startswith("P") or letter in "`´"
