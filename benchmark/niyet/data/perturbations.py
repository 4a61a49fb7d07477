"""Perturbations of test texts, as people type them. A text always gets the same one."""

import random
import re
from collections.abc import Callable

from niyet.text import turkish

VERSION = "1"
"""Raise it with any change to a perturbation's output, so that stored predictions are redone."""
# These define the perturbations. They aren't rates that were measured on people.
TYPOS_PER_WORD = 0.2
CHAT_RULE_PROBABILITY = 0.8

_Q_KEYBOARD = ("qwertyuıopğü", "asdfghjklşi", "zxcvbnmöç")
# Each row starts about half a key to the right of the one above.
_AROUND = ((0, -1), (0, 1), (-1, 0), (-1, 1), (1, -1), (1, 0))
_NEIGHBOURS = {
    key: [
        _Q_KEYBOARD[row + down][place + right]
        for down, right in _AROUND
        if 0 <= row + down < len(_Q_KEYBOARD) and 0 <= place + right < len(_Q_KEYBOARD[row + down])
    ]
    for row, keys in enumerate(_Q_KEYBOARD)
    for place, key in enumerate(keys)
}
_SHORT_FORMS = {
    "bir şey": "bişey",
    "ne haber": "naber",
    "ne yap": "nap",
    "ne oldu": "noldu",
    "değil": "diil",
    "merhaba": "mrb",
    "selam": "slm",
    "tamam": "tmm",
    "teşekkürler": "tşk",
    "teşekkür ederim": "tşk",
    "lütfen": "ltf",
    "nasıl": "nsl",
    "dakika": "dk",
    "bir": "bi",
}
_CHAT_SPELLING = [
    *(
        (re.compile(rf"\b{full}" + ("" if full in ("ne yap", "değil") else r"\b")), short)
        for full, short in _SHORT_FORMS.items()
    ),
    (re.compile(r"(?<=[ıiuü])yorum\b"), "yom"),
    (re.compile(r"(?<=[ıiuü])yor(?=sun|du|muş|\b)"), "yo"),
    (re.compile(r"\Bacağım\b"), "ıcam"),
    (re.compile(r"\Beceğim\b"), "icem"),
    (re.compile(r"\B([ae])y([ıi])m\b"), r"\2m"),
    (re.compile(r"(?<=\w) (?=(m[ıiuü](y[ıiuü][mz]|s[ıiuü]n([ıiuü]z)?)?|d[ae]|ki)\b)"), ""),
    (re.compile(r"(?<=\w)['’](?=\w)"), ""),
]


def perturb(text: str, name: str) -> str:
    return PERTURBATIONS[name](turkish.compose(text), random.Random(f"{name} {text}"))


def _with_typos(text: str, rng: random.Random) -> str:
    """In a word in five and at least one: a key beside the right one, or one lost or doubled."""
    letters = list(text)
    words = [word.span() for word in re.finditer(r"[^\W\d_]{3,}", text)]
    # Only random() is promised to give the same numbers in every version of Python.
    draws = [rng.random() for _ in words]
    for (start, end), draw in zip(words, draws, strict=True):
        if draw < TYPOS_PER_WORD or draw == min(draws):
            place = start + int(rng.random() * (end - start))
            letter = letters[place]
            typos = [*_NEIGHBOURS.get(turkish.lower(letter), []), "", 2 * letter]
            letters[place] = typos[int(rng.random() * len(typos))]
    return "".join(letters)


def _as_chat(text: str, rng: random.Random) -> str:
    text = turkish.lower(text)
    for pattern, spelling in _CHAT_SPELLING:
        if rng.random() < CHAT_RULE_PROBABILITY:
            text = pattern.sub(spelling, text)
    return text


def _without_punctuation(text: str) -> str:
    """An apostrophe closes up, other punctuation leaves a space, except within a number."""
    closed = re.sub(r"['’`´]", "", text)
    kept = (
        " "
        if turkish.is_punctuation(letter)
        and not (closed[place - 1 : place].isdigit() and closed[place + 1 : place + 2].isdigit())
        else letter
        for place, letter in enumerate(closed)
    )
    return " ".join("".join(kept).split())


PERTURBATIONS: dict[str, Callable[[str, random.Random], str]] = {
    "plain": lambda text, _: turkish.ascii_fold(text),
    "upper": lambda text, _: turkish.upper(text),
    "slips": _with_typos,
    "chat": _as_chat,
    "bare": lambda text, _: _without_punctuation(text),
}
