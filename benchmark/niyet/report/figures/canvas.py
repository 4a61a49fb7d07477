"""What all figures share: a paper's column, text that fits it, and lines that differ in grey.

Lengths are in points. Margins come from the widths of the texts, since matplotlib's layout engine
doubles the time, and squeezes the axes for a long name.
"""

import io
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.ticker import LogLocator, NullLocator
from scipy.optimize import isotonic_regression

from niyet.report.text import printable

WIDTH = 240  # a column of ACM's template; ACL's has 219, and IEEE's 252
SIZE, SMALL = 8.5, 7.5
LINE = 9.5
"""From one line of text to the next."""
NAME_WIDTH = 92
_LEFT = 42  # an axis's name, and ticks such as 72.25
INK, GREY, PALE = "#0072b2", "0.4", "0.88"
# Okabe and Ito's colours, without yellow. The counts are coprime, so 16 models never repeat.
_COLOURS = (INK, "#d55e00", "#009e73", "#000000", "#cc79a7", "#e69f00", "#56b4e9")
_MARKERS = "os^DvPX<>"
_DASHES = ("-", "--", "-.", ":")
# Both come with matplotlib. The first matches Times, and is the quicker to embed.
_FONTS = ("STIXGeneral", "DejaVu Sans")
_STYLE = {
    "font.family": _FONTS,
    "font.size": SIZE,
    "text.parse_math": False,
    "text.hinting": "none",
    "axes.titley": 1,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.linewidth": 0.6,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "grid.color": PALE,
    "grid.linewidth": 0.4,
    "legend.frameon": False,
    "lines.linewidth": 1,
    "lines.markersize": 3.5,
    "lines.markeredgewidth": 0.7,
    "savefig.dpi": 300,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.hashsalt": "niyet",
}
# With no date, the same results give the same bytes.
_METADATA: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


@dataclass(frozen=True)
class Plot:
    names: Sequence[str]
    """What it is of, for its file's name: none, a dataset, or a dataset and a model."""
    numbers: list[dict[str, Any]]
    draw: Callable[[], Axes]


def picture(draw: Callable[[], Axes], file_format: str) -> bytes:
    """Whatever the user's own matplotlib settings are."""
    content = io.BytesIO()
    with style.context(["default", _STYLE]):
        figure = draw().figure
        assert isinstance(figure, Figure)
        for text in figure.findobj(Text):
            text.set_linespacing(1.1)  # the font's own is 1.5
            text.set_fontfeatures(["-liga"])  # joined, "fi" would read as the Turkish "fı"
        figure.savefig(content, format=file_format, metadata=_METADATA.get(file_format))
    return content.getvalue()


def new_axes(
    title: str,
    height: float = 115,
    *,
    notes: Sequence[str] = (),
    left: float = _LEFT,
    right: float = 8,
    bottom: float = 33,
) -> Axes:
    """In a figure of their own, under the title and above the notes."""
    title = fitted(title, WIDTH - 4, 4, SIZE) if title else ""
    note = fitted(" ".join(notes), WIDTH - 4, 8) if notes else ""
    below = bottom + LINE * lines_in(note)
    whole = below + height + LINE * lines_in(title) + 9
    figure = Figure(figsize=(WIDTH / 72, whole / 72))
    figure.text(2 / WIDTH, 1 - 2 / whole, title, va="top")
    figure.text(2 / WIDTH, 2 / whole, note, va="bottom", size=SMALL, color="0.25")
    return figure.add_axes(
        (left / WIDTH, below / whole, 1 - (left + right) / WIDTH, height / whole)
    )


def axes_with_names(
    title: str, names: Sequence[str], notes: Sequence[str], left: float = _LEFT
) -> Axes:
    """With room at their right for `name_points`."""
    labels = [fitted(name) for name in names]
    height = max(125, LINE * sum(map(lines_in, labels)))
    return new_axes(title, height, notes=notes, left=left, right=max(map(width_of, labels)) + 21)


def name_points(axes: Axes, names: Sequence[str], lines: Sequence[Line2D]) -> None:
    """Joins each line's last point to its marker and name, as level as the others allow."""
    axes.autoscale_view()
    axes.set_autoscale_on(False)
    ends = [np.ma.compress_rows(np.ma.masked_invalid(line.get_xydata()))[-1] for line in lines]
    places = (axes.transData + axes.transAxes.inverted()).transform(ends)
    width, height = np.multiply(axes.bbox.size, 72 / axes.figure.dpi)
    order = np.argsort(-places[:, 1], kind="stable")[::-1]  # of two equals, the first is on top
    sizes = np.array([LINE * lines_in(fitted(names[i])) for i in order]) / height
    stacked = np.cumsum(sizes) - sizes / 2
    slack = isotonic_regression(places[order, 1] - stacked).x
    levels = stacked + np.clip(slack, 0, max(1 - sizes.sum(), 0))
    beside: dict[str, Any] = {"transform": axes.transAxes, "clip_on": False}
    for i, level in zip(order, levels, strict=True):
        (x, y), mark = places[i], 1 + 13 / width
        axes.plot([x, 1, mark - 4 / width], [y, y, level], ":", c=GREY, lw=0.5, zorder=1, **beside)
        [copy] = axes.plot(mark, level)
        copy.update_from(lines[i])
        copy.set(**beside)
        axes.text(mark + 5 / width, level, fitted(names[i]), size=SMALL, va="center", **beside)


def line_style(number: int) -> dict[str, Any]:
    return {
        "color": _COLOURS[number % len(_COLOURS)],
        "marker": _MARKERS[number % len(_MARKERS)],
        "linestyle": _DASHES[number % len(_DASHES)],
    }


def log_x(axes: Axes, values: Sequence[float]) -> None:
    """With two to six ticks, however far apart the values lie."""
    decades = np.log10(max(values) / min(values))
    room = 10 ** max(0.08 * decades, 0.1, 0.4 - decades / 2)
    axes.set(xscale="log", xlim=(min(values) / room, max(values) * room))
    steps = (1, 2, 5) if decades < 1.3 else (1, 3) if decades < 2.2 else (1,)
    axes.xaxis.set_major_locator(LogLocator(subs=steps, numticks=6 if len(steps) == 1 else 9))
    axes.xaxis.set_minor_locator(NullLocator())


def label_axis(axis: Axis, label: str, number: Callable[[float], str]) -> None:
    axis.set_label_text(label)
    axis.set_major_formatter(lambda value, _: number(value))


def fitted(text: str, width: float = NAME_WIDTH, lines: int = 2, size: float = SMALL) -> str:
    """Wrapped after a space or a joining mark. One that is still too long loses its middle."""
    text = "".join(map(_drawable, unicodedata.normalize("NFC", printable(text))))
    wrapped: list[str] = []
    while len(wrapped) < lines - 1 and (end := _fitting(text, width / size)) < len(text):
        whole_words = re.match(r".+[ _./-]", text[: end + 1].removesuffix(text[end].strip()))
        end = whole_words.end() if whole_words else end
        wrapped.append(text[:end].rstrip())
        text = text[end:]
    if _fitting(text, width / size) < len(text):
        text = "…" + text[len(text) - _fitting(text[::-1], width / size - _advance("…")) :]
    return "\n".join([*wrapped, text])


def width_of(text: str) -> float:
    """Of small text."""
    return SMALL * max(sum(map(_advance, line)) for line in text.split("\n"))


def lines_in(text: str) -> int:
    return text.count("\n") + 1 if text else 0


def _fitting(text: str, ems: float) -> int:
    return int(np.cumsum([_advance(letter) for letter in text]).searchsorted(ems, "right"))


@cache
def _advance(letter: str) -> float:
    """In ems. Between bars, since a space alone has no width."""
    font = FontProperties(family=list(_FONTS), size=1)
    wide, narrow = (
        text_to_path.get_text_width_height_descent(text, font, False)[0]
        for text in (f"|{letter}|", "||")
    )
    return float(wide - narrow)


@cache
def _drawable(letter: str) -> str:
    """Spelt out where no font has it, since two names would show as the same boxes."""
    fonts = (get_font(findfont(FontProperties(family=[family]))) for family in _FONTS)
    known = any(font.get_char_index(ord(letter)) for font in fonts)
    return letter if known else f"<U+{ord(letter):04X}>"
