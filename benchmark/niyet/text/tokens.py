"""Splits a text into tokens: as Rasa's WhitespaceTokenizer does, or with symbols kept."""

import re
from collections.abc import Collection, Iterable
from itertools import islice
from typing import NamedTuple

from niyet.text import turkish

MAX_TOKENS = 256
_MAX_PARTS = 8
# Between two non-digits, a symbol splits a word unless URLs and addresses use it.
_SPLITTER = re.compile(r"(?<!\d)[^\w._~:/?#\[\]()@!$&*+,;=-]+(?!\d)")
_SYMBOL = re.compile(r"[^\w#@&]")
_TURKISH_TOKEN = re.compile(
    r"""
    [\w.+-]{1,64}@\w[\w-]*(?:\.\w[\w-]*)+  # an address
    | \d+(?:[.,:/]\d+)*  # 12.345,50 and 14:30, apart from a unit that follows
    | \w+
    | \S
    """,
    re.VERBOSE,
)
_INFLECTED = re.compile(rf"(?:{_TURKISH_TOKEN.pattern})(?:(?<=[\w+#])'[^\W\d_]+)*", re.VERBOSE)


class Token(NamedTuple):
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def tokenize(text: str) -> list[Token]:
    tokens = []
    for chunk in re.finditer(r"\S+", text):
        word, start = (chunk[0], chunk.start()) if chunk[0].isalnum() else _trimmed(chunk)
        for piece in re.finditer(r"\S+", _SPLITTER.sub(lambda found: " " * len(found[0]), word)):
            tokens.append(Token(piece[0], start + piece.start()))
    return tokens[:MAX_TOKENS] or [Token(text, 0)]


def tokenize_turkish(text: str, special: Collection[str] = ()) -> list[Token]:
    """A symbol outside the `special` tokens is one itself, so that an entity can end before it."""
    parts = list(_TURKISH_TOKEN.finditer(text))[:MAX_TOKENS]
    tokens: list[Token] = []
    for place, part in enumerate(parts):
        if not tokens or tokens[-1].end <= part.start():
            longer = (text[part.start() : last.end()] for last in parts[place : place + _MAX_PARTS])
            whole = max((one for one in longer if one in special), key=len, default=part[0])
            tokens.append(Token(whole, part.start()))
    return tokens or [Token(text, 0)]


def folded_words(text: str) -> list[Token]:
    """Turkish tokens with their apostrophe and suffix, ASCII-folded and in lower case."""
    words = islice(_INFLECTED.finditer(text), MAX_TOKENS)
    return [Token(turkish.folded(word[0]), word.start()) for word in words] or [Token("", 0)]


def special_tokens(values: Iterable[str]) -> list[str]:
    """The entity values, such as C++ and AT&T, that their symbols would cut apart."""
    words = {value for value in values if not re.search(r"[\s']", value)}
    return sorted(word for word in words if len(tokenize_turkish(word)) > 1)


def _trimmed(chunk: re.Match[str]) -> tuple[str, int]:
    """Without the symbols at its ends. Those before a number stay, as in %5."""
    word = chunk[0]
    kept = [i for i, letter in enumerate(word) if not _SYMBOL.match(letter)]
    if not kept:
        return "", chunk.start()
    first = 0 if word[kept[0]].isdigit() else kept[0]
    return word[first : kept[-1] + 1], chunk.start() + first
