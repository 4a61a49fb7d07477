"""Keeps users' text as text, wherever it is written."""

import json
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$!#]")
_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        **{character: f"{{{character}}}" for character in "[]*"},  # a row's end would take them
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\textquotedbl{}",
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
        "†": r"$^\dagger$",
        "‡": r"$^\ddagger$",
        "\N{MINUS SIGN}": "$-$",
    }
)
# pdfLaTeX stops at a character that its T1 fonts lack.
_BEYOND_LATEX = re.compile(
    "[^ -~\xa0-\u017e\u0218-\u021b\u2013\u2014\u2018\u2019\u201c\u201d\u2020\u2021\u2026\u20ac"
    "\u2212]|[\u0126\u0127\u0138\u013f\u0140\u0149\u0166\u0167]"
)


def printable(text: str) -> str:
    """With the characters that steer a terminal spelt out."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def for_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))


def for_latex(text: str) -> str:
    text = unicodedata.normalize("NFC", printable(text))
    text = _BEYOND_LATEX.sub(lambda found: f"<U+{ord(found[0]):04X}>", text).translate(_LATEX)
    return re.sub(r"([-,'])(?=\1)", r"\1{}", text)  # doubled, each would be a ligature


def for_spreadsheet(text: str) -> str:
    """A leading apostrophe stops a cell from being run as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def shortened(text: str, width: int) -> str:
    """Printable, in at most `width` characters."""
    text = printable(text[: width + 1])
    return text if len(text) <= width else f"{text[: width - 1]}…"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.1f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def dollars(amount: float) -> str:
    """To the cent, or to three digits where that says more."""
    decimals = 2 - math.floor(math.log10(amount)) if 0 < amount < 1 else 2
    return f"${amount:,.{decimals}f}"


def percent(fraction: float | None) -> str:
    return "" if fraction is None else f"{100 * fraction:.1f}"


def points(difference: float) -> str:
    return f"{100 * difference:+z.1f}"


def percent_range(interval: tuple[float, float]) -> str:
    return " to ".join(map(percent, interval))


def difference_cells(difference: float, interval: tuple[float, float], p_value: float) -> list[str]:
    low, high = interval
    p = f"{p_value:.3f}" if p_value >= 0.001 else "< 0.001"
    return [points(difference), f"{100 * low:+.1f} to {100 * high:+.1f}", p]


def in_words(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def as_settings(params: Mapping[str, object]) -> str:
    return ", ".join(f"{key}={json.dumps(v, ensure_ascii=False)}" for key, v in params.items())
