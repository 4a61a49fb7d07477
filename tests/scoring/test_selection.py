import numpy as np
import pytest

from niyet.scoring.selection import choose, cross_chosen, estimate


def answers(gold, skill, random):
    return np.where(random.random(len(gold)) < skill, gold, (gold + 1) % 4)


def test_among_random_guessers_it_reports_chance():
    random, best, reported = np.random.default_rng(0), [], []
    for _ in range(150):
        gold = random.integers(4, size=60)
        guesses = {str(model): random.integers(4, size=60) for model in range(4)}
        best.append(np.mean(guesses[choose(gold, guesses)] == gold))
        reported.append(np.mean(cross_chosen(gold, guesses, np.arange(60)) == gold))
    assert np.mean(best) > 0.29
    assert np.mean(reported) == pytest.approx(0.25, abs=0.015)


def test_a_clear_winner_keeps_its_own_score():
    random = np.random.default_rng(0)
    gold = random.integers(4, size=300)
    models = {"weak": answers(gold, 0.6, random), "strong": answers(gold, 0.9, random)}
    chosen = cross_chosen(gold, models, np.arange(300))
    assert np.array_equal(chosen, models["strong"])
    low, high = estimate(gold, chosen, np.arange(300)).interval
    assert 0.8 < low < 0.9 < high


def test_copies_do_not_choose_for_each_other():
    gold, duplicates = np.zeros(30, dtype=int), np.array([0] * 20 + list(range(1, 10)) + [1])
    models = {"rest": (duplicates == 0).astype(int), "copies": (duplicates != 0).astype(int)}
    assert (cross_chosen(gold, models, duplicates) != gold).all()


def test_a_model_with_fewer_folds_is_compared_on_those_alone():
    gold = np.array([0, 1] * 20)
    easy_rest = np.concatenate([1 - gold[:10], gold[10:]])
    partial = np.concatenate([1 - gold[:5], gold[5:10]])
    assert choose(gold, {"whole": easy_rest, "partial": partial}) == "partial"


def test_a_tie_goes_to_the_cheaper_model():
    gold = np.array([0, 1, 0, 1])
    assert choose(gold, {"cheap": gold, "dear": gold}) == "cheap"
