"""`niyet auto`, `niyet train` and `niyet threshold`."""

from pathlib import Path
from typing import Annotated, Any

import niyet
from niyet.cli.interrupt import stoppable
from niyet.cli.options import Data, Device, argument, option
from niyet.cli.output import emit, say

_PRECISION = (
    "Choose the fallback threshold for this precision, or fail.  [default: near a confidence "
    "of 0.5, and towards 0.95 precision while every intent is still mostly answered]"
)
_THRESHOLD = "Fall back below this calibrated confidence."
_BUDGET = "The time to take, downloads aside, such as 90s, 1m30s or 1h."
_RESULTS = "The folder for the finished jobs and the page.  [default: --out, with -results added]"


def auto(
    data: Data,
    budget: Annotated[str, option("TIME", _BUDGET)] = "5m",
    out: Annotated[Path, option("DIR", "The folder to save the model as.")] = Path("model"),
    results: Annotated[Path | None, option("DIR", _RESULTS)] = None,
    device: Device = "auto",
    **reading: Any,
) -> None:
    """Find the best model for your data in a given time, and save it."""
    with stoppable("Stopped. Finished jobs are kept; run the same command to resume."):
        report = niyet.auto(data, budget=budget, out=out, results=results, device=device, **reading)
    emit(report.summary)


def train(
    model: Annotated[str, option("NAME|PATH", "A model's name, its YAML file, or module:Class.")],
    data: Annotated[list[str], option("NAME|PATH", "A dataset to train on; repeatable.")],
    out: Annotated[Path, option("DIR", "The folder to save the model as.")],
    seed: Annotated[int, option("N", "The model's seed.")] = 0,
    device: Device = "auto",
    target_precision: Annotated[float | None, option("P", _PRECISION)] = None,
    threshold: Annotated[float | None, option("T", _THRESHOLD)] = None,
    results: Annotated[Path, option("DIR", "Reuse this folder's finished folds.")] = Path(
        "results"
    ),
    **reading: Any,
) -> None:
    """Fit a model on all the rows, and save it."""
    with stoppable(f"Stopped. {out} is as it was."):
        niyet.train(
            *(model, data, out),
            seed=seed,
            device=device,
            target_precision=target_precision,
            threshold=threshold,
            results=results,
            **reading,
        )
    _describe(out)
    say(f"saved in {out}")


def threshold(
    folder: Annotated[Path, argument("DIR", "A saved model.")],
    value: Annotated[float | None, argument("[T]", "Fall back below this confidence.")] = None,
    target_precision: Annotated[
        float | None, option("P", "Take the lowest threshold that had this precision, or fail.")
    ] = None,
) -> None:
    """Show or change a saved model's fallback threshold."""
    if value is not None or target_precision is not None:
        niyet.set_threshold(folder, value, target_precision=target_precision)
    _describe(folder)


def _describe(folder: Path) -> None:
    from niyet.report.thresholds import describe_threshold

    emit(describe_threshold(folder.expanduser()))
