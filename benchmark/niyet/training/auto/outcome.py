"""What `auto` returns."""

from dataclasses import dataclass, field
from pathlib import Path

from niyet.data.audit.findings import Audit
from niyet.scoring.fallback import OperatingPoint
from niyet.scoring.rows import Leaderboard
from niyet.scoring.verdicts import Interval


@dataclass(frozen=True, kw_only=True)
class AutoReport:
    """What `auto` chose and saved. Scores are weighted F1, as fractions.

    Attributes
    ----------
    model : str
        The name of the model that was saved.
    rows : int
        How many it was trained on: all but a test part, unless the budget was too small for that.
    out, results : Path
        The saved model's folder, and the results folder.
    page : Path or None
        The leaderboard's page, which holds no utterance. None where `score` is, or where an edited
        page was kept.
    score : float or None
        Cross-validated, with each row scored by the model that other rows chose. None if the rows
        or the time were too few for a fold.
    interval : (float, float) or None
        The 95% interval of `score`.
    test_score : float or None
        The saved model's, on the dataset's own test part. None without one, or the time for it.
    test_interval : (float, float) or None
        The 95% interval of `test_score`.
    leaderboard : Leaderboard or None
        Of the models that ran on the same folds as the winner.
    fallback : OperatingPoint or None
        The saved threshold, as `train` returns it.
    passed_over : dict of str to str
        Each model that couldn't win whatever its score, with the reason.
    audit : Audit
        What `audit` found in the data.
    seconds : float
        The time taken, downloads aside.
    summary : str
        All this in a few sentences, as the command prints them.

    Examples
    --------
    >>> report = niyet.auto("bnkd-mini", budget="1s", out="auto-model")
    >>> report.model, report.results.name
    ('tfidf-svm', 'auto-model-results')
    """

    model: str
    rows: int
    out: Path
    results: Path
    page: Path | None
    score: float | None
    interval: Interval | None
    test_score: float | None
    test_interval: Interval | None
    leaderboard: Leaderboard | None = field(repr=False)
    fallback: OperatingPoint | None = field(repr=False)
    passed_over: dict[str, str]
    audit: Audit = field(repr=False)
    seconds: float
    summary: str = field(default="", repr=False)
