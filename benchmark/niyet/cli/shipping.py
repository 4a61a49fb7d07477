"""`niyet train` and `niyet predict`."""

import codecs
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from io import BufferedReader, IncrementalNewlineDecoder
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Argument, Exit, Option

import niyet
from niyet.cli.interrupt import stoppable
from niyet.cli.output import Commands, emit, say
from niyet.cli.read_options import read_option_flags
from niyet.cli.running import Device
from niyet.errors import InputError, require_choice

if TYPE_CHECKING:
    from niyet.serving.classifier import Prediction

_TABLES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".parquet")
_BYTES_AT_A_TIME = 2**16


@read_option_flags
def train(
    model: Annotated[str, Option(metavar="NAME|PATH")],
    data: Annotated[list[str], Option(metavar="NAME|PATH", help="Repeat it for several.")],
    out: Annotated[Path, Option(metavar="DIR", help="The model's folder.")],
    seed: int = 0,
    device: Device = "auto",
    target_precision: Annotated[
        float | None,
        Option(
            help="The share of answers that must be right; the rest fall back.  "
            "[default: 0.95, or where that is out of reach, the most right answers less wrong ones]"
        ),
    ] = None,
    threshold: Annotated[
        float | None, Option(help="Fall back below this confidence, without cross-validating.")
    ] = None,
    results: Annotated[
        Path, Option(metavar="DIR", help="Where to look for finished folds.")
    ] = Path("results"),
    **reading: Any,
) -> None:
    """Fit a model on all the rows, and save it as a folder that stands alone."""
    from niyet.report.predictions import describe_threshold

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


def predict(
    folder: Annotated[Path, Argument(metavar="DIR", help="What `niyet train` saved.")],
    texts: Annotated[list[str] | None, Argument(metavar="[TEXT]...")] = None,
    file: Annotated[Path | None, Option(help="A text per line.  [default: standard input]")] = None,
    format: Annotated[str, Option(metavar="text|json")] = "text",
    top: Annotated[int, Option(min=1, help="How many intents to list.")] = 3,
    threshold: Annotated[float | None, Option(help="In place of the model's own.")] = None,
    trust_code: Annotated[
        bool, Option("--trust-code", help="Let a custom model's code run.")
    ] = False,
) -> None:
    """Answer texts with a trained model."""
    from niyet.report.predictions import FORMATS

    require_choice("format", format, FORMATS)
    if texts and file:
        raise InputError("give texts or --file, not both")
    if file and file.suffix.lower() in _TABLES:
        raise InputError(f"{file}: --file takes plain text; save the texts alone, one per line")
    source, failed = file and file.absolute(), False
    with stoppable("Stopped."), niyet.load_model(folder, trust_code=trust_code) as classifier:

        def ask(batch: list[str]) -> "list[Prediction]":
            return classifier.predict(batch, top=top, threshold=threshold)

        for answers in [ask(texts)] if texts else _answers(ask, source, file or "standard input"):
            for error in (answer for answer in answers if isinstance(answer, str)):
                failed = True
                say(f"error: {error}")
            emit("".join(map(FORMATS[format], answers)))
    if failed:
        raise Exit(2)


def _answers(
    ask: "Callable[[list[str]], list[Prediction]]", file: Path | None, name: object
) -> "Iterator[list[Prediction | str]]":
    """For each line, its prediction, or else an error that names it."""
    from niyet.inference.inputs import problem_with

    first = 1
    for lines in _lines(file, name):
        # UTF-16 has a zero beside each plain letter, and so passes for UTF-8.
        problems = ["not UTF-8" if "\0" in line else problem_with(line) for line in lines]
        answers = iter(ask([line for line, bad in zip(lines, problems, strict=True) if not bad]))
        yield [
            f"{name}: line {number}: {problem}" if problem else next(answers)
            for number, problem in enumerate(problems, first)
        ]
        first += len(lines)


def _lines(file: Path | None, name: object) -> Iterator[list[str]]:
    """As many as have come, so that a file goes in batches and a person is answered at once."""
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


COMMANDS: Commands = {"train": train, "predict": predict}
