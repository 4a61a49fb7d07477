"""`niyet run`, `niyet fetch` and `niyet merge`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import niyet
from niyet.cli.interrupt import stoppable
from niyet.cli.output import Commands, emit, say
from niyet.cli.read_options import read_option_flags

if TYPE_CHECKING:
    from niyet.api.running import JobReport, RunReport
    from niyet.runs.plan import Skipped

SuiteName = Annotated[str | None, Argument(help="A suite's name, or its YAML file.")]
Names = Annotated[
    list[str] | None, Option(metavar="NAME|PATH", help="In place of the suite's; repeatable.")
]
Device = Annotated[str, Option(metavar="auto|cpu|cuda")]
Out = Annotated[Path, Option(metavar="DIR", help="Where results are kept.")]


@read_option_flags
def run(
    suite: SuiteName = None,
    data: Names = None,
    model: Names = None,
    out: Out = Path("results"),
    folds: Annotated[int | None, Option(help="Cross-validation folds.  [default: 3]")] = None,
    seed: Annotated[
        list[int] | None, Option(help="Seeds the models; repeatable.  [default: 0]")
    ] = None,
    fold_seed: Annotated[int | None, Option(help="Seeds the folds.  [default: 0]")] = None,
    split: Annotated[str | None, Option(metavar="cv|official", help="[default: cv]")] = None,
    retype: Annotated[
        list[str] | None,
        Option(metavar="STYLE|all", help="Also score the test rows as people type them."),
    ] = None,
    train_size: Annotated[
        list[str] | None,
        Option(metavar="K|P%", help="Also train on K rows an intent, or a share; repeatable."),
    ] = None,
    device: Device = "auto",
    workers: Annotated[
        int | None, Option(metavar="N", help="Jobs at a time on a machine.  [default: one a GPU]")
    ] = None,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Run on a Ray cluster.")] = None,
    shard: Annotated[str | None, Option(metavar="I/N", help="Run only every Nth job.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Check, and list the jobs.")] = False,
    **reading: Any,
) -> None:
    """Train and score models on datasets, and print the leaderboard."""
    with stoppable(f"Stopped. Finished jobs are kept in {out}; run the same command to resume."):
        report = niyet.run(
            suite,
            data=data or (),
            models=model or (),
            out=out,
            folds=folds,
            seeds=seed or None,
            fold_seed=fold_seed,
            split=split,
            retype=retype or None,
            train_sizes=train_size or None,
            device=device,
            workers=workers,
            ray=ray,
            shard=shard,
            dry_run=dry_run,
            **reading,
        )
        emit(_job_list(report) if dry_run else niyet.render(report.leaderboard))
    _summarize(report, dry_run)
    raise typer.Exit(0 if report.ok else 1)


@read_option_flags
def fetch(suite: SuiteName = None, data: Names = None, model: Names = None, **reading: Any) -> None:
    """Download all that a suite needs, so that it can run offline."""
    with stoppable("Stopped. Whole downloads are kept; run the same command to resume."):
        missing = niyet.fetch(suite, data=data or (), models=model or (), **reading)
    _list_skipped(missing)
    say(f"{'The rest' if missing else 'All'} is here. Offline, run with HF_HUB_OFFLINE=1.")
    raise typer.Exit(0 if all(skipped.optional for skipped in missing) else 1)


def merge(
    folders: Annotated[list[Path], Argument(metavar="DIR...")], out: Out = Path("results")
) -> None:
    """Add results folders, such as those of shards, to one."""
    say(f"{niyet.merge(folders, out)} jobs added to {out}")


def _job_list(report: "RunReport") -> str:
    from niyet.report.formats import plain_table
    from niyet.report.tables import Table

    rows = [
        [
            job.model,
            _data_of(job),
            str(job.fold),
            str(job.seed),
            "done" if job.status == "reused" else job.status,
        ]
        for job in report.jobs
    ]
    headers = ["Model", "Dataset", "Fold", "Seed", "Status"]
    return plain_table(Table("Jobs", headers, rows, text_columns=(0, 1, 4)))


def _data_of(job: "JobReport") -> str:
    from niyet.runs.sizes import describe_size

    return f"{job.dataset} ({describe_size(job.train_size)})" if job.train_size else job.dataset


def _list_skipped(missing: list["Skipped"]) -> None:
    for skipped in missing:
        say(f"skipped{' (optional)' if skipped.optional else ''}: {skipped.name}: {skipped.reason}")


def _summarize(report: "RunReport", dry_run: bool) -> None:
    _list_skipped(report.skipped)
    for job in report.failed:
        say(
            f"failed: {job.model} on {_data_of(job)} fold {job.fold} seed {job.seed}: "
            f"{job.error} (see {job.log})"
        )
    counts = Counter(job.status for job in report.jobs)
    news = (
        f"{counts['pending']} to run"
        if dry_run
        else f"{counts['trained']} trained, {counts['failed']} failed"
    )
    say(f"{len(report.jobs)} jobs: {news}, {counts['reused']} already done in {report.out}")


COMMANDS: Commands = {"run": run, "fetch": fetch, "merge": merge}
