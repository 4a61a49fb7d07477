"""The F-curves of a collocation evaluation."""

import io
from pathlib import Path

import numpy as np

from niyet.collocations.evaluation import Evaluation
from niyet.files import write_output

SUFFIXES = (".png", ".svg", ".pdf")
# Methods often share a stretch of curve, and dashes let the one below show.
_DASHES = ("-", "--", "-.")


def draw_curves(evaluation: Evaluation, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4.5), dpi=150, layout="constrained")
    axes = figure.subplots()
    percents = 100 * np.arange(1, evaluation.candidates + 1) / evaluation.candidates
    for number, curve in enumerate(evaluation.curves):
        axes.plot(percents, curve.f, _DASHES[number % len(_DASHES)], label=curve.method)
    axes.plot(percents, evaluation.base.f, ":", color="black", label="random order")
    axes.axhline(
        evaluation.base_f, color="grey", linewidth=0.8, label=f"base F {evaluation.base_f:.3f}"
    )
    axes.set(
        title=f"{evaluation.collocations} collocations in a pool of {evaluation.candidates} "
        f"({evaluation.unit})",
        xlabel="Fraction of the list taken (%)",
        ylabel="F",
        xlim=(0, 100),
        ylim=(0, None),
    )
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix.lower().removeprefix("."))
    write_output(path, picture.getvalue())
