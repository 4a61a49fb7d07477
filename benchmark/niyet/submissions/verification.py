"""Checks a whole leaderboard, and reruns its submissions."""

import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean

from niyet.errors import InputError, NiyetError, suggest
from niyet.files import content_digest, is_leftover
from niyet.report.endpoints import why_not_rerun
from niyet.results.groups import Status
from niyet.results.schema import TYPED, Entry
from niyet.runs.jobs import benchmark_for
from niyet.scoring.claims import DIGITS, headline, missed
from niyet.submissions.board import (
    README,
    REPRODUCED,
    RESULTS,
    Reproduction,
    read_reproductions,
    readme_is_current,
    status_of,
    write_readme,
    write_reproductions,
)
from niyet.submissions.checks import differing_rows, problems_of
from niyet.submissions.recipes import difference_from_recipe
from niyet.submissions.references import Reference, References
from niyet.submissions.setups import EvaluationSetup, disagreements, setup_of
from niyet.submissions.submission import (
    JobsBySeed,
    Submission,
    included_files,
    open_submission,
    rows_of,
    scores_of,
    shared_names,
    slug,
)

logger = logging.getLogger(__name__)
Retrain = Callable[..., tuple[Entry, JobsBySeed]]
"""Takes a model's config, its files, and the arguments of `niyet.run`."""


@dataclass
class SubmissionCheck:
    """What `niyet.verify` found in one submission.

    Attributes
    ----------
    submission : str
        Its folder under the leaderboard's ``results/``: ``MODEL/DATASET``.
    status : {"submitted", "reproduced", "self-reported"} or None
        None if its files were rejected.
    problems : list of str
        Why it failed. Empty if it passed.
    unchecked : list of str
        What couldn't be checked, for lack of the dataset.
    notes : list of str
        Remarks that don't fail it, such as how closely a rerun agreed.
    outdated : str or None
        How a built-in model's entry differs from that model's recipe today.
    """

    submission: str
    status: Status | None = None
    problems: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    outdated: str | None = None


@dataclass(frozen=True)
class Verification:
    """What `niyet.verify` found in a leaderboard.

    Attributes
    ----------
    verdicts : list of SubmissionCheck
        One for each submission.
    problems : list of str
        Those of the leaderboard itself, such as a README that is out of date.
    ok : bool
        Nothing failed, and nothing was left unchecked unless that was allowed.
    missing : dict of str to str
        The datasets that couldn't be found or downloaded, each with how to supply it.
    """

    verdicts: list[SubmissionCheck]
    problems: list[str]
    ok: bool
    missing: dict[str, str]


class Verifier:
    """Reads and checks on being made. Only `rerun` and `conclude(update=True)` write."""

    def __init__(self, root: Path, references: References) -> None:
        self._root, self._references = root, references
        self._problems: list[str] = []
        self._missing: dict[str, str] = {}
        self._checks: dict[Path, SubmissionCheck] = {}
        try:
            self._reproductions = read_reproductions(root)
        except InputError as error:
            self._reproductions = {}
            self._problems.append(str(error))
        setups = [self._check(folder) for folder in self._submission_folders()]
        for setup, problem in disagreements(filter(None, setups)):
            self._checks[setup.folder].problems.append(problem)
            self._checks[setup.folder].status = None

    def rerun(self, models: Collection[str], retrain: Retrain) -> None:
        """The named models, or else all that are merely submitted. Only this runs their code."""
        present = {folder.parent.name for folder in self._checks}
        named = {slug(model) for model in models}
        for name in named - present:
            raise InputError(f"no model '{name}' in {self._root}; {suggest(name, present)}")
        if self._problems:
            return
        for folder, check in self._checks.items():
            wanted = folder.parent.name in named if named else check.status != "reproduced"
            if wanted and check.status == "self-reported":
                check.notes.append("not rerun: its predictions were made elsewhere")
            elif wanted and check.status:
                try:
                    self._rerun(folder, check, retrain)
                except NiyetError as error:
                    check.problems.append(str(error))

    def conclude(self, update: bool, allow_unchecked: bool, require_current: bool) -> Verification:
        checks, problems = list(self._checks.values()), list(self._problems)
        for check in checks:
            if check.outdated and require_current:
                check.problems.append("it no longer matches its built-in recipe")
        # The table can be built only from files that have passed.
        if not problems and all(check.status for check in checks):
            if update:
                write_readme(self._root)
            elif not readme_is_current(self._root):
                problems.append(
                    f"{self._root / README} is out of date; `niyet verify --update` rewrites it"
                )
        failed = (v.problems or (v.unchecked and not allow_unchecked) for v in checks)
        return Verification(checks, problems, not problems and not any(failed), self._missing)

    def _submission_folders(self) -> list[Path]:
        own = [self._root / name for name in (README, REPRODUCED, RESULTS)]
        self._problems += [f"{path}: a link, not a plain file" for path in own if path.is_symlink()]
        folders = [] if own[-1].is_symlink() else own[-1:]
        for _ in ("models", "datasets"):
            inside = sorted(path for folder in folders for path in folder.glob("*"))
            folders = [path for path in inside if path.is_dir() and not path.is_symlink()]
            others = (path for path in inside if path not in folders and not is_leftover(path))
            self._problems += [f"{path}: not a submission's folder" for path in others]
        return folders

    def _check(self, folder: Path) -> EvaluationSetup | None:
        place = f"{folder.parent.name}/{folder.name}"
        check = self._checks[folder] = SubmissionCheck(place)
        try:
            submission = open_submission(folder)
        except InputError as error:
            check.problems.append(str(error).removeprefix(str(folder)).lstrip("/\\: "))
            return None
        check.problems += problems_of(submission, self._references)
        if check.problems:
            return None
        reference = self._references.find(submission.entry, submission.benchmark.fingerprint)
        if reference.dataset is None:
            parts = "folds" if reference.fingerprint else "fingerprint, folds"
            check.unchecked.append(f"its {parts} and gold labels, for lack of {reference.name}")
            self._missing[reference.name] = reference.why_missing
        check.outdated = difference_from_recipe(submission.entry)
        if reference.other_copy:
            check.notes.append(differing_rows(submission, reference.other_copy))
        check.status = status_of(folder, self._reproductions.get(place))
        if place in self._reproductions and check.status != "reproduced":
            check.notes.append("it has changed since it was reproduced")
        return setup_of(submission)

    def _rerun(self, folder: Path, check: SubmissionCheck, retrain: Retrain) -> None:
        submission = open_submission(folder)
        entry = submission.entry
        if reason := why_not_rerun(entry.family, [entry.params, entry.search]):
            check.notes.append(f"not rerun: {reason}")
            return
        reference = self._references.find(entry, submission.benchmark.fingerprint)
        logger.info("rerunning %s", check.submission)
        reproduction = _reproduction(submission, reference, retrain)
        stated = submission.claims.scores
        gaps = ", ".join(
            f"{name} {100 * reproduction.scores.get(name, 0):.1f} for {100 * stated[name]:.1f}"
            for name in missed(stated, reproduction.scores)
        )
        self._record(check.submission, None if gaps else reproduction)
        check.status = "submitted" if gaps else "reproduced"
        check.notes = [f"the rerun predicted the same for {reproduction.same_answers:.1%} of rows"]
        if gaps:
            check.problems.append(f"not reproduced: the rerun gave {gaps}")

    def _record(self, place: str, reproduction: Reproduction | None) -> None:
        """At once, so that stopping a long series of reruns loses none of them."""
        earlier = self._reproductions.pop(place, None)
        if reproduction:
            self._reproductions[place] = reproduction
        if reproduction or earlier:
            write_reproductions(self._root, self._reproductions)


def _reproduction(submission: Submission, data: Reference, retrain: Retrain) -> Reproduction:
    """What a rerun gave. Raises NiyetError if it couldn't be done."""
    entry, content = submission.entry, content_digest(submission.folder)
    if data.dataset is None or entry.settings is None:
        raise NiyetError(f"can't be rerun without {data.name}")
    if benchmark_for(data.dataset, entry.settings).id != entry.benchmark:
        raise NiyetError(
            "its folds are an earlier release's, which near copies could cross; "
            "run and submit it again"
        )
    sets = shared_names(next(iter(submission.jobs.values())))
    try:
        _, jobs = retrain(
            {"name": entry.model, "family": entry.family, "params": entry.params}
            | entry.search_keys,
            included_files(submission.folder),
            data=data.source,
            seeds=list(entry.jobs),
            retype=[name.removeprefix(TYPED) for name in sets if name.startswith(TYPED)],
            **entry.settings,
            **data.reading.settings(),
        )
    except NiyetError as error:
        package = f"; it needs {submission.claims.package}" if submission.claims.package else ""
        raise NiyetError(f"{error}{package}") from None
    new, old = (
        [labels[0] for seed in entry.jobs for labels in rows_of(run[seed])["labels"].to_pylist()]
        for run in (jobs, submission.jobs)
    )
    return Reproduction(
        content=content,
        date=datetime.now(UTC).date().isoformat(),
        hardware=sorted({str(job.record.hardware) for folds in jobs.values() for job in folds}),
        scores=headline(scores_of(jobs.values())),
        same_answers=round(fmean(a == b for a, b in zip(new, old, strict=True)), DIGITS),
    )
