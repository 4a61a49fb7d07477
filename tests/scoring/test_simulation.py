"""How often the ranks are wrong, on simulated answers. `pytest -s` prints the rates."""

import numpy as np
import pytest
from scipy.special import ndtri

from niyet.scoring.bootstrap import Bootstrap, shared_ranks
from niyet.scoring.metrics.intents import IntentScorer

pytestmark = pytest.mark.slow
METRICS = ("accuracy", "weighted_f1", "macro_f1")


def answers(random, gold, hardness, skill):
    """Models tend to fail on the same rows, as real ones do. `hardness` is standard normal."""
    right = (hardness + random.normal(size=len(gold))) / np.sqrt(2) < ndtri(skill)
    count = gold.max() + 1
    return np.where(right, gold, (gold + random.integers(1, min(count, 4), len(gold))) % count)


def trial(random, skills, rows, intents, copies=1, seeds=1, seed_luck=0.0):
    """Each model's estimates. With `copies`, rows occur up to so many times."""
    gold, hardness = np.arange(rows) % intents, random.normal(size=rows)
    groups = np.repeat(np.arange(rows), random.integers(1, copies + 1, rows))
    bootstrap = Bootstrap(gold[groups], groups, seed=random.integers(2**32))
    models = [
        [answers(random, gold, hardness, random.normal(skill, seed_luck)) for _ in range(seeds)]
        for skill in skills
    ]
    return [IntentScorer().estimate(np.array(runs)[:, groups], bootstrap) for runs in models]


def rates(name, trials, happened, **setting):
    random = np.random.default_rng(0)
    found = [trial(random, **setting) for _ in range(trials)]
    shares = [np.mean([happened([one[m] for one in models]) for models in found]) for m in METRICS]
    print(f"\n{name}, {trials} trials:", *map("{} {:.1%}".format, METRICS, shares))
    return shares


EQUAL = {
    "2 models": {"skills": [0.85] * 2, "rows": 3000, "intents": 60},
    "2 models, few rows": {"skills": [0.85] * 2, "rows": 100, "intents": 10},
    "2 models, small intents": {"skills": [0.7] * 2, "rows": 600, "intents": 150},
    "10 models": {"skills": [0.85] * 10, "rows": 600, "intents": 20},
    "duplicates": {"skills": [0.85] * 2, "rows": 600, "intents": 20, "copies": 8},
    "3 seeds": {"skills": [0.85] * 2, "rows": 1000, "intents": 20, "seeds": 3, "seed_luck": 0.01},
}


@pytest.mark.parametrize("case", EQUAL)
def test_equal_models_are_separated_in_about_one_trial_of_twenty(case):
    def separated(estimates):
        return max(shared_ranks(estimates)) > 1

    # Over 500 trials, a true rate of 5% stays under 7.5% all but one time in 200.
    assert max(rates(case, 500, separated, **EQUAL[case])) < 0.075


def test_a_gap_of_three_points_on_3000_rows_is_mostly_found():
    def found(estimates):
        return shared_ranks(estimates) == [1, 2]

    assert min(rates("gap", 200, found, skills=[0.85, 0.82], rows=3000, intents=60)) > 0.85


def test_an_interval_holds_the_true_score_in_about_nineteen_trials_of_twenty():
    random, gold = np.random.default_rng(1), np.arange(1_200_000) % 60
    truth = IntentScorer().score(gold, answers(random, gold, random.normal(size=len(gold)), 0.85))[
        "accuracy"
    ]

    def holds(estimates):
        low, high = estimates[0].interval
        return low <= truth <= high

    assert min(rates("coverage", 400, holds, skills=[0.85], rows=3000, intents=60)) > 0.92
