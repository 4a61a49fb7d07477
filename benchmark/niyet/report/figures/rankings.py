"""The figures that compare models: their scores, their costs and their learning curves."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from niyet.report.figures import canvas
from niyet.report.figures.canvas import GREY, INK, LINE, SMALL, Plot, fitted, lines_in
from niyet.report.figures.words import Words
from niyet.report.labels import COSTS, SHARED
from niyet.report.text import in_words, percent
from niyet.scoring.rows import CurvePoint, Leaderboard
from niyet.scoring.verdicts import SAME_EVERYWHERE, LeaderboardRow

logger = logging.getLogger(__name__)
_TRAINED_ON = "†"
_LINES_ON_A_PAGE = 60  # 20 cm, which leaves room for a caption
_AXIS_LINES = 2
_MEGABYTE = 1e6  # as the tables count it


class _Ranking(NamedTuple):
    name: str
    title: str
    rows: list[LeaderboardRow]


def scores(board: Leaderboard, words: Words) -> Iterator[Plot]:
    """One figure, unless it would be taller than a page."""
    pages: list[list[_Ranking]] = []
    for ranking in _rankings(board, words):
        if not pages or _lines([*pages[-1], ranking]) > _LINES_ON_A_PAGE:
            pages.append([])
        pages[-1].append(ranking)
    for page in pages:
        numbers = [
            _numbers(one.name, row, board.metric) | {"rank": row.rank}
            for one in page
            for row in one.rows
        ]
        yield Plot((), numbers, partial(_draw_scores, page, board.metric, words))


def cost(board: Leaderboard, words: Words) -> Iterator[Plot]:
    """A figure for each kind of hardware, since times from two say nothing of each other."""
    for ranking in _rankings(board, words):
        places: dict[str, list[LeaderboardRow]] = defaultdict(list)
        for row in (row for row in ranking.rows if row.costs[board.cost]):
            if board.cost == SAME_EVERYWHERE or len(row.hardware) == 1:
                places["" if board.cost == SAME_EVERYWHERE else row.hardware[0]].append(row)
        placed = {row.model for rows in places.values() for row in rows}
        if placed and (left := [row.model for row in ranking.rows if row.model not in placed]):
            message = "%s: the cost figure lacks %s, with no %s on one kind of hardware"
            logger.info(message, ranking.name, in_words(left), COSTS[board.cost].noun)
        optimal = board.verdict(ranking.rows).unbeaten
        for hardware, rows in sorted(places.items(), key=lambda pair: -len(pair[1])):
            numbers = [
                _numbers(ranking.name, row, board.metric)
                | {board.cost: row.costs[board.cost], "hardware": hardware}
                | {"shared": board.cost in row.shared_costs, "pareto": row.model in optimal}
                for row in rows
            ]
            named = hardware if len(places) > 1 else ""
            draw = partial(_draw_cost, ranking._replace(rows=rows), named, optimal, board, words)
            yield Plot([ranking.name], numbers, draw)


def learning(board: Leaderboard, words: Words) -> Iterator[Plot]:
    for group in board.groups:
        points = [p for p in board.curves if p.dataset == group.name and board.metric in p.scores]
        numbers = [
            _numbers(group.name, point, board.metric)
            | {"train_size": point.train_size or "all", "training_rows": point.training_rows}
            for point in points
        ]
        if points:
            title = words.dataset(group.name, group.newest.model_written, group.newest.language)
            yield Plot([group.name], numbers, partial(_draw_learning, title, points, board, words))


def _rankings(board: Leaderboard, words: Words) -> Iterator[_Ranking]:
    tables: list[tuple[str, str, Sequence[LeaderboardRow]]] = [
        (name, name, rows) for name, rows in board.by_dataset().items()
    ]
    for means in board.mean_tables():
        datasets = ", ".join(means[0].datasets)
        tables.append((f"mean of {' '.join(means[0].datasets)}", words("mean", datasets), means))
    for name, title, rows in tables:
        if scored := [row for row in rows if board.metric in row.intervals]:
            marked = words.dataset(title, rows[0].model_written, rows[0].language)
            yield _Ranking(name, marked, scored)


def _numbers(dataset: str, row: LeaderboardRow | CurvePoint, metric: str) -> dict[str, Any]:
    low, high = row.intervals[metric]
    score = {metric: row.scores[metric], "low": low, "high": high}
    return {"dataset": dataset, "model": row.model, **score}


def _in_percent(row: LeaderboardRow | CurvePoint, metric: str) -> list[float]:
    """The score, and the ends of its interval."""
    return [100 * value for value in (row.scores[metric], *row.intervals[metric])]


def _name(row: LeaderboardRow) -> str:
    return row.model + _TRAINED_ON * row.trained_on_dataset


def _trained_on_note(rows: Sequence[LeaderboardRow], words: Words) -> list[str]:
    return [words("note.trained_on", _TRAINED_ON)] * any(row.trained_on_dataset for row in rows)


def _style_of(model: str, board: Leaderboard) -> dict[str, Any]:
    """The same in every figure."""
    models = {name for group in board.groups for name, _ in group.everyone}
    return canvas.line_style(sorted(models).index(model))


def _heading(ranking: _Ranking) -> str:
    return fitted(ranking.title, canvas.WIDTH - 4, 3, canvas.SIZE)


def _lines(page: Sequence[_Ranking]) -> int:
    names = sum(lines_in(fitted(_name(row))) for ranking in page for row in ranking.rows)
    return names + sum(lines_in(_heading(ranking)) + _AXIS_LINES for ranking in page)


def _draw_scores(page: Sequence[_Ranking], metric: str, words: Words) -> Axes:
    """Each ranking has its own scale, or its intervals would hide behind its points."""
    everyone = [row for ranking in page for row in ranking.rows]
    left, right = max(canvas.width_of(fitted(_name(row))) for row in everyone) + 14, 28
    notes = [words("note.intervals"), words("note.first"), *_trained_on_note(everyone, words)]
    whole = canvas.new_axes("", LINE * _lines(page), notes=notes, left=left, right=right, bottom=12)
    whole.set(ylim=(_lines(page), 0), xticks=[], yticks=[])
    whole.set_axis_off()
    unit, top = 1 / (canvas.WIDTH - left - right), 0.0
    text = partial(whole.text, va="center", size=SMALL)
    for ranking in page:
        heading = _heading(ranking)
        text((2 - left) * unit, top + lines_in(heading) / 2 - 0.2, heading, size=canvas.SIZE)
        top = first = top + lines_in(heading)
        height = sum(lines_in(fitted(_name(row))) for row in ranking.rows)
        axes = whole.inset_axes((0, first, 1, height), transform=whole.transData)
        for row in ranking.rows:
            name, (score, low, high) = fitted(_name(row)), _in_percent(row, metric)
            y, top = top + lines_in(name) / 2, top + lines_in(name)
            ink = INK if row.rank == 1 else GREY
            axes.axhline(y, color=canvas.PALE, linewidth=0.4)
            axes.plot([low, high], [y, y], color=ink)
            axes.plot(score, y, "o", color=ink, markerfacecolor=ink if row.rank == 1 else "white")
            text((8 - left) * unit, y, name)
            text(1 + (right - 2) * unit, y, words.digits(percent(row.scores[metric])), ha="right")
        axes.set(ylim=(top, first), yticks=[])
        axes.spines["left"].set_visible(False)
        axes.tick_params(length=2, pad=2, labelsize=SMALL)
        axes.locator_params("x", nbins=5, steps=[1, 2, 5, 10])
        canvas.label_axis(axes.xaxis, words.metric(metric) * (ranking is page[-1]), words.number)
        top += _AXIS_LINES
    return whole


def _draw_cost(
    ranking: _Ranking, hardware: str, optimal: Sequence[str], board: Leaderboard, words: Words
) -> Axes:
    rows, scale = ranking.rows, _MEGABYTE if board.cost.endswith("_bytes") else 1
    shared = [board.cost in row.shared_costs for row in rows]
    names = [_name(row) + SHARED * mark for row, mark in zip(rows, shared, strict=True)]
    notes = [
        words("note.intervals"),
        *[words("note.pareto")] * any(row.model in optimal for row in rows),
        *_trained_on_note(rows, words),
        *[words("note.shared", SHARED)] * any(shared),
        *[words("note.hardware", words.hardware(hardware))] * bool(hardware),
    ]
    axes, points = canvas.axes_with_names(ranking.title, names, notes), []
    costs = [(row.costs[board.cost] or 0) / scale for row in rows]
    for row, x in zip(rows, costs, strict=True):
        score, low, high = _in_percent(row, board.metric)
        line = _style_of(row.model, board)
        axes.plot([x, x], [low, high], color=line["color"], linewidth=0.5)
        fill = line["color"] if row.model in optimal else "white"
        points += axes.plot(x, score, **line, markerfacecolor=fill, markersize=4.5, zorder=3)
    canvas.log_x(axes, costs)
    axes.grid(False, axis="y")  # its lines would pass for those that lead to the names
    canvas.label_axis(axes.xaxis, words(board.cost), words.number)
    canvas.label_axis(axes.yaxis, words.metric(board.metric), words.number)
    canvas.name_points(axes, names, points)
    return axes


def _draw_learning(
    title: str, points: Sequence[CurvePoint], board: Leaderboard, words: Words
) -> Axes:
    models = list(dict.fromkeys(point.model for point in points))
    axes, lines = canvas.axes_with_names(title, models, [words("note.intervals")]), []
    for model in models:
        own = [(p.training_rows, *_in_percent(p, board.metric)) for p in points if p.model == model]
        x, score, low, high = zip(*own, strict=True)
        line = _style_of(model, board)
        axes.vlines(x, low, high, color=line["color"], linewidth=0.5)
        lines += axes.plot(x, score, **line)
    canvas.log_x(axes, [point.training_rows for point in points])
    canvas.label_axis(axes.xaxis, words("training_rows"), words.number)
    canvas.label_axis(axes.yaxis, words.metric(board.metric), words.number)
    canvas.name_points(axes, models, lines)
    return axes
