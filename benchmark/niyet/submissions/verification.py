"""Checks a whole leaderboard."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from niyet.errors import InputError, NiyetError, suggest
from niyet.results.groups import Status
from niyet.submissions import board
from niyet.submissions.agreement import EvaluationSetup, disagreements, setup_of
from niyet.submissions.checks import problems_of
from niyet.submissions.differences import differing_rows
from niyet.submissions.layout import README, REPRODUCED, RESULTS, Reproduction, slug
from niyet.submissions.opening import open_submission
from niyet.submissions.references import References
from niyet.submissions.rerun import rerun, shortfall

logger = logging.getLogger(__name__)


@dataclass
class SubmissionCheck:
    submission: str
    """Its folder under results/."""
    status: Status | None = None
    """None where its files are rejected."""
    problems: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Verification:
    verdicts: list[SubmissionCheck]
    problems: list[str]
    """Of the leaderboard itself, such as a README that is out of date."""
    ok: bool
    """Nothing failed, and nothing was left unchecked unless that was allowed."""


class Verifier:
    """Reads and checks on being made. Only `rerun` and `conclude(update=True)` write."""

    def __init__(self, root: Path, references: References) -> None:
        self._root, self._references = root, references
        self._problems: list[str] = []
        self._verdicts: dict[Path, SubmissionCheck] = {}
        try:
            self._marks = board.read_reproductions(root)
        except InputError as error:
            self._marks = {}
            self._problems.append(str(error))
        grounds = [self._check(folder) for folder in self._submission_folders()]
        for ground, problem in disagreements(filter(None, grounds)):
            self._verdicts[ground.folder].problems.append(problem)
            self._verdicts[ground.folder].status = None

    def rerun(self, models: Collection[str], device: str) -> None:
        """The named models, or else all that are merely submitted."""
        present = {folder.parent.name for folder in self._verdicts}
        named = {slug(model) for model in models}
        for name in named - present:
            raise InputError(f"no model '{name}' in {self._root}; {suggest(name, present)}")
        if self._problems:
            return
        for folder, verdict in self._verdicts.items():
            wanted = folder.parent.name in named if named else verdict.status != "reproduced"
            if wanted and verdict.status == "self-reported":
                verdict.notes.append("not rerun: its answers were made elsewhere")
            elif wanted and verdict.status:
                try:
                    self._rerun(folder, verdict, device)
                except NiyetError as error:
                    verdict.problems.append(str(error))

    def conclude(self, update: bool, allow_unchecked: bool) -> Verification:
        verdicts, problems = list(self._verdicts.values()), list(self._problems)
        # The table can be built only from files that have passed.
        if not problems and all(verdict.status for verdict in verdicts):
            if update:
                board.write_readme(self._root)
            elif not board.readme_is_current(self._root):
                problems.append(
                    f"{self._root / README} is out of date; `niyet verify --update` rewrites it"
                )
        failed = (v.problems or (v.unchecked and not allow_unchecked) for v in verdicts)
        return Verification(verdicts, problems, ok=not problems and not any(failed))

    def _submission_folders(self) -> list[Path]:
        own = [self._root / name for name in (README, REPRODUCED, RESULTS)]
        self._problems += [f"{path}: a link, not a plain file" for path in own if path.is_symlink()]
        folders = [] if own[-1].is_symlink() else own[-1:]
        for _ in ("models", "datasets"):
            inside = sorted(path for folder in folders for path in folder.glob("*"))
            folders = [path for path in inside if path.is_dir() and not path.is_symlink()]
            stray = (path for path in inside if path not in folders and path.name != ".DS_Store")
            self._problems += [f"{path}: not a submission's folder" for path in stray]
        return folders

    def _check(self, folder: Path) -> EvaluationSetup | None:
        place = f"{folder.parent.name}/{folder.name}"
        verdict = self._verdicts[folder] = SubmissionCheck(place)
        try:
            submission = open_submission(folder)
        except InputError as error:
            verdict.problems.append(str(error).removeprefix(str(folder)).lstrip("/\\: "))
            return None
        verdict.problems += problems_of(submission, self._references)
        if verdict.problems:
            return None
        reference = self._references.find(submission.entry, submission.benchmark.fingerprint)
        if reference.dataset is None:
            parts = "folds" if reference.fingerprint else "fingerprint, folds"
            verdict.unchecked.append(
                f"its {parts} and gold labels, for lack of {reference.name} "
                f"({reference.why_missing})"
            )
        if reference.other_copy:
            verdict.notes.append(differing_rows(submission, reference.other_copy))
        verdict.status = board.status_of(folder, self._marks.get(place))
        if place in self._marks and verdict.status != "reproduced":
            verdict.notes.append("it has changed since it was reproduced")
        return setup_of(submission)

    def _rerun(self, folder: Path, verdict: SubmissionCheck, device: str) -> None:
        submission = open_submission(folder)
        reference = self._references.find(submission.entry, submission.benchmark.fingerprint)
        if reference.dataset is None:
            raise NiyetError(f"can't be rerun without {reference.name}")
        logger.info("rerunning %s", verdict.submission)
        mark = rerun(submission, reference, device)
        problem = shortfall(submission, mark)
        self._record(verdict.submission, None if problem else mark)
        verdict.status = "submitted" if problem else "reproduced"
        verdict.notes = [f"the rerun gave the same answer in {mark.same_answers:.1%} of the rows"]
        verdict.problems += filter(None, [problem])

    def _record(self, place: str, mark: Reproduction | None) -> None:
        """At once, so that stopping a long series of reruns loses none of them."""
        earlier = self._marks.pop(place, None)
        if mark:
            self._marks[place] = mark
        if mark or earlier:
            board.write_reproductions(self._root, self._marks)
