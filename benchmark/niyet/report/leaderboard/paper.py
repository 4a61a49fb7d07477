"""One table of models by datasets, as a paper has it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean, stdev

from niyet.report.labels import COSTS, SHARED_NOTE, TRAINED_ON, USAGE, USAGE_NOTE, dataset_marks
from niyet.report.leaderboard import columns
from niyet.report.leaderboard.notes import missing_notes, usage_notes
from niyet.report.tables import Table
from niyet.report.text import in_words, percent
from niyet.report.warnings import warning_notes
from niyet.results.schema import TURKISH
from niyet.scoring.metrics import METRICS
from niyet.scoring.rows import Leaderboard, Result
from niyet.scoring.verdicts import SAME_EVERYWHERE, LeaderboardRow

TIE, TRAINED, ABSENT = "†", "‡", "\N{EN DASH}"


@dataclass(frozen=True)
class _Block:
    """The columns of one result group, or of one mean, so they never mix rows or folds."""

    name: str
    about: str
    rows: dict[str, LeaderboardRow]
    parts: dict[str, list[Result]]
    """For each model, the results that its cells average."""


def paper_table(board: Leaderboard, picked: Sequence[str] = ()) -> Table:
    names = columns.with_gain(board, picked or [board.metric])
    blocks = list(_blocks(board))
    models = _models(board, blocks)
    headers, cells, bold = ["Model"], [models], set()
    for block in blocks:
        for name in names:
            texts, best = _column(board, block, name)
            bold |= {(models.index(model), len(headers)) for model in best}
            headers.append(columns.header(name) if names[1:] else block.name)
            cells.append([texts.get(model) or ABSENT for model in models])
    rows = [list(row) for row in zip(*cells, strict=True)]
    spans = [("", 1), *((block.name, len(names)) for block in blocks)] if names[1:] else []
    notes = [
        " ".join(_legend(board, names, rows, bool(bold))),
        " ".join(f"{block.name}: {block.about}." for block in blocks),
        *missing_notes(board),
        *(note for row in board.results for note in usage_notes([row], f" on {row.dataset}")),
        *warning_notes(board, board.results),
    ]
    title = f"{in_words([columns.header(name) for name in names])} by model and dataset"
    return Table(title, headers, rows, [note for note in notes if note], (0,), bold, spans)


def _blocks(board: Leaderboard) -> Iterator[_Block]:
    """Turkish that people wrote comes first. Each mean follows the datasets of its kind."""

    def kind(rows: Sequence[LeaderboardRow]) -> tuple[bool, str, bool]:
        return rows[0].language != TURKISH, rows[0].language, rows[0].model_written

    results = {(result.model, result.dataset): result for result in board.results}
    means = {kind(rows): rows for rows in board.mean_tables()}
    for key, alike in groupby(sorted(board.by_dataset().values(), key=kind), kind):
        marks = dataset_marks(model_written=key[2], language=key[1])
        for rows in alike:
            about = ", ".join([f"{rows[0].n:,} test rows", rows[0].protocol, *marks])
            yield _Block(
                rows[0].dataset, about, {r.model: r for r in rows}, {r.model: [r] for r in rows}
            )
        if averaged := means.get(key):
            over = averaged[0].datasets
            yield _Block(
                f"Mean ({', '.join(marks)})" if marks else "Mean",
                f"over {in_words(over)}",
                {mean.model: mean for mean in averaged},
                {mean.model: [results[mean.model, name] for name in over] for mean in averaged},
            )


def _models(board: Leaderboard, blocks: Sequence[_Block]) -> list[str]:
    """As they were picked, or else as the first column that has them ranks them."""
    ranked = dict.fromkeys(model for block in blocks for model in block.rows)
    return list(dict.fromkeys([*(model for model in board.picked if model in ranked), *ranked]))


def _column(board: Leaderboard, block: _Block, name: str) -> tuple[dict[str, str], list[str]]:
    """Each model's cell, and who is in bold."""
    if name == columns.GAIN or name in COSTS or name in USAGE:
        return {model: _plain(board, row, name) for model, row in block.rows.items()}, []
    having = {m: parts for m, parts in block.parts.items() if all(name in p.scores for p in parts)}
    found = {model: _over_seeds(parts, name) for model, parts in having.items()}
    written = percent if name in METRICS else "{:.4g}".format
    texts = {
        model: written(mean) + ("" if deviation is None else f" ± {written(deviation)}")
        for model, (mean, deviation) in found.items()
    }
    texts |= {m: text + TRAINED for m, text in texts.items() if block.rows[m].trained_on_dataset}
    # Of a metric from `evaluate`, not even the better direction is known.
    ranks = {m: block.rows[m].ranks[name] for m in found if name in block.rows[m].ranks}
    if len(ranks) < 2:
        return texts, []
    top = max(found[model][0] for model in ranks)
    best = [model for model in ranks if found[model][0] == top]
    # The best mean need not be the best median, which is what ranks.
    for model, rank in ranks.items():
        if model not in best and rank <= ranks[best[0]]:
            texts[model] += TIE
    return texts, best


def _over_seeds(parts: Sequence[Result], name: str) -> tuple[float, float | None]:
    """The mean and the sample SD. A mean over datasets has an SD if they have the same seeds."""
    each = [
        {seed: scores[name] for seed, scores in zip(p.seeds, p.seed_scores, strict=True)}
        for p in parts
    ]
    mean = fmean(fmean(scores.values()) for scores in each)
    if len(each[0]) < 2 or any(scores.keys() != each[0].keys() for scores in each):
        return mean, None
    return mean, stdev(fmean(scores[seed] for scores in each) for seed in each[0])


def _plain(board: Leaderboard, row: LeaderboardRow, name: str) -> str:
    text, codes = columns.cell(board, row, name), columns.hardware_codes(board)
    if text and _is_timed(name) and len(codes) > 1:
        return f"{text} ({', '.join(codes[place] for place in row.hardware)})"
    return text.replace("-", "\N{MINUS SIGN}")


def _is_timed(name: str) -> bool:
    return name in COSTS and name != SAME_EVERYWHERE


def _legend(
    board: Leaderboard, names: Sequence[str], rows: list[list[str]], any_bold: bool
) -> Iterator[str]:
    cells = [text for row in rows for text in row[1:]]
    counts = sorted({len(result.seeds) for result in board.results})
    several = [str(count) for count in counts if count > 1]
    if METRICS.keys() & names and several:
        lone = " A dataset's score without ± is of one seed." * (1 in counts)
        yield f"Scores are in percent: the mean ± SD over {' or '.join(several)} seeds.{lone}"
    elif METRICS.keys() & names:
        yield "Scores are in percent, of one seed."
    if any_bold:
        yield "The best in each column of scores is in bold."
    if tied := any(text.endswith(TIE) for text in cells):
        yield (
            f"{TIE} marks a tie with it: not significantly worse by a paired bootstrap, at the 5% "
            "level with Holm's correction over the column's pairs."
        )
    if any(text.endswith(TRAINED) for text in cells):
        yield f"{TRAINED} marks a model that was {TRAINED_ON}, and isn't ranked there."
    if USAGE.keys() & names:
        yield USAGE_NOTE
    if columns.GAIN in names:
        yield columns.gain_note(board)
    if several and (tied or columns.GAIN in names):
        yield "Tests and gains take the median over the seeds."
    if any(name in names for result in board.results for name in result.shared_costs):
        yield SHARED_NOTE
    if ABSENT in cells:
        yield f"{ABSENT} means that there is no result."
    if reported := sorted({r.model for r in board.results if r.status == "self-reported"}):
        yield f"Self-reported: {in_words(reported)}."
    if any(map(_is_timed, names)) and (codes := columns.hardware_codes(board)):
        alone = f"Costs were measured on {next(iter(codes))}."
        yield columns.hardware_legend(board, board.results) if len(codes) > 1 else alone
