"""Intervals at and near 0% and 100%, where resampling alone shows no doubt."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.stats import binom, binomtest

from niyet.scoring.bootstrap import Bootstrap, average, shared_ranks
from niyet.scoring.metrics.intents import IntentScorer


def scores(rows, *wrong, copies=1):
    """`wrong` is each seed's number of mistakes."""
    groups = np.repeat(np.arange(rows), copies)
    gold = groups % 5
    runs = [np.where(groups < count, (gold + 1) % 5, gold) for count in wrong]
    return IntentScorer().estimate(np.array(runs), Bootstrap(gold, groups))


def wilson(right, rows):
    return tuple(binomtest(right, rows).proportion_ci(method="wilson"))


@pytest.mark.parametrize("copies", [1, 4])
@pytest.mark.parametrize("wrong", [0, 60])
def test_all_right_or_all_wrong_has_wilsons_bound_on_the_distinct_rows(wrong, copies):
    for estimate in scores(60, wrong, copies=copies).values():
        assert estimate.interval == pytest.approx(wilson(60 - wrong, 60), abs=1e-6)


@pytest.mark.parametrize("metric", list(scores(5, 0)))
def test_the_lower_bound_falls_steadily_from_100_percent(metric):
    lows = [scores(200, wrong)[metric].interval[0] for wrong in range(8)]
    assert all(0 < higher - lower < 2.5 / 200 for higher, lower in pairwise(lows))


def test_an_interval_holds_a_true_score_near_100_percent():
    intervals = [scores(100, wrong)["accuracy"].interval for wrong in range(15)]
    for truth in (0.97, 0.98, 0.99, 0.995):
        holds = [low <= truth <= high for low, high in intervals]
        assert binom.pmf(range(15), 100, 1 - truth) @ holds > 0.9


def test_a_small_intent_widens_the_bound_of_a_perfect_macro_score():
    gold = np.repeat([0, 1], [198, 2])
    found = IntentScorer().estimate(gold[None], Bootstrap(gold, np.arange(200)))
    assert found["macro_f1"].interval[0] < 0.7 < 0.98 < found["accuracy"].interval[0]


def test_a_bad_seed_widens_the_interval_of_a_perfect_median():
    steady, shaky = (scores(200, 0, 0, wrong)["accuracy"] for wrong in (0, 40))
    assert shaky.value == 1
    assert shaky.interval[0] < steady.interval[0] - 0.05


def test_a_mean_of_perfect_scores_has_a_bound():
    one = scores(60, 0)["accuracy"]
    low, high = average([one, one]).interval
    assert one.interval[0] < low < 0.97 < high == 1


def test_models_that_never_differ_are_tied_but_not_known_to_be_equal():
    perfect, flawed, hopeless = (scores(60, wrong)["accuracy"] for wrong in (0, 2, 60))
    gap = perfect - perfect
    assert (gap.p_value, gap.interval[1]) == pytest.approx((1, wilson(0, 60)[1]), abs=1e-6)
    assert 0.9 < (perfect - hopeless).interval[0] < (perfect - hopeless).interval[1] == 1
    assert shared_ranks([perfect, perfect, flawed, hopeless]) == [1, 1, 1, 4]
