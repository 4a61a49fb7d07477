"""Draws a leaderboard's figures."""

import logging
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from niyet.api.results import leaderboard
from niyet.errors import InputError, require_choice
from niyet.files import Location, several
from niyet.report.figures import FORMATS
from niyet.report.figures.words import LANGUAGES, Words
from niyet.report.file_names import name_part
from niyet.report.outputs import OutputFile
from niyet.report.tables import csv_text
from niyet.scoring.metrics import DEFAULT_METRIC
from niyet.scoring.rows import Leaderboard
from niyet.scoring.verdicts import DEFAULT_COST
from niyet.submissions.board import require_outside

if TYPE_CHECKING:
    from niyet.report.figures.canvas import Plot

logger = logging.getLogger(__name__)

_MANY = 50  # figures, which take some seconds
_KINDS = {
    "scores": "no finished model has {metric}",
    "confidence": "no finished model has confidences",
    "confusion": "no model has finished on all the rows",
    "reliability": "no finished model has confidences",
    "learning": "no model has {metric} on a part of the rows; `niyet run --train-size` adds them",
    "loss": "no finished model has logged its loss",
    "cost": "no finished model has {metric} and {cost}",
}
"""Each with the reason that results may give none."""


def plot(
    folder: Location = "results",
    output: Location = "figures",
    *,
    format: str = "pdf",
    language: str = "en",
    kinds: str | Sequence[str] = (),
    models: str | Sequence[str] = (),
    datasets: str | Sequence[str] = (),
    metric: str = DEFAULT_METRIC,
    cost: str = DEFAULT_COST,
    calibrated: bool = True,
) -> list[Path]:
    """Draw figures for one column of a paper, each with its numbers beside it as CSV.

    Parameters
    ----------
    folder : str or path, default="results"
        A results folder, or a leaderboard folder of submissions.
    output : str or path, default="figures"
        The folder to write in. Only figures and numbers that are as they were written are replaced.
    format : {"pdf", "svg", "png"}, default="pdf"
        The figures' file format.
    language : {"en", "tr"}, default="en"
        The language of the figures. The CSV files are the same in both.
    kinds : str or sequence of str, default=()
        Draw only these: "scores", "confidence", "confusion", "reliability", "learning", "loss" or
        "cost". By default, all that the results allow.
    models, datasets : str or sequence of str, default=()
        Draw only these models, and only on these datasets. By default, all.
    metric : str, default="weighted_f1"
        The score to draw; see `leaderboard`.
    cost : str, default="latency_ms"
        The cost to draw it against; see `leaderboard`.
    calibrated : bool, default=True
        Draw calibrated confidences, as the page does. False draws the models' own probabilities.

    Returns
    -------
    list of Path
        The figures. Each one's numbers are in the file of the same name with the suffix ".csv".

    Examples
    --------
    >>> [path.name for path in niyet.plot("results", "figures", kinds="scores", format="svg")]
    ['scores.svg']
    """
    require_choice("format", format, FORMATS)
    require_choice("language", language, LANGUAGES)
    asked, target = several(kinds), Path(output).expanduser()
    for kind in asked:
        require_choice("kind", kind, _KINDS)
    if target.is_file() or target.suffix.lower()[1:] in FORMATS:
        raise InputError(f"{output}: the figures are several files, so name a folder for them")
    require_outside(target, Path(folder))
    board = leaderboard(folder, metric=metric, cost=cost, models=models, datasets=datasets)
    plots = _named(board, asked, Words(language), calibrated)
    for one in board.incomplete:
        message = "%s on %s is left out: %d of its %d jobs have finished"
        logger.warning(message, one.model, one.dataset, one.finished_jobs, one.jobs)

    from niyet.report.figures.canvas import picture

    # All of them first, since each refuses a file that it must not replace.
    files = [
        [OutputFile(target / f"{name}.{suffix}", "plot") for suffix in (format, "csv")]
        for name in plots
    ]
    if len(plots) > _MANY:
        logger.info("drawing %d figures; --dataset, --model and --kind draw fewer", len(plots))
    for found, (figure, numbers) in zip(plots.values(), files, strict=True):
        figure.write(picture(found.draw, format))
        numbers.write(csv_text([found.numbers[0], *(row.values() for row in found.numbers)]))
    return [figure.path for figure, _ in files]


def _named(
    board: Leaderboard, asked: Sequence[str], words: Words, calibrated: bool
) -> "dict[str, Plot]":
    """By their files' names, which differ even where a disk ignores letter case."""
    from niyet.report.figures import models, rankings

    each: dict[str, Iterator[Plot]] = {
        "scores": rankings.scores(board, words),
        "confidence": models.confidence(board, words, calibrated),
        "confusion": models.confusion(board, words),
        "reliability": models.reliability(board, words, calibrated),
        "learning": rankings.learning(board, words),
        "loss": models.loss(board, words),
        "cost": rankings.cost(board, words),
    }
    named, taken, lacking = {}, set(), []
    for kind in asked or _KINDS:
        if not (plots := list(each[kind])):
            reason = _KINDS[kind].format(metric=board.metric, cost=board.cost)
            lacking.append(f"no {kind} figure: {reason}")
        for one in plots:
            plain = "_".join([kind, *map(name_part, one.names)])
            numbered = (plain if number == 1 else f"{plain}-{number}" for number in count(1))
            name = next(name for name in numbered if name.lower() not in taken)
            taken.add(name.lower())
            named[name] = one
    if not named:
        raise InputError(lacking[0])
    for line in lacking:
        logger.info("%s", line)
    return named
