import re

import numpy as np
import pytest
from scipy.special import ndtr
from sklearn.metrics import roc_auc_score

import niyet
from niyet.scoring.out_of_scope import estimate_auroc, score_seeds
from support.results import Simulated


@pytest.mark.parametrize("seed", range(10))
def test_the_auroc_is_scikit_learns_with_ties_and_folds(seed):
    random = np.random.default_rng(seed)
    inside = random.beta(4, 2, random.integers(1, 60)).round(1)
    outside = random.beta(2, 3, random.integers(1, [4, 30])).round(1)
    auroc, (low, high) = estimate_auroc([(inside, outside)])
    truth = [1] * inside.size + [0] * outside.size
    assert auroc == pytest.approx(roc_auc_score(truth, [*inside, *outside.ravel()]))
    assert 0 <= low <= auroc <= high <= 1


@pytest.mark.parametrize(("rows", "texts", "gap"), [(300, 300, 1.5), (200, 15, 1), (60, 20, 3.5)])
def test_the_interval_holds_the_true_auroc_95_times_in_100(rows, texts, gap):
    random, true = np.random.default_rng(0), ndtr(gap / 2**0.5)
    draws = ((random.normal(gap, 1, rows), random.normal(0, 1, texts)) for _ in range(500))
    low, high = np.array([estimate_auroc([draw])[1] for draw in draws]).T
    assert 0.93 < ((low <= true) & (true <= high)).mean() <= (0.975 if texts > 100 else 1)


def test_copies_of_a_row_or_of_a_fold_narrow_nothing_and_seeds_that_differ_widen_it():
    random = np.random.default_rng(0)
    inside, outside = random.normal(1, 1, 200), random.normal(0, 1, 200)
    _, once = estimate_auroc([(inside, outside)])
    copies = (np.tile(inside, 3), np.tile(outside, (5, 1)))
    assert estimate_auroc([copies], np.tile(np.arange(200), 3))[1] == pytest.approx(once)
    value, (low, high) = estimate_auroc([(inside + shift, outside) for shift in (-0.5, 0, 0.5)])
    assert low < once[0] < value < once[1] < high


def test_a_models_seeds_give_their_median_unless_they_were_scored_on_other_texts():
    data, rows = Simulated(), np.arange(600)
    for model, skill, texts in (("a", 0.5, 50), ("b", 0.7, 50), ("c", 0.9, 50), ("fewer", 0.7, 9)):
        data.add(model, skill, out_of_scope=texts)
    data.add("none", 0.7)
    board = niyet.leaderboard()
    results = {result.model: result for result in board.results}
    runs = {model: loaded.typical for model, loaded in board.groups[0].models.items()}
    middle, fallback = results["b"].out_of_scope, results["b"].fallback
    assert score_seeds([runs[model] for model in "acb"], rows, fallback).auroc == middle.auroc
    assert (middle.n, results["none"].out_of_scope) == (50, None)
    for other in ("fewer", "none"):
        assert score_seeds([runs["a"], runs[other]], rows, fallback) is None
    assert re.search(rf"AUROC.*\nb .* {100 * middle.auroc:.1f} ±", niyet.render(board), re.DOTALL)
