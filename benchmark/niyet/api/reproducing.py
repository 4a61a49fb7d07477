"""Trains one entry of a leaderboard again."""

import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from niyet.api.running import run
from niyet.config import read_yaml
from niyet.data.escaping import quoted
from niyet.data.folds import exact_duplicates
from niyet.data.loading import load_dataset
from niyet.errors import InputError, NiyetError, require_choice
from niyet.files import Location, write_errors
from niyet.models.hardware import DEVICES
from niyet.models.spec import with_absolute_paths
from niyet.report.endpoints import why_not_rerun
from niyet.report.privacy import texts_in
from niyet.report.recipe import Rerun, read_portable
from niyet.results.schema import Entry
from niyet.results.store import Store
from niyet.scoring.claims import missed
from niyet.submissions.references import stored_benchmark
from niyet.submissions.submission import JobsBySeed, finished_jobs, scores_of


def reproduce(
    entry: str, *, data: Location | None = None, device: str = "auto", progress: bool = True
) -> Rerun:
    """Train one entry of a leaderboard again, and compare its scores with the published ones.

    Parameters
    ----------
    entry : str
        The JSON in the page's command: the parameters, seeds, folds and published scores.
    data : str or path, optional
        The dataset, if it isn't where the entry says.
    device : {"auto", "cpu", "cuda"}, default="auto"
        Where to train. "auto" takes a GPU if there is one.
    progress : bool, default=True
        Show progress on standard error.

    Returns
    -------
    Rerun
        `scores` beside `published`, whether they agree (`ok`), and whether the model has `changed`.

    Examples
    --------
    >>> try:
    ...     niyet.reproduce("tfidf-svm")
    ... except niyet.InputError as error:
    ...     print(error)
    that is no entry; copy the whole command from a model's view on the page
    """
    require_choice("device", device, DEVICES)
    wanted = read_portable(entry)
    _require_local(wanted.family, [wanted.params, wanted.search])
    source = wanted.data.dataset if data is None else os.fspath(data)
    dataset = load_dataset(source, reading=wanted.data)
    found, exact = stored_benchmark(dataset, dict(wanted), lambda one: one.id == wanted.benchmark)
    if found.id != wanted.benchmark:
        raise InputError(
            f"{source} has other rows or folds here than {wanted.model} was scored on, so the "
            "scores couldn't be compared; --data takes the right copy"
        )
    fields = wanted.model_dump(include={"params", "search", "trials"})
    # A submission's paths start with ./, and its files are saved in the working folder.
    model = {"name": wanted.model, "family": wanted.family, **with_absolute_paths(fields, Path())}
    settings = wanted.model_dump(include={"split", "folds", "fold_seed", "seeds", "retype"})
    settings |= wanted.data.settings()
    with exact_duplicates(exact):
        rebuilt, jobs = retrain(model, data=source, device=device, progress=progress, **settings)
    scores = scores_of(jobs.values())
    return Rerun(
        model=wanted.model,
        family=wanted.family,
        dataset=dataset.name,
        published=wanted.scores,
        scores={name: scores[name] for name in wanted.scores if name in scores},
        changed=rebuilt.identity != wanted.identity,
        ok=not missed(wanted.scores, scores),
    )


def retrain(
    model: Mapping[str, Any], files: Sequence[Path] = (), **settings: Any
) -> tuple[Entry, JobsBySeed]:
    """Runs a model's config, beside its `files`, in a new folder, so that no job is reused."""
    with tempfile.TemporaryDirectory(prefix="niyet-") as scratch:
        # No included file's name starts with a dot.
        config, store = Path(scratch, ".model.yaml"), Store(Path(scratch, ".results"))
        with write_errors("in the temporary folder"):
            config.write_text(quoted(model), encoding="utf-8")
            for file in files:
                shutil.copyfile(file, Path(scratch, file.name))
        if model["family"] == "rasa":
            for key, name in texts_in([model["params"], model.get("search")]):
                if key == "config" and Path(scratch, name).is_file():
                    _require_local("rasa", read_yaml(Path(scratch, name)))
        try:
            report = run(models=config, out=store.folder, **settings)
        except InputError as error:
            cause = str(error).removeprefix(f"{config}: ")
            raise InputError(f"the entry can't be rebuilt here: {cause}") from None
        for reason in [*(one.reason for one in report.skipped), *(j.error for j in report.failed)]:
            raise NiyetError(f"the rerun failed: {reason}")
        [entry] = store.entries()
        return entry, finished_jobs(store, entry)


def _require_local(family: str, config: Any) -> None:
    """Texts and keys go only where this machine's user has said, and never where an entry does."""
    if reason := why_not_rerun(family, config):
        raise InputError(
            f"the entry isn't rerun, since {reason}; to repeat it, write the model's YAML with an "
            "endpoint of your own, and use `niyet run`"
        )
