"""A leaderboard and its rows, as `niyet.leaderboard` returns them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

from niyet.results.groups import Incomplete, ResultGroup, Status
from niyet.scoring.contrast import Contrast
from niyet.scoring.fallback import Fallback, OutOfFold
from niyet.scoring.out_of_scope import OutOfScope
from niyet.scoring.verdicts import Interval, LeaderboardRow, Verdict, judge


@dataclass(frozen=True, kw_only=True)
class CurvePoint:
    """A model's scores at one training size.

    Attributes
    ----------
    model, dataset : str
        Their names.
    train_size : int, float or None
        Rows per intent, a fraction of the rows, or None for all of them.
    training_rows : float
        The rows trained on: the mean over the jobs.
    scores, intervals : dict
        By metric: its value, and its 95% interval.
    """

    model: str
    dataset: str
    train_size: int | float | None
    training_rows: float
    scores: dict[str, float]
    intervals: dict[str, Interval]


@dataclass(frozen=True, kw_only=True)
class Result(LeaderboardRow):
    """One model on one dataset.

    Scores are fractions. Each is pooled over the folds, and is the median over the seeds.

    Attributes
    ----------
    model, dataset : str
        Their names.
    scores : dict of str to float
        Each metric that the model has, such as ``"weighted_f1"``.
    rank : int or None
        By the leaderboard's metric, or None if the model lacks it or was trained on the dataset.
        Models that a paired test can't tell apart share a rank.
    interval : (float, float) or None
        The 95% interval of the leaderboard's metric.
    ranks, intervals : dict
        The same for each metric that can rank.
    gains : dict of str to Gain
        By metric, its paired gain over the baseline. Empty for the baseline, and without one.
    behind : dict of str to Gain
        By metric, the lead that the top score has over it. Empty for the top score.
    extracts_entities : bool
        Whether the dataset has entities, and the model predicted them.
    trained_on_dataset : bool
        Whether its submission declares that it was trained on this dataset's text. It then has
        scores, but no ranks or gains.
    costs : dict of str to float or None
        Such as ``"fit_seconds"`` and ``"latency_ms"``: means over the jobs that measured them.
    shared_costs : list of str
        Those of the costs that were measured while other jobs shared the machine.
    usage : Usage or None
        The tokens, the price and the kinds of answer of a model behind an endpoint.
    hardware : list of str
        What the jobs ran on.
    model_written : bool
        Whether a language model wrote the dataset.
    language : str
        The dataset's, as an ISO 639 code.
    trials : int or None
        How many settings each job tried: 1 without a search, None for imported predictions.
    search_seconds : float or None
        The training time of all of a job's trials, as a mean over the jobs. ``costs`` are those of
        the refit alone.
    searches : list of dict
        Each job's `seed`, `fold`, `metric`, `scored_on`, `chosen` parameters and `trials`, which
        have `params`, `score` (None if it failed) and `seconds`. Empty without a search.
    protocol : str
        The folds in words, such as ``"5-fold cv"``.
    n : int
        The number of test rows.
    spread : dict of str to (float, float)
        Each score's lowest and highest value over the seeds.
    seeds : list of int
        The training seeds.
    seed_scores : list of dict
        The scores of each of them.
    folds : list of dict
        The scores on each fold.
    typed : dict of str to dict
        The scores under each perturbation that was run.
    drops : dict of str to dict
        How far each perturbation lowers them.
    contrast : Contrast or None
        The consistency on the dataset's contrast pairs. None where they weren't run.
    fallback : Fallback or None
        The threshold for the target precision. None for predictions without confidences.
    out_of_scope : OutOfScope or None
        The AUROC, and the recall at that threshold. None without out-of-scope texts.
    unscored_intents : list of str
        Intents that have too few rows to be tested.
    leaked_rows : int
        How many test rows also occur in training.
    status, author, pretraining : str or None
        Of a submission: ``"submitted"``, ``"reproduced"`` or ``"self-reported"``, who made it,
        and what it was pretrained on. None for your own runs.
    version_1_costs : dict or None
        All that jobs of format 1 recorded. What ``costs`` lacks of it was measured wrongly.
    """

    dataset: str
    protocol: str
    n: int
    spread: dict[str, Interval]
    seeds: list[int]
    seed_scores: list[dict[str, float]]
    searches: list[dict[str, Any]]
    folds: list[dict[str, float]]
    typed: dict[str, dict[str, float]]
    contrast: Contrast | None
    fallback: Fallback | None
    out_of_scope: OutOfScope | None
    unscored_intents: list[str]
    leaked_rows: int
    status: Status | None
    author: str | None
    pretraining: str | None
    version_1_costs: dict[str, float | None] | None


@dataclass(frozen=True, kw_only=True)
class Mean(LeaderboardRow):
    """One model's plain mean over datasets, each counting the same.

    Attributes
    ----------
    datasets : list of str
        Those that were averaged.
    model, scores, rank, interval, ranks, intervals, costs, hardware, model_written, language
        As in `Result`. A metric or a cost is averaged only if every dataset has it.
    trials, search_seconds, gains, behind, drops, extracts_entities, shared_costs, usage
        As in `Result`.
    trained_on_dataset : bool
        Whether that holds for any of the datasets.
    """

    datasets: list[str]


@dataclass(frozen=True)
class Unaveraged:
    """A model that has no mean, because it didn't have the same settings on each dataset.

    Attributes
    ----------
    model : str
        Its name.
    datasets : list of str
        Those of the mean.
    settings : list of str
        The parameters that differ. Empty when it is the code, or the content of a file.
    """

    model: str
    datasets: list[str]
    settings: list[str]


@dataclass(frozen=True)
class Leaderboard:
    """Every model's scores, ranks and costs on each dataset.

    Attributes
    ----------
    metric : str
        What the rows are ranked by.
    results : list of Result
        Dataset after dataset, the best first.
    means : list of Mean
        Over the datasets, where there are several. Each language is averaged apart, and so are
        model-written sets. Of a dataset and those drawn from it, only the largest counts.
    incomplete : list of Incomplete
        The models that aren't ranked because some of their jobs haven't finished.
    superseded : int
        How many results are hidden because a later run had the same names.
    cost : str
        What decides which of the best models is the cheapest.
    target_precision : float
        What the fallback thresholds were chosen for.
    curves : list of CurvePoint
        The learning curves of runs with ``train_sizes``.
    unaveraged : list of Unaveraged
        The models that were left out of ``means``.
    baseline : str or None
        The model that each row's ``gains`` are over.
    picked : list of str
        The models that were asked for, in that order. Empty for all.

    Examples
    --------
    >>> board = niyet.leaderboard("results")
    >>> for dataset, rows in board.by_dataset().items():
    ...     print(dataset, board.verdict(rows).best)
    """

    metric: str
    results: list[Result]
    means: list[Mean]
    incomplete: list[Incomplete]
    superseded: int
    cost: str
    target_precision: float
    curves: list[CurvePoint]
    groups: list[ResultGroup] = field(repr=False, compare=False)
    """Internal: the predictions, for the page."""
    unaveraged: list[Unaveraged]
    baseline: str | None = None
    picked: list[str] = field(default_factory=list)
    out_of_fold: dict[tuple[str, str], OutOfFold | None] = field(
        default_factory=dict, repr=False, compare=False
    )
    """Internal: the calibrated predictions, by dataset and model."""
    folder: Path = field(default=Path(), repr=False, compare=False)
    """Internal: where the results are, since a dataset's path may start from there."""

    def by_dataset(self) -> dict[str, list[Result]]:
        """Return each dataset's results, the best first."""
        return {name: list(rows) for name, rows in groupby(self.results, lambda r: r.dataset)}

    def mean_tables(self) -> list[list[Mean]]:
        """Return the means, in a list for each set of datasets that was averaged."""
        return [list(rows) for _, rows in groupby(self.means, lambda mean: mean.datasets)]

    def verdict(self, table: Sequence[LeaderboardRow]) -> Verdict:
        """Say which models are best, cheapest and Pareto-optimal, and what each gives up.

        Parameters
        ----------
        table : list of Result or list of Mean
            One of the lists that `by_dataset` and `mean_tables` return.

        Returns
        -------
        Verdict
            By the leaderboard's metric and cost.
        """
        return judge(table, self.metric, self.cost)
