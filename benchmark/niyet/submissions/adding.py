"""Copies a model's finished results into a leaderboard, with nothing in them that is private."""

import logging
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from niyet.config import validate
from niyet.data.card import builtin_cards
from niyet.errors import InputError, NiyetError, first_few, suggest
from niyet.files import creating_folder, read_bytes, write_errors
from niyet.models.custom.search import Search
from niyet.models.registry import builtin_family, package_of
from niyet.report.privacy import last_part, texts_in, without_paths
from niyet.results.schema import LOSS, Entry, JobResult, SearchRecord
from niyet.results.store import Store
from niyet.submissions.board import RESULTS, altered_readme, write_readme
from niyet.submissions.checks import problems_of
from niyet.submissions.references import References
from niyet.submissions.setups import difference, setup_of
from niyet.submissions.submission import (
    INCLUDED,
    INCLUDED_NAME,
    MAX_FILE_MEGABYTES,
    SUBMISSION,
    Claims,
    Submission,
    finished_jobs,
    included_files,
    json_text,
    open_submission,
    place_of,
    read_json,
    scores_of,
    shared_names,
    slimmed,
    slug,
)

logger = logging.getLogger(__name__)
NOT_STATED = "not stated"


@dataclass(frozen=True)
class SubmissionDetails:
    """What the submitter adds to the results."""

    name: str
    author: str
    pretraining: str | None
    included: Sequence[Path]
    trained_on: Sequence[str] = ()


def choose_entries(store: Store, model: str, datasets: Sequence[str]) -> list[Entry]:
    """The newest for each place on the leaderboard."""
    entries = [entry for entry in store.entries() if entry.train_size is None]
    if not entries:
        raise InputError(f"no results in {store.folder}; `niyet run` writes them")
    names = {entry.model for entry in entries}
    as_given_to_run = (model, Path(model).stem, model.rpartition(":")[2])
    wanted = next((name for name in as_given_to_run if name in names), model)
    if wanted not in names:
        raise InputError(f"no model '{model}' in {store.folder}; {suggest(model, names)}")
    own = [entry for entry in entries if entry.model == wanted]
    finished_on = {entry.dataset for entry in own}
    chosen = [name if name in finished_on else Path(name).stem for name in datasets]
    for name in set(chosen) - finished_on:
        raise InputError(f"{wanted} has no results on '{name}'; {suggest(name, finished_on)}")
    newest = {
        (entry.dataset, (entry.settings or {}).get("split")): entry
        for entry in own
        if not chosen or entry.dataset in chosen
    }
    return list(newest.values())


def add_submissions(
    store: Store, entries: Sequence[Entry], details: SubmissionDetails, root: Path
) -> list[Submission]:
    """Nothing is written to `root` unless all of them would pass `verify`."""
    references = References()
    with (
        write_errors("in the temporary folder"),
        tempfile.TemporaryDirectory(prefix="niyet-") as scratch,
    ):
        drafts = [_draft(store, entry, details, Path(scratch)) for entry in entries]
        with write_errors(root):
            for draft in drafts:
                if found := problems_of(draft, references) or _clashes(draft, root):
                    raise InputError(f"can't submit {place_of(draft.entry)}: {'; '.join(found)}")
            placed = _move_in(drafts, root)
    for advice in dict.fromkeys(
        line for submission in placed for line in _advice(submission, details)
    ):
        logger.warning("%s", advice)
    return placed


def _draft(store: Store, entry: Entry, details: SubmissionDetails, scratch: Path) -> Submission:
    whole = finished_jobs(store, entry).values()
    sets = shared_names(job for folds in whole for job in folds)
    jobs = [[_publishable(job, sets) for job in folds] for folds in whole]
    benchmark = store.benchmark(entry.benchmark)
    if benchmark is None:
        raise InputError(f"{store.folder} lacks the folds of {entry.dataset}; run it again")
    data = entry.data and {**entry.data, "dataset": last_part(str(entry.data["dataset"]))}
    public = without_paths({"params": entry.params, "search": entry.search, "data": data})
    entry = entry.model_copy(update={**public, "model": details.name, "extra_metrics": {}})
    draft = Store(scratch / place_of(entry))
    if draft.folder.exists():
        raise InputError(f"two datasets would share {place_of(entry)}; choose one with --data")
    try:
        draft.save_entry(entry)
        draft.save_benchmark(entry.benchmark, benchmark)
        for job in (job for folds in jobs for job in folds):
            draft.save_job(job)
    except NiyetError as error:
        raise error.__context__ or error from None  # the store's own advice is for a run
    claims = {
        "author": details.author,
        "pretraining": details.pretraining or _evident_pretraining(entry),
        "trained_on": list(details.trained_on) or None,
        "package": package_of(entry.family),
        "scores": scores_of(jobs),
    }
    (draft.folder / SUBMISSION).write_bytes(json_text(validate(Claims, claims, "")).encode())
    family = builtin_family(entry.family)
    if family and family.remote and any(f.suffix in (".yaml", ".yml") for f in details.included):
        raise InputError("the model's YAML names your endpoint, so it can't be included")
    _include(details.included, draft.folder / INCLUDED)
    try:
        return open_submission(draft.folder)
    except InputError as error:
        raise InputError(f"can't submit {str(error).removeprefix(f'{scratch}/')}") from None


def _publishable(job: JobResult, sets: Sequence[str]) -> JobResult:
    """Without its warnings and the names that it logged, which may quote utterances."""
    stamps = {name: stamp for name, stamp in job.record.extra_sets.items() if name in sets}
    search = job.record.search and SearchRecord(**without_paths(job.record.search.model_dump()))
    history = {name: values for name, values in job.record.history.items() if name == LOSS}
    public: dict[str, object] = {
        "warnings": [],
        "extra_sets": stamps,
        "search": search,
        "history": history,
    }
    return JobResult(job.record.model_copy(update=public), slimmed(job, sets))


def _evident_pretraining(entry: Entry) -> str:
    family = builtin_family(entry.family)
    if (
        family is None
        or family.remote
        or entry.params.get("config")
        or "checkpoint" in (entry.search or {})
    ):
        return NOT_STATED
    checkpoint = entry.params.get("checkpoint")
    if not checkpoint:
        return "nothing"
    return NOT_STATED if checkpoint.startswith("./") else f"see {checkpoint}"


def _include(files: Sequence[Path], folder: Path) -> None:
    for file in files:
        if not INCLUDED_NAME.fullmatch(file.name) or (folder / file.name).exists():
            raise InputError(
                f"can't include {file}: it needs a name of its own, in plain letters, "
                "that ends in .py, .json, .txt, .yaml or .yml"
            )
        folder.mkdir(exist_ok=True)
        (folder / file.name).write_bytes(read_bytes(file, MAX_FILE_MEGABYTES))


def _clashes(draft: Submission, root: Path) -> list[str]:
    target = root / RESULTS / place_of(draft.entry)
    if any(path.is_symlink() for path in (target, target.parent, root / RESULTS)):
        return [f"{target} leads through a link"]
    if (target / SUBMISSION).is_file():
        author = read_json(Claims, target / SUBMISSION).author
        if author != draft.claims.author:
            return [f"it is {author}'s; choose another --name, or delete {target} first"]
    names = {entry.model for path in target.parent.glob("*") for entry in Store(path).entries()}
    if rivals := sorted(names - {draft.entry.model}):
        return [f"the name is too like '{rivals[0]}'; choose another --name"]
    neighbours = sorted(root.glob(f"{RESULTS}/*/{target.name}"))
    other = next((path for path in neighbours if path != target), None)
    problem = other and difference(setup_of(draft), setup_of(open_submission(other)))
    return [problem] if problem else []


def _move_in(drafts: Sequence[Submission], root: Path) -> list[Submission]:
    """With the README that lists them. After a failure, the leaderboard is as it was."""
    targets = [root / RESULTS / place_of(draft.entry) for draft in drafts]
    earlier = altered_readme(root)
    with ExitStack() as stack:
        stack.enter_context(creating_folder(root))
        nearby = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=".", dir=root)))
        for number, (draft, target) in enumerate(zip(drafts, targets, strict=True)):
            copy = nearby / f"new-{number}"
            # Not copytree, which hides the cause of a failure in a list of strings.
            for file in filter(Path.is_file, draft.folder.rglob("*")):
                place = copy / file.relative_to(draft.folder)
                place.parent.mkdir(parents=True, exist_ok=True)
                place.write_bytes(file.read_bytes())
            stack.enter_context(creating_folder(target.parent))
            if target.exists():
                logger.info("replacing %s", target)
                stack.enter_context(_moved(target, nearby / f"old-{number}"))
            stack.enter_context(_moved(copy, target))
        write_readme(root, earlier)
    return list(map(open_submission, targets))


@contextmanager
def _moved(source: Path, target: Path) -> Iterator[None]:
    """And back again, after a failure."""
    source.rename(target)
    try:
        yield
    except BaseException:
        target.rename(source)
        raise


def _advice(submission: Submission, details: SubmissionDetails) -> list[str]:
    entry, advice = submission.entry, []
    if submission.claims.pretraining == NOT_STATED:
        advice.append("say what the model was pretrained on, with --pretraining")
    if slug(entry.dataset) not in builtin_cards():
        advice.append(
            f"{entry.dataset} isn't built in: the submission shows its intent names and row ids, "
            "and nobody without its rows can check it. --data chooses the datasets to submit"
        )
    place, results = submission.folder, submission.folder.parents[1]
    others = Counter(path.name for path in results.glob("*/*") if path.parent != place.parent)
    if others and place.name not in others:
        fullest = first_few([name for name, _ in others.most_common()])
        advice.append(f"no other model has an entry on {place.name}; they have on {fullest}")
    needed = {
        text[2:] for _, text in texts_in([entry.params, entry.search]) if text.startswith("./")
    }
    if ":" in entry.family:
        needed.add(f"{entry.family.partition(':')[0]}.py")
    for file in (file for file in details.included if file.suffix == ".py"):
        search = Search([str(file.parent.absolute())])
        search.follow([file.stem])
        needed |= {own.place for own in search.code().files if own.content and not own.installed}
    if missing := sorted(needed - {path.name for path in included_files(submission.folder)}):
        advice.append(f"a rerun may need {first_few(missing)}; --include adds a file")
    return advice
