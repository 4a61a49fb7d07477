"""The steps of `auto`: read, audit, race, save, and report."""

import logging
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing, nullcontext
from dataclasses import replace
from pathlib import Path

from niyet.data.audit import audit_dataset
from niyet.data.audit.findings import Audit
from niyet.data.dataset import Dataset
from niyet.data.hub import PREFIX
from niyet.data.loading import load_dataset, storable
from niyet.data.out_of_scope import as_an_intent
from niyet.data.read_options import ReadOptions
from niyet.errors import InputError
from niyet.files import cache_folder, real_path, write_errors
from niyet.inference.folder import atomic_directory
from niyet.report.outputs import OutputFile
from niyet.report.page.building import to_html
from niyet.report.progress import ProgressDisplay
from niyet.report.text import duration
from niyet.results.loading import gather
from niyet.results.store import Store
from niyet.runs.backends.base import Observer
from niyet.runs.backends.timed import OUT_OF_TIME
from niyet.runs.costs import seconds_without_imports
from niyet.runs.entries import register
from niyet.runs.jobs import Job
from niyet.runs.suite import SuiteFile
from niyet.scoring.leaderboard import build_leaderboard
from niyet.scoring.rows import Leaderboard
from niyet.scoring.selection import cross_chosen, estimate
from niyet.training.auto import candidates
from niyet.training.auto.budget import Budget
from niyet.training.auto.contender import Contender
from niyet.training.auto.outcome import AutoReport
from niyet.training.auto.race import Race, closing_seconds, floor_of
from niyet.training.auto.saving import save_best, score_on_test
from niyet.training.auto.sizing import affordable_fraction
from niyet.training.auto.splits import first_folds, split
from niyet.training.auto.summary import summarize
from niyet.training.final_fit import Display

logger = logging.getLogger(__name__)
PAGE = "auto.html"
_SLOW_CHECKS = ("near_duplicates", "wrong_labels", "overlapping_intents")
_SLOW_CHECKS_COST = 15
"""At most, in multiples of the other checks' time."""
_AUDIT_FRACTION = 0.2


def run_auto(
    data: str,
    reading: ReadOptions,
    budget: Budget,
    out: Path,
    results: Path,
    device: str,
    progress: bool,
) -> AutoReport:
    _require_results_folder(results, out)
    dataset = _load(data, reading, budget)
    choice = {"dataset": storable(data), **reading.settings()}
    splits = split(dataset, choice)
    store = Store(results)
    display = _display(budget) if progress else lambda _: nullcontext(Observer())
    with ExitStack() as held:
        # The workers end first, since one may be writing in the draft.
        with atomic_directory(out) as draft, ExitStack() as workers:
            held.enter_context(store.writing())
            setup_seconds = budget.spent
            audit = _audit(dataset, budget)
            contenders = [
                workers.enter_context(closing(Contender(candidate, device, store, display)))
                for candidate in candidates.line_up(splits.training.dataset)
            ]
            floor, reserved = floor_of(contenders, splits), closing_seconds(setup_seconds)
            if (fraction := affordable_fraction(floor, splits, budget, reserved)) < 1:
                splits = split(dataset, choice, fraction)
            race = Race(contenders, splits, budget, setup_seconds)
            race.run()
            winner, among, fallback = save_best(race, draft, out, display)
            test = score_on_test(race, winner, draft)
        board = score = None
        if rows := len(winner.predictions.gold) if winner.predictions else 0:
            chosen = cross_chosen(race.gold, race.predictions(among), race.duplicates)
            score = estimate(race.gold[:rows], chosen[:rows], race.duplicates[:rows])
            board = _leaderboard(race, winner, store)
        page = _write_page(results / PAGE, board)
    report = AutoReport(
        model=winner.name,
        rows=len(splits.training.dataset),
        out=out,
        results=results,
        page=page,
        score=score.value if score else None,
        interval=score.interval if score else None,
        test_score=test.value if test else None,
        test_interval=test.interval if test else None,
        leaderboard=board,
        fallback=fallback,
        passed_over=_passed_over(race, [winner, *among]),
        audit=audit,
        seconds=budget.spent,
    )
    return replace(report, summary=summarize(report, race, data, reading))


def _require_results_folder(results: Path, out: Path) -> None:
    if real_path(results).is_relative_to(real_path(out)):
        raise InputError(f"{results} is inside the model's folder; pass another --results")
    with write_errors(results):
        if Store(results).holds_other_files():
            raise InputError(f"{results} holds other files than results; pass another --results")


def _load(data: str, reading: ReadOptions, budget: Budget) -> Dataset:
    began = time.time()
    dataset = load_dataset(data, reading=reading)
    cached = (file for file in dataset.files if file.is_relative_to(real_path(cache_folder())))
    if data.startswith(PREFIX) or any(file.stat().st_ctime > began for file in cached):
        budget.refund(time.time() - began)  # a download
    return as_an_intent(dataset)


def _audit(dataset: Dataset, budget: Budget) -> Audit:
    """The slow checks are made if the quick ones' time shows that they fit."""
    folds, found = SuiteFile().folds, []
    logger.info("%s: %s rows, %d intents", dataset.name, f"{len(dataset):,}", len(dataset.intents))
    quick = seconds_without_imports(
        lambda: found.append(audit_dataset(dataset, folds, _SLOW_CHECKS))
    )
    if _SLOW_CHECKS_COST * quick < _AUDIT_FRACTION * budget.left:
        return audit_dataset(dataset, folds)
    return replace(found[0], notes=["There was no time to look for wrong labels."])


def _display(budget: Budget) -> Display:
    class Clocked(ProgressDisplay):
        """How many jobs there will be isn't known, so each line starts with the time spent."""

        def _position(self, number: int) -> str:
            return f"{duration(budget.spent)}/{duration(budget.seconds)}"

    return Clocked


def _leaderboard(race: Race, winner: Contender, store: Store) -> Leaderboard:
    """On the winner's folds. A model that ran on fewer is listed as incomplete."""
    assert race.splits.folds
    count = len(winner.results)
    benchmark = first_folds(race.splits.folds, count)
    scored = [one for one in race.contenders if one.results]
    jobs: list[Job] = [one.job(benchmark, fold) for one in scored for fold in range(count)]
    register(jobs, store)
    groups, _ = gather(store, benchmarks=[benchmark.id], models=[one.name for one in scored])
    return build_leaderboard([g for g in groups if g.newest.dataset == benchmark.dataset.name])


def _write_page(path: Path, board: Leaderboard | None) -> Path | None:
    try:
        page = OutputFile(path, "auto")
    except InputError:
        logger.warning("kept %s, which is edited or from elsewhere; delete it for a new page", path)
        return None
    if board:
        page.write(to_html(board))
        return path
    with write_errors(path):
        path.unlink(missing_ok=True)  # it would be of the model that was replaced
    return None


def _passed_over(race: Race, considered: Sequence[Contender]) -> dict[str, str]:
    losing = race.losing_entities()
    untried = OUT_OF_TIME.reason if race.splits.folds else "too few rows to compare models"
    return {
        one.name: "it loses the entities" if one in losing else one.stopped or untried
        for one in race.contenders
        if one not in considered
    }
