"""`niyet leaderboard`, `niyet compare` and `niyet errors`."""

import webbrowser
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any

import niyet
from niyet.cli.options import argument, option
from niyet.cli.output import emit, require_suffix, say
from niyet.errors import InputError, require_choice
from niyet.files import write_errors
from niyet.report.outputs import OutputFile

Folder = Annotated[Path, argument("DIR", "A results or leaderboard folder.")]
Metric = Annotated[
    str, option("NAME", "accuracy, span_f1, or macro_ or weighted_ with f1, precision or recall.")
]
OutputPath = Annotated[Path | None, option("PATH", "Write to a file, in the format of its suffix.")]
_FORMAT = "The output format.  [default: by the suffix of --output, or table]"
_COST = (
    "The cost to compare: fit_seconds, latency_ms, latency_p95_ms, texts_per_second, size_bytes "
    "or peak_memory_bytes."
)
_COLUMN = "Only this column: a metric, a cost or gain; repeatable."
_DETAILS = "In Markdown or LaTeX, write every table, in place of one of models by datasets."
_EVERY_PAIR = "Add the cascades and intents to Markdown, LaTeX or several pairs."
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


def leaderboard(
    folder: Folder = Path("results"),
    output_format: Annotated[
        str | None, option("table|summary|json|csv|markdown|latex|html", _FORMAT, "--format")
    ] = None,
    output: OutputPath = None,
    show: Annotated[bool, option(None, "Write the HTML page, and open it.", "--open")] = False,
    model: Annotated[list[str] | None, option("NAME", "Only this model; repeatable.")] = None,
    dataset: Annotated[list[str] | None, option("NAME", "Only this dataset; repeatable.")] = None,
    column: Annotated[list[str] | None, option("NAME", _COLUMN)] = None,
    baseline: Annotated[str | None, option("NAME", "Give each model's gain over this one.")] = None,
    details: Annotated[bool, option(None, _DETAILS, "--details")] = False,
    metric: Metric = "weighted_f1",
    cost: Annotated[str, option("NAME", _COST)] = "latency_ms",
    precision: Annotated[float, option("P", "The precision at which to report coverage.")] = 0.95,
    with_texts: Annotated[
        bool, option(None, "Put the texts of the mistakes in the page.", "--with-texts")
    ] = False,
    data: Annotated[
        list[str] | None, option("PATH", "For --with-texts, a dataset that has moved; repeatable.")
    ] = None,
    superseded: Annotated[bool, option(None, "Include superseded results.", "--all")] = False,
    **reading: Any,
) -> None:
    """Rank the models in a results folder."""
    from niyet.api.results import FORMATS

    chosen = _format(output_format or ("html" if show else None), output, FORMATS)
    if show and chosen != "html":
        raise InputError(f"--open shows the page, so it can't go with --format {chosen}")
    if data and not with_texts:
        raise InputError(
            "--data says where the utterances are, so it goes with --with-texts; "
            "--dataset picks a dataset"
        )
    if any(reading.values()) and not with_texts:
        raise InputError("only --with-texts reads data, so the reading options go with it")
    output = output or (Path("leaderboard.html") if show else None)
    file = _output_file(output, "leaderboard", folder) if output else None
    board = niyet.leaderboard(
        folder,
        metric=metric,
        cost=cost,
        precision=precision,
        superseded=superseded,
        models=model or (),
        datasets=dataset or (),
        baseline=baseline,
    )
    texts = data or with_texts
    text = niyet.render(
        board, chosen, columns=column or (), details=details, texts=texts, **reading
    )
    emit(text, file)
    if show and output:
        opened = webbrowser.open(output.resolve().as_uri())
        say(f"wrote {output}" + ("" if opened else "; no browser was found, so open it yourself"))


def compare(
    folder: Folder,
    model_a: Annotated[str, argument("MODEL_A", "A model's name in the leaderboard.")],
    model_b: Annotated[str, argument("MODEL_B", "The model whose score is subtracted.")],
    more: Annotated[list[str] | None, argument("[A B]...", "More pairs, for one table.")] = None,
    dataset: Annotated[
        list[str] | None, option("NAME", "Only this dataset; repeatable, for their mean.")
    ] = None,
    metric: Metric = "weighted_f1",
    output_format: Annotated[
        str | None, option("table|json|markdown|latex", _FORMAT, "--format")
    ] = None,
    output: OutputPath = None,
    details: Annotated[bool, option(None, _EVERY_PAIR, "--details")] = False,
    top: Annotated[int, option("N", "Intents to list for each model.", min=0)] = 5,
) -> None:
    """Test the difference between two models, and show their cascade."""
    from niyet.report.comparison import FORMATS, render_comparison

    chosen = _format(output_format, output, FORMATS)
    file = _output_file(output, "compare", folder) if output else None
    names = [model_a, model_b, *(more or ())]
    if len(names) % 2:
        raise InputError(
            f"'{names[-1]}' has no partner: name models in pairs, datasets by --dataset"
        )
    found = niyet.compare(folder, names[::2], names[1::2], metric=metric, datasets=dataset or ())
    emit(render_comparison(found, chosen, details, top), file)


def errors(
    model: Annotated[str, option("NAME", "A model's name in the leaderboard.")],
    folder: Folder = Path("results"),
    data: Annotated[str | None, option("NAME|PATH", "The dataset, if there are several.")] = None,
    output_format: Annotated[str | None, option("table|json|csv|xlsx", _FORMAT, "--format")] = None,
    output: OutputPath = None,
    top: Annotated[int, option("N", "Rows of each table, in the table format.", min=1)] = 10,
    part: Annotated[str, option("mistakes|confusions|intents", "What a CSV holds.")] = "mistakes",
    **reading: Any,
) -> None:
    """List a model's worst intents, confusions and errors."""
    from niyet.report import mistakes

    chosen = _format(output_format, output, ("table", "json", "csv", "xlsx"))
    require_choice("part", part, mistakes.PARTS)
    if chosen == "xlsx" and output is None:
        raise InputError("a workbook needs a file: pass --output errors.xlsx")
    file = _output_file(output, "errors", folder) if output else None
    report = niyet.mistakes(folder, model, data, **reading)
    if chosen == "xlsx":
        with write_errors(output):  # openpyxl drafts its sheets on the disk
            emit(mistakes.errors_xlsx(report), file)
    elif chosen == "csv":
        emit(mistakes.errors_csv(report, part), file)
    elif chosen == "json":
        emit(mistakes.errors_json(report), file)
    else:
        emit(mistakes.errors_text(report, top), file)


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


def _output_file(output: Path, command: str, folder: Path) -> OutputFile:
    from niyet.submissions.board import require_outside

    require_outside(output, folder)
    return OutputFile(output, command)
