"""`niyet run`, `niyet fetch` and `niyet merge`."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import niyet
from niyet.cli.interrupt import stoppable
from niyet.cli.options import Device, Out, argument, option
from niyet.cli.output import emit, say

if TYPE_CHECKING:
    from niyet.api.run_report import JobReport, RunReport
    from niyet.runs.plan import Skipped

SuiteName = Annotated[str | None, argument("[SUITE]", "A suite's name, or its YAML file.")]
Datasets = Annotated[
    list[str] | None, option("NAME|PATH", "A dataset, in place of the suite's; repeatable.")
]
Models = Annotated[
    list[str] | None, option("NAME|PATH", "A model, in place of the suite's; repeatable.")
]
_RETYPE = (
    "Also score perturbed test rows: plain, upper, slips (typos), chat or bare; or contrast, for "
    "a dataset's negations and opposites; repeatable."
)
_TRAIN_SIZE = "Also train on K rows per intent, or on P% of them, for a learning curve; repeatable."
_BASELINE = "Give each model's gain over this one, which is run too if it has no results."
_TRACK = "Log parameters, losses and scores with this library; repeatable."
_DRY_RUN = "List the jobs and estimate their time, and run none."
_SPLIT = "Cross-validation, or the dataset's own train and test parts.  [default: cv]"


def run(
    suite: SuiteName = None,
    data: Datasets = None,
    model: Models = None,
    out: Out = Path("results"),
    folds: Annotated[int | None, option("N", "Cross-validation folds.  [default: 3]")] = None,
    seed: Annotated[list[int] | None, option("N", "Model seed; repeatable.  [default: 0]")] = None,
    fold_seed: Annotated[int | None, option("N", "The seed of the folds.  [default: 0]")] = None,
    split: Annotated[str | None, option("cv|official", _SPLIT)] = None,
    retype: Annotated[list[str] | None, option("NAME|all", _RETYPE)] = None,
    train_size: Annotated[list[str] | None, option("K|P%", _TRAIN_SIZE)] = None,
    baseline: Annotated[str | None, option("NAME|PATH", _BASELINE)] = None,
    details: Annotated[bool, option(None, "Print every table.", "--details")] = False,
    device: Device = "auto",
    workers: Annotated[
        int | None, option("N", "Jobs at once on a machine.  [default: as many as fit]")
    ] = None,
    ray: Annotated[str | None, option("ADDRESS", "Run on this Ray cluster.")] = None,
    shard: Annotated[str | None, option("I/N", "Run only the Ith of N parts of the jobs.")] = None,
    track: Annotated[list[str] | None, option("tensorboard|mlflow|wandb", _TRACK)] = None,
    dry_run: Annotated[bool, option(None, _DRY_RUN, "--dry-run")] = False,
    **reading: Any,
) -> None:
    """Train and score models, and print the ranking and the verdict."""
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
            baseline=baseline,
            device=device,
            workers=workers,
            ray=ray,
            shard=shard,
            track=track or (),
            dry_run=dry_run,
            **reading,
        )
        form = "table" if details else "summary"
        emit(_job_list(report) if dry_run else niyet.render(report.leaderboard, form))
    _summarize(report, dry_run)
    raise typer.Exit(0 if report.ok else 1)


def fetch(
    suite: SuiteName = None, data: Datasets = None, model: Models = None, **reading: Any
) -> None:
    """Download what a suite needs to run offline."""
    with stoppable("Stopped. Whole downloads are kept; run the same command to resume."):
        missing = niyet.fetch(suite, data=data or (), models=model or (), **reading)
    _list_skipped(missing)
    say(f"{'The rest' if missing else 'All'} is here. Offline, run with HF_HUB_OFFLINE=1.")
    raise typer.Exit(0 if all(skipped.optional for skipped in missing) else 1)


def merge(
    folders: Annotated[list[Path], argument("DIR...", "The results folders to copy from.")],
    out: Out = Path("results"),
) -> None:
    """Combine results folders, such as those of shards."""
    say(f"{niyet.merge(folders, out)} jobs added to {out}")


def _job_list(report: "RunReport") -> str:
    from niyet.report.tables import Table, plain_table
    from niyet.report.text import as_settings

    words = {"reused": "done"}
    headers = ["Model", "Dataset", "Fold", "Seed", "Status", *["Trial"] * bool(report.trials)]
    rows = [
        [
            *(job.model, _data_of(job), str(job.fold), str(job.seed)),
            words.get(job.status, job.status),
            f"{job.trial}: {as_settings(job.params)}" if job.params else "",
        ][: len(headers)]
        for job in [*report.trials, *report.jobs]
    ]
    return plain_table(Table("Jobs", headers, rows, _estimates(report), (0, 1, 4, 5)))


def _estimates(report: "RunReport") -> list[str]:
    from niyet.report.spending import spending_sentence
    from niyet.report.text import duration

    bases = {
        "stored jobs": "going by its stored jobs on this hardware",
        "family rate": "going by its family's rough rate on a CPU",
        "H100 rate": "going by its family's rate on an H100",
    }
    lines = [
        f"{one.model}: about {duration(one.seconds or 0)} of training, {bases[one.basis]}."
        if one.basis
        else f"{one.model}: no estimate until one of its jobs has run on this hardware."
        for one in report.estimates
    ]
    known = [e.seconds + e.other_seconds for e in report.estimates if e.seconds is not None]
    if known:
        bound = "about" if len(known) == len(lines) else "at least"
        starts = ", starts included" if any(e.other_seconds for e in report.estimates) else ""
        lines.append(f"Estimated time: {bound} {duration(sum(known))} on one worker{starts}.")
    return [*lines, *map(spending_sentence, report.spending)]


def _data_of(job: "JobReport") -> str:
    from niyet.runs.train_sizes import describe_size

    return f"{job.dataset} ({describe_size(job.train_size)})" if job.train_size else job.dataset


def _list_skipped(missing: list["Skipped"]) -> None:
    for skipped in missing:
        say(f"skipped{' (optional)' if skipped.optional else ''}: {skipped.name}: {skipped.reason}")


def _summarize(report: "RunReport", dry_run: bool) -> None:
    _list_skipped(report.skipped)
    alike: dict[object, list[JobReport]] = defaultdict(list)
    for job in report.failed:
        alike[job.model, job.error].append(job)
    for job, *others in alike.values():
        one = f" on {_data_of(job)} fold {job.fold} seed {job.seed}"
        which = f", {1 + len(others)} jobs" if others else one
        say(f"failed: {job.model}{which}: {job.error} (see {job.log})")
    for noun, jobs in (("trial", report.trials), ("job", report.jobs)):
        counts = Counter(job.status for job in jobs)
        ran = f"{counts['trained']} trained, {counts['failed']} failed"
        tally = f"{counts['pending']} to run" if dry_run else ran
        if jobs or noun == "job":
            total = f"{len(jobs)} {noun}{'' if len(jobs) == 1 else 's'}"
            say(f"{total}: {tally}, {counts['reused']} already done in {report.out}")
