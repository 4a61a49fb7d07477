"""How well each method ranks a pool of word pairs."""

import numpy as np
from matplotlib.axes import Axes

from niyet.collocations.gold import Evaluation
from niyet.report.figures import canvas


def draw_curves(evaluation: Evaluation) -> Axes:
    axes = canvas.new_axes(
        f"{evaluation.collocations} collocations in a pool of {evaluation.candidates} "
        f"({evaluation.unit})",
        140,
        bottom=36 + 12 * np.ceil((len(evaluation.curves) + 2) / 3),
    )
    percents = 100 * np.arange(1, evaluation.candidates + 1) / evaluation.candidates
    for number, curve in enumerate(evaluation.curves):
        # Methods often share a stretch of curve, and markers at other places let both show.
        marked = (number / 40, 0.2)
        axes.plot(
            percents, curve.f, **canvas.line_style(number), markevery=marked, label=curve.method
        )
    axes.plot(percents, evaluation.base.f, ":", color=canvas.GREY, label="random order")
    base = f"base F {evaluation.base_f:.3f}"
    axes.axhline(evaluation.base_f, color=canvas.GREY, linewidth=0.6, label=base)
    axes.set(xlabel="Fraction of the list taken (%)", ylabel="F", xlim=(0, 100), ylim=(0, None))
    axes.figure.legend(loc="lower center", ncols=3, fontsize=canvas.SMALL, columnspacing=1)
    return axes
