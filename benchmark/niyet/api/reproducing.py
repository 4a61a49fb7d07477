"""Runs one entry of a leaderboard again, from the command that its page gives."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from niyet.api.arguments import Location
from niyet.api.running import run
from niyet.data.escaping import quoted
from niyet.data.folds import exact_duplicates
from niyet.data.loading import load_dataset
from niyet.errors import InputError, NiyetError, require_choice
from niyet.files import write_errors
from niyet.models.hardware import DEVICES
from niyet.models.spec import with_absolute_paths
from niyet.report.recipe import PortableEntry, read_portable
from niyet.results.groups import EntryResults
from niyet.scoring.claims import claimed_scores, missed
from niyet.submissions.references import stored_benchmark


@dataclass(frozen=True)
class Rerun:
    """What `reproduce` found.

    Attributes
    ----------
    model, family, dataset : str
        Their names.
    published, scores : dict of str to float
        The entry's scores and the rerun's, as fractions.
    changed : bool
        Whether the family's version, or a file that the model reads, has changed since.
    ok : bool
        Whether accuracy, macro F1, weighted F1 and each perturbed accuracy came within one point.
    """

    model: str
    family: str
    dataset: str
    published: dict[str, float]
    scores: dict[str, float]
    changed: bool
    ok: bool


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
    source = wanted.data.dataset if data is None else os.fspath(data)
    dataset = load_dataset(source, reading=wanted.data)
    found, exact = stored_benchmark(dataset, dict(wanted), lambda one: one.id == wanted.benchmark)
    if found.id != wanted.benchmark:
        raise InputError(
            f"{source} has other rows or folds here than {wanted.model} was scored on, so the "
            "scores couldn't be compared; --data takes the right copy"
        )
    with exact_duplicates(exact):
        loaded = _train(wanted, source, device, progress)
    scores = claimed_scores(loaded.runs)
    return Rerun(
        model=wanted.model,
        family=wanted.family,
        dataset=dataset.name,
        published=wanted.scores,
        scores={name: scores[name] for name in wanted.scores if name in scores},
        changed=loaded.entry.identity != wanted.identity,
        ok=not missed(wanted.scores, scores),
    )


def _train(wanted: PortableEntry, source: str, device: str, progress: bool) -> EntryResults:
    """In a new folder, so that no stored job stands in for the rerun."""
    fields = wanted.model_dump(include={"params", "search", "trials"})
    # A submission's paths start with ./, and its files are saved in the working folder.
    model = {"name": wanted.model, "family": wanted.family, **with_absolute_paths(fields, Path())}
    with tempfile.TemporaryDirectory(prefix="niyet-") as scratch:
        config = Path(scratch) / "entry.yaml"
        with write_errors("in the temporary folder"):
            config.write_text(quoted(model), encoding="utf-8")
        try:
            report = run(
                data=source,
                models=config,
                out=Path(scratch) / "results",
                split=wanted.split,
                folds=wanted.folds,
                fold_seed=wanted.fold_seed,
                seeds=wanted.seeds,
                retype=wanted.retype,
                device=device,
                progress=progress,
                **wanted.data.settings(),  # type: ignore[arg-type]
            )
        except InputError as error:
            cause = str(error).removeprefix(f"{config}: ")
            raise InputError(f"the entry can't be rebuilt here: {cause}") from None
        for reason in [*(one.reason for one in report.skipped), *(j.error for j in report.failed)]:
            raise NiyetError(f"the rerun failed: {reason}")
        return report.leaderboard.groups[0].models[wanted.model]
