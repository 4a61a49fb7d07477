"""`niyet plot`."""

from pathlib import Path
from typing import Annotated

import niyet
from niyet.cli.options import option
from niyet.cli.output import emit, say
from niyet.cli.results import Folder, Metric
from niyet.report.text import printable

_KIND = "Only scores, confidence, confusion, reliability, learning, loss or cost; repeatable."
_COST = "The cost to draw the scores against, as for `niyet leaderboard`."
_UNCALIBRATED = "Draw the models' own probabilities, in place of calibrated confidences."


def plot(
    folder: Folder = Path("results"),
    output: Annotated[Path, option("DIR", "The folder to write in.")] = Path("figures"),
    file_format: Annotated[str, option("pdf|svg|png", "The file format.", "--format")] = "pdf",
    language: Annotated[str, option("en|tr", "The language of the figures.")] = "en",
    kind: Annotated[list[str] | None, option("NAME", _KIND)] = None,
    model: Annotated[list[str] | None, option("NAME", "Only this model; repeatable.")] = None,
    dataset: Annotated[list[str] | None, option("NAME", "Only this dataset; repeatable.")] = None,
    metric: Metric = "weighted_f1",
    cost: Annotated[str, option("NAME", _COST)] = "latency_ms",
    uncalibrated: Annotated[bool, option(None, _UNCALIBRATED, "--uncalibrated")] = False,
) -> None:
    """Draw figures for a paper, with their numbers as CSV."""
    figures = niyet.plot(
        folder,
        output,
        format=file_format,
        language=language,
        kinds=kind or (),
        models=model or (),
        datasets=dataset or (),
        metric=metric,
        cost=cost,
        calibrated=not uncalibrated,
    )
    emit("".join(f"{printable(str(path))}\n" for path in figures))
    say("Each figure's numbers are beside it, as CSV.")
