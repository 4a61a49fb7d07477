"""The figures of one model on one dataset: its confidences, its confusions and its loss."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from niyet.report.figures import canvas
from niyet.report.figures.canvas import GREY, INK, LINE, PALE, SMALL, Plot, fitted, width_of
from niyet.report.figures.words import Words
from niyet.report.page.content import HISTOGRAM_BINS
from niyet.report.text import percent
from niyet.results.arrays import Array, Flags
from niyet.results.groups import EntryResults, ResultGroup
from niyet.results.schema import LOSS
from niyet.scoring.calibration import CALIBRATION_BINS, binned, calibration_error
from niyet.scoring.mistakes import analyse
from niyet.scoring.rows import Leaderboard

_MOST_INTENTS = 20  # what a column has room for, with short names and two digits in a cell
_MARKERS_ON_A_LINE = 15  # more would hide it
_LOSS_MARGIN = 52  # for ticks such as 0.00025 and 1.5e+04
_Cells = Mapping[tuple[str, str], int]


class _Subject(NamedTuple):
    group: ResultGroup
    model: str
    title: str

    @property
    def loaded(self) -> EntryResults:
        return self.group.models[self.model]

    @property
    def names(self) -> dict[str, Any]:
        return {"dataset": self.group.name, "model": self.model}


def confidence(board: Leaderboard, words: Words, calibrated: bool) -> Iterator[Plot]:
    for one, values, correct in _confidences(board, words, calibrated):
        rows, right, _ = binned(values, correct, HISTOGRAM_BINS).astype(int)
        numbers = [
            one.names | _bin(n, HISTOGRAM_BINS, calibrated) | {"right": hits, "wrong": count - hits}
            for n, (count, hits) in enumerate(zip(rows.tolist(), right.tolist(), strict=True))
        ]
        draw = partial(_draw_histogram, one.title, right, rows - right, calibrated, words)
        yield Plot(list(one.names.values()), numbers, draw)


def reliability(board: Leaderboard, words: Words, calibrated: bool) -> Iterator[Plot]:
    for one, values, correct in _confidences(board, words, calibrated):
        error = calibration_error(values, correct)
        bins = enumerate(binned(values, correct, CALIBRATION_BINS).T.tolist())
        points = {n: (rows, sure / rows, hits / rows) for n, (rows, hits, sure) in bins if rows}
        numbers = [
            one.names
            | _bin(n, CALIBRATION_BINS, calibrated)
            | {"rows": int(rows), "confidence": x, "accuracy": y, "calibration_error": error}
            for n, (rows, x, y) in points.items()
        ]
        columns = np.array(list(points.values())).T
        draw = partial(_draw_reliability, one.title, columns, error, calibrated, words)
        yield Plot(list(one.names.values()), numbers, draw)


def confusion(board: Leaderboard, words: Words) -> Iterator[Plot]:
    """Its numbers are of the whole matrix, but for the zeros."""
    for one in _subjects(board, words):
        report = analyse(one.group, one.model, (), ())
        support = {score.intent: score.rows for score in report.intents}
        cells = Counter({(intent, intent): rows for intent, rows in support.items()})
        for pair in report.confusions:
            cells[pair.intent, pair.answer] = pair.rows
            cells[pair.intent, pair.intent] -= pair.rows
        paired = (name for pair in report.confusions for name in (pair.intent, pair.answer))
        worst_first = [name for name in dict.fromkeys([*paired, *support]) if name in support]
        numbers = [
            one.names | {"intent": intent, "predicted": answer, "rows": rows}
            for (intent, answer), rows in sorted((+cells).items())
        ]
        draw = partial(_draw_matrix, one.title, worst_first, cells, support, words)
        yield Plot(list(one.names.values()), numbers, draw)


def loss(board: Leaderboard, words: Words) -> Iterator[Plot]:
    """Every series with "loss" in its name. Two families' losses have no common scale."""
    for one in _subjects(board, words):
        places = [(s, n + 1) for s, keys in one.loaded.entry.jobs.items() for n in range(len(keys))]
        series = [
            (name, seed, fold, values)
            for (seed, fold), job in zip(places, one.loaded.jobs, strict=True)
            for name, values in job.history.items()
            if LOSS in name.lower() and any(value is not None for value in values)
        ]
        numbers = [
            one.names | {"name": name, "seed": seed, "fold": fold, "epoch": epoch, "value": value}
            for name, seed, fold, values in series
            for epoch, value in enumerate(values, 1)
        ]
        if series:
            lines = [(name, np.array(values, dtype=float)) for name, _, _, values in series]
            draw = partial(_draw_loss, one.title, lines, words)
            yield Plot(list(one.names.values()), numbers, draw)


def _subjects(board: Leaderboard, words: Words) -> Iterator[_Subject]:
    for group in board.groups:
        dataset = words.dataset(group.name, group.newest.model_written, group.newest.language)
        for model in sorted(group.models):
            yield _Subject(group, model, f"{model} · {dataset}")


def _confidences(
    board: Leaderboard, words: Words, calibrated: bool
) -> Iterator[tuple[_Subject, Array, Flags]]:
    for one in _subjects(board, words):
        predictions = board.out_of_fold[one.group.name, one.model]
        if predictions and (own := predictions.run.confidence) is not None:
            yield one, predictions.cross_calibrated if calibrated else own, predictions.run.correct


def _bin(number: int, bins: int, calibrated: bool) -> dict[str, float]:
    return {"calibrated": calibrated, "from": number / bins, "to": (number + 1) / bins}


def _confidence_axis(axes: Axes, calibrated: bool, words: Words) -> None:
    axes.set_xlim(0, 1)
    canvas.label_axis(
        axes.xaxis, words("calibrated" if calibrated else "uncalibrated"), words.number
    )


def _draw_histogram(title: str, right: Array, wrong: Array, calibrated: bool, words: Words) -> Axes:
    axes = canvas.new_axes(title, left=width_of(words.number(10 * right.max())) + 22)
    # Two bars and a gap in each bin, as one outline for each colour.
    edges = np.append(np.add.outer(np.arange(len(right)), [0.1, 0.5, 0.9]), len(right)) / len(right)
    for place, (name, counts, fill) in enumerate(
        [("right", right, INK), ("wrong", wrong, "#fcd9a8")]
    ):
        heights = np.outer(counts, np.arange(3) == place).ravel()
        label = f"{words(name)} ({words.number(counts.sum())})"
        axes.stairs(heights, edges, fill=True, fc=fill, ec="black", linewidth=0.4, label=label)
    axes.set_ylim(0, 1.22 * max(right.max(), wrong.max()))  # the legend's room
    axes.legend(loc="upper left", ncols=2, borderaxespad=0, handlelength=1, columnspacing=1)
    axes.grid(False)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    _confidence_axis(axes, calibrated, words)
    canvas.label_axis(axes.yaxis, words("rows"), words.number)
    return axes


def _draw_reliability(
    title: str, bins: Array, error: float, calibrated: bool, words: Words
) -> Axes:
    rows, sure, accuracy = bins
    note = words("note.reliability", words.digits(percent(error)))
    axes = canvas.new_axes(title, 150, notes=[note])
    axes.plot([0, 1], [0, 100], "--", color=GREY, linewidth=0.7)
    axes.plot(sure, 100 * accuracy, color=INK, clip_on=False)
    areas = 8 + 70 * rows / rows.max()
    axes.scatter(sure, 100 * accuracy, areas, INK, ec="white", lw=0.5, clip_on=False, zorder=3)
    axes.set_ylim(0, 100)
    _confidence_axis(axes, calibrated, words)
    canvas.label_axis(axes.yaxis, words.metric("accuracy"), words.number)
    return axes


def _draw_matrix(
    title: str, worst_first: Sequence[str], cells: _Cells, support: Mapping[str, int], words: Words
) -> Axes:
    """As many intents as fit. A last column has the rest of each one's rows."""
    labels = {name: fitted(name, canvas.NAME_WIDTH - 8) for name in worst_first[:_MOST_INTENTS]}
    left = max(map(width_of, [words("gold"), *labels.values()])) + 16
    narrowest = width_of(str(max(_MOST_INTENTS, *(support[name] for name in labels)))) + 1.5
    shown = list(labels)[: int((canvas.WIDTH - left - 2) / narrowest) - 1]
    whole = len(shown) == len(support)
    shown = sorted(shown) if whole else shown
    totals = np.array([[support[name]] for name in shown])
    counts = np.array([[cells[intent, answer] for answer in shown] for intent in shown])
    if (rest := totals - counts.sum(axis=1, keepdims=True)).any():
        counts = np.hstack([counts, rest])
    columns = counts.shape[1]
    row = max(LINE * canvas.lines_in(labels[name]) for name in shown)
    row = max(row, min(18, (canvas.WIDTH - left) / columns))
    cut = [] if whole else [words("note.cut", len(shown), words.number(len(support)))]
    notes = [*cut, words("note.cells")]
    axes = canvas.new_axes(title, row * len(shown), notes=notes, left=left, right=2, bottom=28)
    shades = np.sqrt(counts / totals)  # or a few mistakes would show as none
    axes.pcolormesh(shades, cmap="Blues", vmin=0, vmax=1, edgecolors=PALE, linewidth=0.3)
    axes.set(xlim=(0, columns), ylim=(len(shown), 0))
    axes.set_axis_off()  # a text takes a fifth of a tick's time
    unit, bottom = columns / (canvas.WIDTH - left - 2), len(shown)
    text = partial(axes.text, size=SMALL, ha="center", va="center_baseline")
    for y, name in enumerate(shown):
        text(-14 * unit, y + 0.5, labels[name], ha="right", va="center")
        text(-2 * unit, y + 0.5, str(y + 1), ha="right", color=GREY)
        text(y + 0.5, bottom + 6 / row, str(y + 1), color=GREY)
    for y, x in product(range(len(shown)), range(columns)):
        if counts[y, x]:
            text(x + 0.5, y + 0.5, counts[y, x], color="white" if shades[y, x] > 0.6 else "black")
    if columns > len(shown):
        text(columns - 0.5, bottom + 2 / row, words("other"), rotation=90, va="top", color=GREY)
    text(-2 * unit, bottom + (LINE + 7) / row, words("gold"), ha="right", size=canvas.SIZE)
    text(len(shown) / 2, bottom + (LINE + 7) / row, words("predicted"), size=canvas.SIZE)
    return axes


def _draw_loss(title: str, series: Sequence[tuple[str, Array]], words: Words) -> Axes:
    names = list(dict(series))
    notes = [words("note.jobs")] * (len(series) > len(names))
    if named := names != [LOSS]:
        axes = canvas.axes_with_names(title, names, notes, _LOSS_MARGIN)
    else:
        axes = canvas.new_axes(title, notes=notes, left=_LOSS_MARGIN)
    lines = {}
    for name, values in series:
        line = canvas.line_style(names.index(name))
        line.update(linewidth=0.7, markersize=2.5)
        every = math.ceil(len(values) / _MARKERS_ON_A_LINE)
        [lines[name]] = axes.plot(np.arange(len(values)) + 1, values, **line, markevery=every)
    axes.set_ylim(bottom=min(0, *(float(np.nanmin(values)) for _, values in series)))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    canvas.label_axis(axes.xaxis, words("epoch"), words.number)
    canvas.label_axis(axes.yaxis, words("loss"), lambda value: words.digits(f"{value:z.4g}"))
    if named:
        canvas.name_points(axes, names, list(lines.values()))
    return axes
