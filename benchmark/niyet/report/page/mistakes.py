"""Every mistake of each model with its text, or else the commands that would give them."""

import shlex
from collections.abc import Sequence

import numpy as np

from niyet.report.text import printable
from niyet.results.arrays import SeedPredictions
from niyet.results.groups import ResultGroup


class MistakenTexts:
    """A text is kept once, however many models get it wrong, and not at all if none does."""

    def __init__(self, group: ResultGroup, texts: Sequence[str]) -> None:
        wrong = np.zeros(len(group.tested), dtype=bool)
        for loaded in group.models.values():
            wrong |= ~loaded.typical.correct
        self._places = np.cumsum(wrong) - 1
        self.texts = [texts[row] for row in group.tested[wrong]]

    def of(self, run: SeedPredictions) -> list[int | None]:
        """Flat, the most confident first: text, gold, prediction, and confidence in thousandths."""
        wrong = np.flatnonzero(~run.correct)
        thousandths = np.full(len(wrong), None)
        if run.confidence is not None:
            wrong = wrong[np.argsort(-run.confidence[wrong], kind="stable")]
            thousandths = np.rint(1000 * run.confidence[wrong]).astype(int)
        columns = [self._places[wrong], run.gold[wrong], run.predicted[wrong], thousandths]
        return list(np.column_stack(columns).ravel().tolist())


def texts_command(published: bool) -> str:
    return f"niyet leaderboard {_folder(published)} --with-texts --open"


def errors_command(published: bool, model: str, dataset: str) -> str:
    flags = ["--model", printable(model), "--data", printable(dataset), "--output", "errors.xlsx"]
    return shlex.join(["niyet", "errors", _folder(published), *flags])


def _folder(published: bool) -> str:
    """The usual one. A page that is passed on shouldn't hold the paths of its author's machine."""
    return "leaderboard" if published else "results"
