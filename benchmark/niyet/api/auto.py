"""From a dataset to a saved model, within a time budget."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from niyet.data.read_options import ReadKeywords, ReadOptions
from niyet.errors import require_choice
from niyet.files import Location, real_path
from niyet.models.hardware import DEVICES, resolve_device
from niyet.training.budget import Budget, parse_duration

if TYPE_CHECKING:
    from niyet.training.auto import AutoReport


def auto(
    data: Location,
    *,
    budget: str | float = "5m",
    out: Location = "model",
    results: Location | None = None,
    device: str = "auto",
    progress: bool = True,
    **reading: Unpack[ReadKeywords],
) -> "AutoReport":
    """Audit a dataset, compare models on it within a time budget, and save the best.

    A dataset's own test part neither chooses the model nor trains it. Where the rows have entities,
    only a model that extracts them can win.

    Parameters
    ----------
    data : str or path
        A dataset's name, or a file, a card or a folder.
    budget : str or float, default="5m"
        The time to take, downloads aside: "90s", "1m30s", "1h", or a number of seconds. If it is
        too small for any model, the cheapest is saved all the same.
    out : str or path, default="model"
        The folder to save the model as. An earlier model there is replaced atomically, unless the
        new one would lack a score or some of the rows.
    results : str or path, optional
        The results folder, whose finished jobs are reused, and which gets the page. By default
        `out` with "-results" added.
    device : {"auto", "cpu", "cuda"}, default="auto"
        Where to train. "auto" takes a GPU if there is one.
    progress : bool, default=True
        Show progress on standard error.
    **reading
        How to read a data file; see `load_dataset`.

    Returns
    -------
    AutoReport
        The `model` that won, its `score`, and a `summary` in words.

    Raises
    ------
    InputError
        Before any training, for a mistake in the data, or a folder that holds other files.
    NiyetError
        If no model can be trained, or none that may replace the earlier one. Nothing is saved then.

    Examples
    --------
    >>> report = niyet.auto("bnkd-mini", budget="1s", out="auto-model")
    >>> niyet.load_model(report.out).predict("kartımı kaybettim").text
    'kartımı kaybettim'
    """
    clock = Budget(parse_duration(budget))
    # The seconds that these take count against the budget.
    from niyet.report.auto import summarize, write_page
    from niyet.report.progress import displays
    from niyet.training.auto import run_auto

    require_choice("device", device, DEVICES)
    if device == "cuda":
        resolve_device(device)
    folder = Path(out).expanduser()
    store = Path(results).expanduser() if results else _results_beside(folder)
    source, options, display = os.fspath(data), ReadOptions.of(reading), displays(progress, clock)
    report, selection = run_auto(source, options, clock, folder, store, device, display)
    page = write_page(store / "auto.html", report.leaderboard)
    report = replace(report, page=page, seconds=clock.spent)
    return replace(report, summary=summarize(report, selection, source, options))


def _results_beside(out: Path) -> Path:
    return Path(f"{out if out.name not in ('', '..') else real_path(out)}-results")
