"""`niyet leaderboard`, `niyet compare` and `niyet errors`."""

import webbrowser
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import niyet
from niyet.cli.output import Commands, emit, require_suffix, say
from niyet.cli.read_options import read_option_flags
from niyet.errors import InputError, require_choice
from niyet.files import write_errors

Folder = Annotated[Path, Argument(metavar="DIR", help="A results or leaderboard folder.")]
Metric = Annotated[
    str, Option(help="accuracy, or macro_ or weighted_ with f1, precision or recall.")
]
OutputPath = Annotated[
    Path | None, Option(metavar="PATH", help="Write to a file, in the format of its suffix.")
]
_FORMAT_OF_SUFFIX = {
    ".txt": "table",
    ".json": "json",
    ".csv": "csv",
    ".xlsx": "xlsx",
    ".md": "markdown",
    ".markdown": "markdown",
    ".tex": "latex",
    ".latex": "latex",
    ".html": "html",
    ".htm": "html",
}


@read_option_flags
def leaderboard(
    folder: Folder = Path("results"),
    output_format: Annotated[
        str | None, Option("--format", metavar="table|json|csv|markdown|latex|html")
    ] = None,
    output: OutputPath = None,
    show: Annotated[bool, Option("--open", help="Write the page, and show it.")] = False,
    metric: Metric = "weighted_f1",
    cost: Annotated[
        str,
        Option(
            help="What 'cheapest' means: fit_seconds, latency_ms, latency_p95_ms, "
            "texts_per_second, size_bytes or peak_memory_bytes."
        ),
    ] = "latency_ms",
    precision: Annotated[float, Option(help="The target of the fallback thresholds.")] = 0.95,
    with_texts: Annotated[
        bool, Option("--with-texts", help="Put the confident mistakes' utterances in the page.")
    ] = False,
    data: Annotated[
        list[str] | None, Option(metavar="PATH", help="Where --with-texts finds moved rows.")
    ] = None,
    superseded: Annotated[
        bool, Option("--all", help="Add results that a later run has replaced.")
    ] = False,
    **reading: Any,
) -> None:
    """Rank the models in a results folder."""
    from niyet.api.results import FORMATS

    chosen = _format(output_format or ("html" if show else None), output, FORMATS)
    if show and chosen != "html":
        raise InputError(f"--open shows the page, so it can't go with --format {chosen}")
    if data and not with_texts:
        raise InputError("--data says where the utterances are, so it goes with --with-texts")
    if any(reading.values()) and not with_texts:
        raise InputError("only --with-texts reads data, so the reading options go with it")
    output = output or (Path("leaderboard.html") if show else None)
    _protect(output, folder, data or [], reading)
    board = niyet.leaderboard(
        folder, metric=metric, cost=cost, precision=precision, superseded=superseded
    )
    emit(niyet.render(board, chosen, texts=data or with_texts, **reading), output)
    if show and output:
        opened = webbrowser.open(output.resolve().as_uri())
        say(f"wrote {output}" + ("" if opened else "; no browser was found, so open it yourself"))


def compare(
    folder: Folder,
    model_a: str,
    model_b: str,
    metric: Metric = "weighted_f1",
    output_format: Annotated[str, Option("--format", metavar="table|json")] = "table",
    top: Annotated[int, Option(metavar="N", min=0, help="Intents to list for each model.")] = 5,
) -> None:
    """Give the difference between two models, and the intents that each wins."""
    from niyet.report.comparison import comparison_json, comparison_text

    require_choice("format", output_format, ("table", "json"))
    found = niyet.compare(folder, model_a, model_b, metric=metric)
    emit(comparison_json(found) if output_format == "json" else comparison_text(found, top))


@read_option_flags
def errors(
    model: Annotated[str, Option(metavar="NAME")],
    folder: Folder = Path("results"),
    data: Annotated[
        str | None, Option(metavar="NAME|PATH", help="The dataset, where there are several.")
    ] = None,
    output_format: Annotated[str | None, Option("--format", metavar="table|json|csv|xlsx")] = None,
    output: OutputPath = None,
    top: Annotated[int, Option(metavar="N", min=1, help="Lines of each terminal table.")] = 10,
    part: Annotated[
        str, Option(metavar="mistakes|confusions|intents", help="What a CSV holds.")
    ] = "mistakes",
    **reading: Any,
) -> None:
    """List a model's worst intents, confused pairs and confident mistakes."""
    from niyet.report import mistakes

    _protect(output, folder, [data] if data else [], reading)
    chosen = _format(output_format, output, ("table", "json", "csv", "xlsx"))
    require_choice("part", part, mistakes.PARTS)
    if chosen == "xlsx" and output is None:
        raise InputError("a workbook needs a file: pass --output errors.xlsx")
    report = niyet.mistakes(folder, model, data, **reading)
    if chosen == "xlsx":
        with write_errors(output):  # openpyxl drafts its sheets on the disk
            emit(mistakes.errors_xlsx(report), output)
    elif chosen == "csv":
        emit(mistakes.errors_csv(report, part), output)
    elif chosen == "json":
        emit(mistakes.errors_json(report), output)
    else:
        emit(mistakes.errors_text(report, top), output)


def _format(given: str | None, output: Path | None, formats: Collection[str]) -> str:
    if given is not None:
        require_choice("format", given, formats)
    if output is None:
        return given or "table"
    suffixes = [
        suffix
        for suffix, name in _FORMAT_OF_SUFFIX.items()
        if name in ([given] if given else formats) or (suffix == ".txt" and given != "xlsx")
    ]
    require_suffix(output, suffixes, f"the format {given}" if given else "this report")
    return given or _FORMAT_OF_SUFFIX.get(output.suffix.lower(), "table")


def _protect(output: Path | None, folder: Path, data: list[str], reading: dict[str, Any]) -> None:
    from niyet.api.overwriting import protect_results
    from niyet.data.read_options import ReadOptions

    if output:
        protect_results(output, folder, data, ReadOptions.of(reading))


COMMANDS: Commands = {"leaderboard": leaderboard, "compare": compare, "errors": errors}
