"""What `auto` did, in a few sentences and on a page."""

import logging
import os
import shlex
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from niyet.data.audit.findings import counted
from niyet.data.read_options import ReadOptions
from niyet.errors import InputError
from niyet.files import write_errors
from niyet.inference.manifest import read_manifest
from niyet.models.registry import builtin_family
from niyet.report.labels import COSTS
from niyet.report.outputs import OutputFile
from niyet.report.page.building import to_html
from niyet.report.text import duration, in_words, percent, percent_range, printable
from niyet.report.thresholds import threshold_sentences
from niyet.report.warnings import warning_notes
from niyet.runs.backends.base import OUT_OF_TIME
from niyet.scoring.bootstrap import ALPHA
from niyet.scoring.comparison import compare_models
from niyet.scoring.mistakes import confused_pairs
from niyet.scoring.rows import Leaderboard, Result
from niyet.scoring.thresholds import point_at
from niyet.scoring.verdicts import Interval
from niyet.training.auto import AutoReport
from niyet.training.selection import ModelSelection

logger = logging.getLogger(__name__)
_WIDTH = 100
_LEAST_CONFUSED_ROWS = 3  # fewer are no pattern
_COSTS = {
    "latency_ms": "to answer a text",
    "size_bytes": "on disk",
    "peak_memory_bytes": "of memory to train",
}


def write_page(path: Path, board: Leaderboard | None) -> Path | None:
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


def summarize(
    report: AutoReport, selection: ModelSelection, data: str, reading: ReadOptions
) -> str:
    paragraphs = [
        _verdict(report, selection),
        _costs(report, selection),
        _passed_over(report, selection),
        _data(report),
        _time(report, selection),
    ]
    wrapped = [_wrapped(" ".join(sentences)) for sentences in paragraphs]
    commands = "\n".join(f"  {printable(line)}" for line in _commands(report, data, reading))
    return "\n\n".join([*filter(None, wrapped), f"Next:\n{commands}\n"])


def _verdict(report: AutoReport, selection: ModelSelection) -> Iterator[str]:
    if not (board := report.leaderboard):
        lack = "the budget left no time" if selection.splits.folds else "there are too few rows"
        yield f"Saved {report.model} in {report.out}, with no score and no fallback threshold:"
        yield f"{lack} to cross-validate it."
    else:
        assert report.interval
        own = _own(report, board)
        had_rivals = sum(bool(one.results) for one in selection.models) > 1
        won = "won" if had_rivals else "was the only model scored"
        yield f"{report.model} {won}, and is saved in {report.out}."
        yield (
            f"Its weighted F1 is {percent(report.score)} ({_interval(report.interval)}), "
            f"cross-validated on {own.n:,} rows."
        )
        if percent(report.score) != (shown := percent(own.scores[board.metric])):
            yield f"The page shows {shown}, which is not corrected for the luck of coming first."
        yield from _gaps(board, own)
        yield from warning_notes(board, board.results)
        if spans := [row for row in board.results if "span_f1" in row.scores]:
            scores = [f"{percent(row.scores['span_f1'])} for {row.model}" for row in spans]
            yield f"On entities, span F1 is {in_words(scores)}."
    if unused := selection.splits.unused_rows:
        yield (
            f"The budget allowed for only {report.rows:,} of {report.rows + unused:,} rows, so a "
            "larger one would give a better model."
        )
    test = f"the {counted(len(selection.splits.test), 'row')} of the test part"
    if report.test_interval:
        interval = _interval(report.test_interval)
        yield f"On {test}, which it never saw, it scores {percent(report.test_score)} ({interval})."
    elif selection.splits.test.rows:
        yield f"It never saw {test}, and no time was left to score it on them."


def _gaps(board: Leaderboard, own: Result) -> Iterator[str]:
    gaps = defaultdict(list)
    for rival in (row for row in board.results if row is not own):
        [found] = compare_models(board.groups, [(own.model, rival.model)], board.metric)
        side = "behind" if found.difference < 0 else "ahead of"
        size, margin = abs(found.difference), (found.interval[1] - found.interval[0]) / 2
        # The ranks allow for the number of models, and the page shows them.
        is_clear = own.rank != rival.rank and found.p_value < ALPHA
        gaps[is_clear].append(f"{percent(size)} ±{percent(margin)} points {side} {rival.model}")
    for is_clear, alike in gaps.items():
        among = f" among {len(board.results)} models" * (len(board.results) > 2)
        sureness = "more than luck would explain" if is_clear else f"too close to call{among}"
        yield f"It is {in_words(alike)}, which is {sureness}."


def _costs(report: AutoReport, selection: ModelSelection) -> Iterator[str]:
    """The winner's, and those of the best model with the other size of encoder."""
    if board := report.leaderboard:
        larger = {one.name for one in selection.models if one.candidate.smaller}
        rivals = [row for row in board.results if (row.model in larger) != (report.model in larger)]
        subjects = [("It takes", _own(report, board))]
        subjects += [(f"{row.model} would take", row) for row in rivals[:1]]
        for subject, row in subjects:
            known = [(COSTS[n], v, unit) for n, unit in _COSTS.items() if (v := row.costs[n])]
            if known:
                yield f"{subject} {in_words([f'{c.written(v)} {unit}' for c, v, unit in known])}."
    if point := report.fallback:
        yield from threshold_sentences(
            point_at(point.curve, point.threshold), point.rarely_answered
        )


def _passed_over(report: AutoReport, selection: ModelSelection) -> Iterator[str]:
    for reason in dict.fromkeys(report.passed_over.values()):
        models = [model for model, own in report.passed_over.items() if own == reason]
        yield f"Passed over {in_words(models)}: {reason}."
    if any(
        one.candidate.smaller and not one.results and one.stopped == OUT_OF_TIME.reason
        for one in selection.models
    ):
        yield "A larger budget would try the larger encoder, which is about four times as slow."
    ranked = [row.model for row in report.leaderboard.results] if report.leaderboard else None
    for one in selection.models:
        if ranked and one.name not in (*ranked, *report.passed_over):
            yield f"{one.name} had time for only {counted(len(one.results), 'fold')}, and lost."


def _data(report: AutoReport) -> Iterator[str]:
    if titles := [finding.title for finding in report.audit.findings]:
        yield f"The audit found {'; '.join(titles)}."
    else:
        yield "The audit found nothing to fix in the data."
    yield from report.audit.notes
    if report.leaderboard:
        run = report.leaderboard.groups[0].models[report.model].typical
        pairs = confused_pairs(run).tolist()
        gold, predicted, rows = max(pairs, key=lambda pair: pair[2], default=(0, 0, 0))
        if rows >= _LEAST_CONFUSED_ROWS:
            yield (
                f"The model's commonest mistake is to take {run.labels[gold]} for "
                f"{run.labels[predicted]} ({rows:,} rows). Add examples that tell them apart."
            )


def _time(report: AutoReport, selection: ModelSelection) -> Iterator[str]:
    taken, budget = duration(report.seconds), duration(selection.budget.seconds)
    if report.seconds > selection.budget.seconds:
        yield f"A budget of {budget} was too small here: saving {report.model} took {taken} in all."
    else:
        yield f"This took {taken} of the budget's {budget}."
    if report.page:
        yield f"The page is {report.page}"


def _commands(report: AutoReport, data: str, reading: ReadOptions) -> Iterator[str]:
    def niyet(*words: str) -> str:
        return shlex.join(["niyet", *words])

    out, results, source = (_as_argument(path) for path in (report.out, report.results, data))
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in reading.settings().items()]
    yield niyet("predict", out, "merhaba")
    if report.audit.findings:
        yield niyet("audit", source, *flags)
    if report.leaderboard:
        yield niyet("errors", results, "--model", report.model, "--data", source)
    family = builtin_family(read_manifest(report.out).family)
    if family and family.exportable:
        yield niyet("export", out, "--out", f"{out}-export")
    yield niyet("serve", out)


def _as_argument(path: str | Path) -> str:
    return f"./{path}" if os.fspath(path).startswith("-") else os.fspath(path)


def _own(report: AutoReport, board: Leaderboard) -> Result:
    return next(row for row in board.results if row.model == report.model)


def _interval(interval: Interval) -> str:
    return f"95% interval {percent_range(interval)}"


def _wrapped(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH, break_long_words=False, break_on_hyphens=False)
