"""`niyet evaluate`, `niyet export` and `niyet serve`."""

import os
from pathlib import Path
from typing import Annotated, Any

from typer import Exit

import niyet
from niyet.cli.interrupt import stoppable
from niyet.cli.options import TableOrJson, argument, option, parse_renames
from niyet.cli.output import emit, say
from niyet.errors import InputError, require_choice

_AGAINST = (
    "An older model. Exit with 1 if this one is significantly worse in intents, entities, "
    "out-of-scope recall or --metric, or has lost an intent."
)
_RENAME = "Count an intent as another, to compare across a merge or a new name; repeatable."
_METRIC = (
    "What the checks look at: weighted_f1, macro_f1, accuracy, span_f1, coverage, precision, "
    "in_scope_accuracy or out_of_scope_recall."
)
_MIN_SCORE = "Exit with 1 below this fraction, such as 0.8 or precision=0.95; repeatable."
_SPLIT = "Score only this part of the data.  [default: every row]"
_DATA = "Check the copy on this dataset.  [default: texts made from the model's words]"
_PRECISION = "The weights' type; auto takes int8 if that copy agrees with the original."
_HOST = "The address to listen on. Any but loopback needs a token."
_TOKEN = (
    "Require this token of clients. Other users can see a command line, so prefer the variable.  "
    "[default: NIYET_TOKEN]"
)


def evaluate(
    folder: Annotated[Path, argument("DIR", "A saved model.")],
    data: Annotated[list[str], option("NAME|PATH", "The labelled rows; repeatable.")],
    against: Annotated[Path | None, option("DIR", _AGAINST)] = None,
    rename: Annotated[list[str] | None, option("FROM=TO", _RENAME)] = None,
    metric: Annotated[str, option("NAME", _METRIC)] = "weighted_f1",
    min_score: Annotated[list[str] | None, option("[METRIC=]SCORE", _MIN_SCORE)] = None,
    split: Annotated[str | None, option("train|dev|test", _SPLIT)] = None,
    threshold: Annotated[float | None, option("T", "Override the fallback threshold.")] = None,
    format: TableOrJson = "table",
    top: Annotated[int, option("N", "Intents to list in a table.", min=0)] = 10,
    trust_code: Annotated[bool, option(None, "Run a custom model's code.", "--trust-code")] = False,
    **reading: Any,
) -> None:
    """Score a saved model on labelled rows, or against an older one."""
    from niyet.report.gate import evaluation_json, evaluation_text

    require_choice("format", format, ("table", "json"))
    with stoppable("Stopped."):
        scores = niyet.evaluate(
            *(folder, data),
            against=against,
            rename=parse_renames(rename or []),
            metric=metric,
            min_score=_minimums(min_score or [], metric),
            split=split,
            threshold=threshold,
            trust_code=trust_code,
            **reading,
        )
    emit(evaluation_json(scores) if format == "json" else evaluation_text(scores, top))
    if not scores.passed:
        for failure in scores.failures if format == "json" else ():
            say(f"failed: {failure}")
        raise Exit(1)


def _minimums(given: list[str], metric: str) -> dict[str, float]:
    minimums: dict[str, float] = {}
    for item in given:
        name, _, score = item.rpartition("=")
        name = name.strip() or metric
        if name in minimums:
            raise InputError(f"--min-score: {name} has two minimums")
        try:
            minimums[name] = float(score)
        except ValueError:
            raise InputError(
                f"--min-score: should be such as 0.8 or precision=0.95, not '{item}'"
            ) from None
    return minimums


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


def serve(
    folder: Annotated[Path, argument("DIR", "A saved or exported model.")],
    host: Annotated[str, option("ADDRESS", _HOST)] = "127.0.0.1",
    port: Annotated[int, option("N", "The port; 0 takes a free one.", min=0, max=65535)] = 5005,
    token: Annotated[str | None, option("SECRET", _TOKEN)] = None,
    trust_code: Annotated[bool, option(None, "Run a custom model's code.", "--trust-code")] = False,
) -> None:
    """Serve a model over HTTP, to any program or to a Rasa bot."""
    # Before NumPy loads. A request's products are small, and OpenBLAS's threads would spin for one
    # another on the cores that the other requests need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from niyet.server import admission, running

    if token is None:
        token = os.environ.get(admission.TOKEN_VARIABLE) or None
    running.serve(folder, host, port, token, trust_code)
