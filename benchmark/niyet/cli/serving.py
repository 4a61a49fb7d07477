"""`niyet train` and `niyet predict`."""

import codecs
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from io import BufferedReader, IncrementalNewlineDecoder
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Exit

import niyet
from niyet.cli.interrupt import stoppable
from niyet.cli.options import Device, argument, option
from niyet.cli.output import emit, say
from niyet.errors import InputError, require_choice

if TYPE_CHECKING:
    from niyet.serving.classifier import Prediction

_TABLES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".parquet")
_BYTES_AT_A_TIME = 2**16
_PRECISION = (
    "Choose the fallback threshold for this precision, or fail.  [default: 0.95 if that answers "
    "most rows, or else the best trade of right answers against wrong ones]"
)
_THRESHOLD = "Fall back below this confidence, and skip cross-validation."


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
    from niyet.report.thresholds import describe_threshold

    with stoppable(f"Stopped. {out} is as it was."):
        fallback = niyet.train(
            *(model, data, out),
            seed=seed,
            device=device,
            target_precision=target_precision,
            threshold=threshold,
            results=results,
            **reading,
        )
    if fallback:
        emit(describe_threshold(fallback))
    say(f"saved in {out}")


def threshold(
    folder: Annotated[Path, argument("DIR", "A saved model.")],
    value: Annotated[float | None, argument("[T]", "Fall back below this confidence.")] = None,
    target_precision: Annotated[
        float | None, option("P", "Take the lowest threshold that had this precision, or fail.")
    ] = None,
) -> None:
    """Show or change a saved model's fallback threshold."""
    from niyet.report.thresholds import describe_saved
    from niyet.serving.retuning import saved_threshold

    if value is not None or target_precision is not None:
        niyet.set_threshold(folder, value, target_precision=target_precision)
    emit(describe_saved(*saved_threshold(folder.expanduser())))


def predict(
    folder: Annotated[Path, argument("DIR", "A saved model.")],
    texts: Annotated[list[str] | None, argument("[TEXT]...", "Texts to classify.")] = None,
    file: Annotated[Path | None, option("PATH", "A text per line.  [default: stdin]")] = None,
    format: Annotated[str, option("text|json", "The output format; json is a line each.")] = "text",
    top: Annotated[int, option("N", "Intents to list for each text.", min=1)] = 3,
    threshold: Annotated[float | None, option("T", "Override the fallback threshold.")] = None,
    trust_code: Annotated[bool, option(None, "Run a custom model's code.", "--trust-code")] = False,
) -> None:
    """Classify texts with a saved model."""
    from niyet.report.predictions import FORMATS

    require_choice("format", format, FORMATS)
    if texts and file:
        raise InputError("give texts or --file, not both")
    if file and file.suffix.lower() in _TABLES:
        raise InputError(f"{file}: --file takes plain text; save the texts alone, one per line")
    source, failed = file and file.absolute(), False
    with stoppable("Stopped."), niyet.load_model(folder, trust_code=trust_code) as classifier:

        def predict(batch: list[str]) -> "list[Prediction]":
            return classifier.predict(batch, top=top, threshold=threshold)

        name = file or "standard input"
        for predictions in [predict(texts)] if texts else _predict_lines(predict, source, name):
            for error in (item for item in predictions if isinstance(item, str)):
                failed = True
                say(f"error: {error}")
            emit("".join(map(FORMATS[format], predictions)))
    if failed:
        raise Exit(2)


def _predict_lines(
    predict: "Callable[[list[str]], list[Prediction]]", file: Path | None, name: object
) -> "Iterator[list[Prediction | str]]":
    """For each line, its prediction, or else an error that names it."""
    from niyet.inference.inputs import problem_with

    first = 1
    for lines in _lines(file, name):
        # UTF-16 has a zero beside each plain letter, and so passes for UTF-8.
        problems = ["not UTF-8" if "\0" in line else problem_with(line) for line in lines]
        valid = iter(predict([line for line, bad in zip(lines, problems, strict=True) if not bad]))
        yield [
            f"{name}: line {number}: {problem}" if problem else next(valid)
            for number, problem in enumerate(problems, first)
        ]
        first += len(lines)


def _lines(file: Path | None, name: object) -> Iterator[list[str]]:
    """As many as have come: a file goes in batches, and a typed line is predicted at once."""
    from niyet.inference.inputs import MAX_CHARACTERS

    utf8 = codecs.getincrementaldecoder("utf-8-sig")("surrogateescape")
    decoder, rest = IncrementalNewlineDecoder(utf8, True), ""
    try:
        with file.open("rb") if file else nullcontext(sys.stdin.buffer) as stream:
            while chunk := cast(BufferedReader, stream).read1(_BYTES_AT_A_TIME):
                *whole, rest = (rest + decoder.decode(chunk)).split("\n")
                rest = rest[: MAX_CHARACTERS + 1]  # enough to know it for too long
                yield whole
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    yield [last.removesuffix("\n")] if (last := rest + decoder.decode(b"", True)) else []
