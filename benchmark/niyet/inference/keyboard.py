"""How likely a word is to come from keys struck at random."""

import math
from collections.abc import Callable

_ROWS = ("qwertyuıopğü", "asdfghjklşi", "zxcvbnmöç")  # Turkish Q, whose core is QWERTY
_KEYS = "".join(_ROWS)
_PLACES = {key: (y, x) for y, row in enumerate(_ROWS) for x, key in enumerate(row)}
_END = 0.12
_STRAY = 0.15


def mashing_likelihood(word: str) -> float:
    """The log-probability of a lower-case word under the likeliest way of mashing."""
    if not set(word) & set("ıçğöşü"):
        # Perhaps from an English keyboard, which has its i where Turkish Q has ı.
        return max(_likelihood(word), _likelihood(word.replace("i", "ı")))
    return _likelihood(word)


def is_pattern(word: str) -> bool:
    """Three or more keys in a row, as in `asd`, or a pair struck twice, as in `sjsj`."""
    in_a_row = any(word in row or word in row[::-1] for row in _ROWS)
    return len(word) > 2 and (in_a_row or word == word[:2] * 2)


def _likelihood(word: str) -> float:
    keys = max(sum(math.log(_chance(way, word, i)) for i in range(len(word))) for way in _WAYS)
    return keys + len(word) * math.log(1 - _END) + math.log(_END)


def _chance(way: Callable[[str], str], word: str, position: int) -> float:
    expected = way(word[max(position - 4, 0) : position]) or _KEYS
    return (1 - _STRAY) * expected.count(word[position]) / len(expected) + _STRAY / len(_KEYS)


def _near(key: str, rows: int) -> str:
    y, x = _PLACES.get(key, (0, 0))
    return "".join(row[max(x - 1, 0) : x + 2] for row in _ROWS[max(y - rows, 0) : y + rows + 1])


def _sliding(before: str) -> str:
    """The next key along the row, in the direction that the finger has taken."""
    if not before:
        return ""
    y, x = _PLACES.get(before[-1], (0, 0))
    for step in (1, -1):
        if _PLACES.get(before[-2:-1]) == (y, x - step):
            return _ROWS[y][x + step : x + step + 1]
    return _near(before[-1], 0).replace(before[-1], "")


def _repeating(before: str) -> str:
    """The key that followed the last one a moment ago."""
    return before[before.index(before[-1]) + 1 :][:1] if before else ""


_NEIGHBOURS = {key: _near(key, 1) for key in _KEYS}
# Each gives the keys that it expects after the last few; none means any key.
_WAYS: tuple[Callable[[str], str], ...] = (
    lambda before: "",
    lambda before: "asdfghjklsdfjkş",  # fingers resting on the home row
    lambda before: _NEIGHBOURS.get(before[-1:], ""),
    _sliding,
    _repeating,
)
