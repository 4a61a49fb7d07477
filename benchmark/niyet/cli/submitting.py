"""The commands that add a model to the leaderboard."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from niyet.cli.output import Commands, emit, say
from niyet.cli.read_options import read_option_flags
from niyet.cli.running import Device
from niyet.errors import InputError
from niyet.report.text import printable


def new_model(
    name: str,
    checkpoint: Annotated[
        str | None, Option(metavar="NAME|PATH", help="On the Hugging Face Hub, or a folder.")
    ] = None,
    family: Annotated[
        str, Option(metavar="finetune|frozen|class", help="`class` is two methods in Python.")
    ] = "finetune",
) -> None:
    """Write a working model to start from."""
    from niyet.api import submitting

    files = submitting.new_model(name, family=family, checkpoint=checkpoint)
    _emit_lines(files)
    included = "".join(f" --include {file}" for file in files[1:])
    say(f"Next: niyet run --model {files[0]} --data bnkd-mini")
    say(f"Then: niyet submit results --model {files[0].stem}{included}")


def check_model(
    model: Annotated[str, Argument(metavar="NAME|PATH")], device: Device = "cpu"
) -> None:
    """Say which rules of the model contract a model breaks."""
    from niyet.api import submitting

    findings = submitting.check_model(model, device=device)
    _emit_lines([f"{f.outcome:<11}  {f.rule}{f.detail and ': '}{f.detail}" for f in findings])
    raise typer.Exit(any(finding.outcome == "broken" for finding in findings))


def submit(
    folder: Annotated[Path, Argument(metavar="DIR", help="A results folder.")],
    model: Annotated[str, Option(metavar="NAME")],
    data: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only these datasets; repeatable.")
    ] = None,
    author: Annotated[str | None, Option(help="[default: git's user.name]")] = None,
    pretraining: Annotated[str | None, Option(help="What the model was pretrained on.")] = None,
    name: Annotated[str | None, Option(help="Another name to show the model under.")] = None,
    include: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A file that a rerun needs; repeatable.")
    ] = None,
    to: Annotated[Path, Option(metavar="DIR", help="The leaderboard.")] = Path("leaderboard"),
) -> None:
    """Copy a model's results into the leaderboard, ready for a pull request."""
    from niyet.api import submitting

    folders = submitting.submit(
        folder,
        model,
        data=data or (),
        name=name,
        author=author,
        pretraining=pretraining,
        include=include or (),
        to=to,
    )
    _emit_lines(folders)
    say(f"The table is in {folders[0].parents[2] / 'README.md'}. Commit it with the folders above.")


@read_option_flags
def verify(
    folder: Annotated[Path, Argument(metavar="DIR", help="A leaderboard.")] = Path("leaderboard"),
    data: Annotated[
        list[str] | None, Option(metavar="PATH", help="A dataset that isn't built in; repeatable.")
    ] = None,
    strict: Annotated[
        bool, Option("--strict", help="Fail what can't be checked, as it does by default.")
    ] = False,
    allow_unchecked: Annotated[
        bool, Option("--allow-unchecked", help="Exit with 0 though a dataset isn't at hand.")
    ] = False,
    update: Annotated[bool, Option("--update", help="Rewrite the leaderboard's README.")] = False,
    rerun: Annotated[
        bool, Option("--rerun", help="Retrain, and mark what is reproduced. Runs submitters' code.")
    ] = False,
    model: Annotated[
        list[str] | None, Option(metavar="NAME", help="Rerun only these; repeatable.")
    ] = None,
    device: Device = "auto",
    **reading: Any,
) -> None:
    """Check every submission against its predictions and its dataset."""
    from niyet.api import submitting

    if strict and allow_unchecked:
        raise InputError("give --strict or --allow-unchecked, not both")
    result = submitting.verify(
        folder,
        data=data or (),
        update=update,
        rerun=rerun,
        models=model or (),
        device=device,
        allow_unchecked=allow_unchecked,
        **reading,
    )
    lines = []
    for verdict in result.verdicts:
        outcome = "FAILED" if verdict.problems else "partly" if verdict.unchecked else "ok"
        lines.append(f"{outcome:<6}  {verdict.submission}  {verdict.status or ''}".rstrip())
        unchecked = [f"not checked: {part}" for part in verdict.unchecked]
        lines += [f"{'':<8}{line}" for line in [*verdict.problems, *unchecked, *verdict.notes]]
    lines += [f"FAILED  {problem}" for problem in result.problems]
    failed = sum(bool(verdict.problems) for verdict in result.verdicts)
    partly = sum(bool(verdict.unchecked) for verdict in result.verdicts if not verdict.problems)
    passed = len(result.verdicts) - failed - partly
    counts = f"{passed} passed, {partly} partly checked, {failed} failed."
    _emit_lines([*lines, counts if result.verdicts else f"{folder} holds no submissions yet."])
    if partly and not allow_unchecked:
        say("What wasn't checked doesn't pass. Supply its data, or pass --allow-unchecked.")
    raise typer.Exit(not result.ok)


@read_option_flags
def export_folds(
    data: Annotated[str, Argument(metavar="NAME|PATH")],
    out: Annotated[Path, Option(metavar="DIR", help="An empty or new folder.")],
    folds: int = 3,
    fold_seed: int = 0,
    split: Annotated[str, Option(metavar="cv|official")] = "cv",
    **reading: Any,
) -> None:
    """Write a dataset's folds, for a model that runs elsewhere."""
    from niyet.api import submitting

    tests = submitting.export_folds(
        data, out, folds=folds, fold_seed=fold_seed, split=split, **reading
    )
    _emit_lines(tests)
    say("Answer those rows with an id, an intent and optionally a confidence, in JSONL.")
    say(f"Then: niyet import-answers {shlex.quote(str(out))} FILE... --model NAME")


@read_option_flags
def import_answers(
    folds: Annotated[Path, Argument(metavar="DIR", help="What export-folds wrote.")],
    answers: Annotated[list[Path], Argument(metavar="FILE...", help="Answers to every test row.")],
    model: Annotated[str, Option(metavar="NAME", help="What to call the model.")],
    out: Annotated[Path, Option(metavar="DIR", help="A results folder.")] = Path("results"),
    **reading: Any,
) -> None:
    """Store answers that were made elsewhere, marked self-reported."""
    from niyet.api import submitting

    submitting.import_answers(folds, answers, model, out=out, **reading)
    say(f"Stored. To see the scores: niyet leaderboard {shlex.quote(str(out))}")


def _emit_lines(lines: list[str] | list[Path]) -> None:
    emit("".join(f"{printable(str(line))}\n" for line in lines))


COMMANDS: Commands = {
    "new-model": new_model,
    "check-model": check_model,
    "submit": submit,
    "verify": verify,
    "export-folds": export_folds,
    "import-answers": import_answers,
}
