"""`niyet auto`."""

from pathlib import Path
from typing import Annotated, Any

import niyet
from niyet.cli.interrupt import stoppable
from niyet.cli.options import Data, Device, option
from niyet.cli.output import emit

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
