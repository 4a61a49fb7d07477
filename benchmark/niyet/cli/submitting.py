"""The commands that add a model to the leaderboard."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

import niyet
from niyet.cli.interrupt import stoppable
from niyet.cli.options import Data, Device, Out, argument, option
from niyet.cli.output import emit, say
from niyet.errors import InputError
from niyet.report.text import printable


def new_model(
    name: Annotated[str, argument("NAME", "The name of the model, and of its files.")],
    checkpoint: Annotated[str | None, option("NAME|PATH", "A Hub checkpoint or a folder.")] = None,
    family: Annotated[
        str, option("finetune|frozen|class", "A fine-tuned or frozen encoder, or a Python class.")
    ] = "finetune",
) -> None:
    """Write a working model to start from."""
    files = niyet.new_model(name, family=family, checkpoint=checkpoint)
    _emit_lines(files)
    included = "".join(f" --include {file}" for file in files[1:])
    say(f"Next: niyet run --model {files[0]} --data scld-synth")
    say(f"Then: niyet submit results --model {files[0].stem}{included}")


def check_model(
    model: Annotated[str, argument("NAME|PATH", "A model's name, its YAML file, or module:Class.")],
    device: Device = "cpu",
) -> None:
    """Check a model against the model contract."""
    findings = niyet.check_model(model, device=device)
    _emit_lines([f"{f.outcome:<11}  {f.rule}{f.detail and ': '}{f.detail}" for f in findings])
    raise typer.Exit(any(finding.outcome == "broken" for finding in findings))


def submit(
    folder: Annotated[Path, argument("DIR", "A results folder.")],
    model: Annotated[str, option("NAME", "The model's name in that folder.")],
    data: Annotated[list[str] | None, option("NAME", "Only this dataset; repeatable.")] = None,
    author: Annotated[str | None, option("NAME", "Who submits.  [default: git's user]")] = None,
    pretraining: Annotated[str | None, option("TEXT", "What the model was pretrained on.")] = None,
    trained_on: Annotated[
        list[str] | None, option("NAME", "A dataset whose text it has seen; repeatable.")
    ] = None,
    name: Annotated[str | None, option("NAME", "Another name to show the model under.")] = None,
    include: Annotated[
        list[Path] | None, option("FILE", "A file that a rerun needs; repeatable.")
    ] = None,
    to: Annotated[Path, option("DIR", "The leaderboard folder.")] = Path("leaderboard"),
) -> None:
    """Copy a model's results into the shared leaderboard."""
    folders = niyet.submit(
        folder,
        model,
        data=data or (),
        name=name,
        author=author,
        pretraining=pretraining,
        trained_on=trained_on or (),
        include=include or (),
        to=to,
    )
    _emit_lines(folders)
    say(f"The table is in {folders[0].parents[2] / 'README.md'}. Commit it with the folders above.")


def verify(
    folder: Annotated[Path, argument("DIR", "A leaderboard folder.")] = Path("leaderboard"),
    data: Annotated[list[str] | None, option("PATH", "A dataset of your own; repeatable.")] = None,
    strict: Annotated[
        bool, option(None, "Fail what can't be checked, which is the default.", "--strict")
    ] = False,
    allow_unchecked: Annotated[
        bool, option(None, "Don't fail for a missing dataset.", "--allow-unchecked")
    ] = False,
    require_current: Annotated[
        bool, option(None, "Fail a built-in model's entry of an older recipe.", "--require-current")
    ] = False,
    update: Annotated[bool, option(None, "Rewrite the leaderboard's README.", "--update")] = False,
    rerun: Annotated[
        bool,
        option(None, "Retrain, and mark what is reproduced. Runs submitters' code.", "--rerun"),
    ] = False,
    model: Annotated[list[str] | None, option("NAME", "Rerun only this model; repeatable.")] = None,
    device: Device = "auto",
    **reading: Any,
) -> None:
    """Check each submission's predictions against its dataset."""
    if strict and allow_unchecked:
        raise InputError("give --strict or --allow-unchecked, not both")
    result = niyet.verify(
        folder,
        data=data or (),
        update=update,
        rerun=rerun,
        models=model or (),
        device=device,
        allow_unchecked=allow_unchecked,
        require_current=require_current,
        **reading,
    )
    lines = []
    for verdict in result.verdicts:
        outcome = "FAILED" if verdict.problems else "partly" if verdict.unchecked else "ok"
        older = f", outdated: {verdict.outdated}" if verdict.outdated else ""
        lines.append(f"{outcome:<6}  {verdict.submission}  {verdict.status or ''}{older}".rstrip())
        unchecked = [f"not checked: {part}" for part in verdict.unchecked]
        lines += [f"{'':<8}{line}" for line in [*verdict.problems, *unchecked, *verdict.notes]]
    lines += [f"FAILED  {problem}" for problem in result.problems]
    lines += [f"{name} is missing: {why}" for name, why in result.missing.items()]
    failed = sum(bool(verdict.problems) for verdict in result.verdicts)
    partly = sum(bool(verdict.unchecked) for verdict in result.verdicts if not verdict.problems)
    passed = len(result.verdicts) - failed - partly
    counts = f"{passed} passed, {partly} partly checked, {failed} failed."
    if outdated := sum(bool(verdict.outdated) for verdict in result.verdicts):
        counts += f" No longer of their built-in recipe: {outdated}."
    _emit_lines([*lines, counts if result.verdicts else f"{folder} holds no submissions yet."])
    if outdated and require_current:
        say("Run each outdated model again, and submit it.")
    if partly and not allow_unchecked:
        say("What wasn't checked doesn't pass. Supply its data, or pass --allow-unchecked.")
    raise typer.Exit(not result.ok)


def reproduce(
    entry: Annotated[str, argument("ENTRY", "The JSON in the command on a model's page.")],
    data: Annotated[str | None, option("NAME|PATH", "The dataset, if it has moved.")] = None,
    device: Device = "auto",
) -> None:
    """Retrain one entry, and print its scores beside the published ones."""
    from niyet.report.recipe import rerun_table
    from niyet.report.tables import plain_table

    with stoppable("Stopped. A rerun keeps nothing, so the same command starts it again."):
        found = niyet.reproduce(entry, data=data, device=device)
    emit(plain_table(rerun_table(found)))
    raise typer.Exit(not found.ok)


def export_folds(
    data: Data,
    out: Annotated[Path, option("DIR", "An empty or new folder to write to.")],
    folds: Annotated[int, option("N", "Cross-validation folds.")] = 3,
    fold_seed: Annotated[int, option("N", "The seed of the folds.")] = 0,
    split: Annotated[
        str, option("cv|official", "Cross-validation, or the data's own split.")
    ] = "cv",
    **reading: Any,
) -> None:
    """Write a dataset's folds, for a model that runs elsewhere."""
    tests = niyet.export_folds(data, out, folds=folds, fold_seed=fold_seed, split=split, **reading)
    _emit_lines(tests)
    say("Predict those rows, and write each one's id and intent, or none, in JSONL.")
    say("Optional: confidence, latency_ms, price, input_tokens and output_tokens.")
    say(f"Then: niyet import-answers {shlex.quote(str(out))} FILE... --model NAME")


def import_answers(
    folds: Annotated[Path, argument("DIR", "The folder that export-folds wrote.")],
    answers: Annotated[list[Path], argument("FILE...", "JSONL predictions for every test row.")],
    model: Annotated[str, option("NAME", "What to call the model.")],
    out: Out = Path("results"),
    **reading: Any,
) -> None:
    """Store predictions made elsewhere, as self-reported."""
    niyet.import_answers(folds, answers, model, out=out, **reading)
    say(f"Stored. To see the scores: niyet leaderboard {shlex.quote(str(out))}")


def _emit_lines(lines: list[str] | list[Path]) -> None:
    emit("".join(f"{printable(str(line))}\n" for line in lines))
