"""Trains a submission again. This, and nothing else in `verify`, runs its code."""

import json
import shutil
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean

from niyet.errors import NiyetError
from niyet.files import content_digest
from niyet.results.schema import TYPED, JobResult
from niyet.results.store import Store
from niyet.scoring.claims import DIGITS, headline, missed
from niyet.submissions.agreement import settings_as_flags
from niyet.submissions.layout import Reproduction
from niyet.submissions.opening import Submission
from niyet.submissions.references import Reference
from niyet.submissions.scores import scores_of
from niyet.submissions.sets import first_choices, rows_of, shared_names


def rerun(submission: Submission, data: Reference, device: str) -> Reproduction:
    """What the rerun gave. Raises NiyetError if it couldn't be done."""
    content = content_digest(submission.folder)
    jobs = _retrain(submission, data, device)
    new, old = (
        [label for seed in submission.jobs for label in first_choices(rows_of(run[seed]))]
        for run in (jobs, submission.jobs)
    )
    return Reproduction(
        content=content,
        date=datetime.now(UTC).date().isoformat(),
        hardware=sorted({str(job.record.hardware) for folds in jobs.values() for job in folds}),
        scores=headline(scores_of(jobs.values())),
        same_answers=round(fmean(a == b for a, b in zip(new, old, strict=True)), DIGITS),
    )


def shortfall(submission: Submission, reproduction: Reproduction) -> str | None:
    stated = submission.claims.scores
    gaps = [
        f"{name} {100 * reproduction.scores.get(name, 0):.1f} for {100 * stated[name]:.1f}"
        for name in missed(stated, reproduction.scores)
    ]
    return f"not reproduced: the rerun gave {', '.join(gaps)}" if gaps else None


def _retrain(submission: Submission, data: Reference, device: str) -> dict[int, list[JobResult]]:
    """In a process of its own, since two submissions' modules may have the same name."""
    entry = submission.entry
    with tempfile.TemporaryDirectory(prefix="niyet-") as scratch:
        for file in submission.included:
            shutil.copyfile(file, Path(scratch) / file.name)
        # No included file's name starts with a dot.
        config, store = Path(scratch) / ".model.yaml", Store(Path(scratch) / ".results")
        model = {"name": entry.model, "family": entry.family, "params": entry.params}
        model |= entry.search_keys
        config.write_text(json.dumps(model, ensure_ascii=False), encoding="utf-8")
        command = [sys.executable, "-P", "-m", "niyet", "run", f"--model={config}"]
        command += [f"--data={data.source}", f"--out={store.folder}", f"--device={device}"]
        command += [f"--{k.replace('_', '-')}={v}" for k, v in data.reading.settings().items()]
        command += [*settings_as_flags(entry), *(f"--seed={seed}" for seed in entry.jobs)]
        sets = shared_names(next(iter(submission.jobs.values())))
        command += [f"--retype={name.removeprefix(TYPED)}" for name in sets if TYPED in name]
        status = subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode
        if any(found.benchmark != entry.benchmark for found in store.entries()):
            raise NiyetError(
                "its folds are an earlier release's, which near copies could cross; "
                "run and submit it again"
            )
        written = {seed: keys for found in store.entries() for seed, keys in found.jobs.items()}
        jobs = {seed: list(filter(None, map(store.job, keys))) for seed, keys in written.items()}
    if status or not jobs:
        package = f"; it needs {submission.claims.package}" if submission.claims.package else ""
        raise NiyetError(f"the rerun failed, for the reason above{package}")
    return jobs
