"""`niyet export`."""

from pathlib import Path
from typing import Annotated, Any

import niyet
from niyet.cli.interrupt import stoppable
from niyet.cli.options import argument, option
from niyet.cli.output import emit, say

_DATA = "Check the copy on this dataset.  [default: texts made from the model's words]"
_PRECISION = "The weights' type; auto takes int8 if that copy agrees with the original."


def export(
    folder: Annotated[Path, argument("DIR", "A saved model.")],
    out: Annotated[Path, option("DIR", "The folder to export it as.")],
    data: Annotated[str | None, option("NAME|PATH", _DATA)] = None,
    precision: Annotated[str, option("auto|int8|fp32", _PRECISION)] = "auto",
    **reading: Any,
) -> None:
    """Make a small, checked copy of a model that needs no torch."""
    from niyet.report.export import describe_export

    with stoppable(f"Stopped. {out} is as it was."):
        report = niyet.export(folder, out, data=data, precision=precision, **reading)
    emit(describe_export(report))
    say(f"exported to {out}")
