import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import niyet
from niyet.scoring.thresholds import (
    assess_fallback,
    calibration_error,
    choose_threshold,
    coverage_curve,
)
from support.results import Simulated, first_choices

ANSWERS = st.lists(st.tuples(st.integers(0, 10), st.booleans()), min_size=1, max_size=30)


def arrays(answers):
    tenths, correct = zip(*answers, strict=True)
    return np.array(tenths) / 10, np.array(correct)


def calibrated(rows, seed=0):
    random = np.random.default_rng(seed)
    confidence = random.random(rows)
    return confidence, random.random(rows) < confidence


@given(ANSWERS, st.sampled_from([0.5, 0.8, 0.95, 1.0]))
def test_the_threshold_is_the_lowest_that_reaches_the_precision(answers, precision):
    confidence, correct = arrays(answers)
    reaching = [cut for cut in confidence if correct[confidence >= cut].mean() >= precision]
    assert choose_threshold(confidence, correct, precision) == min(reaching, default=None)


@given(ANSWERS)
def test_each_point_of_the_curve_is_what_its_threshold_gives(answers):
    confidence, correct = arrays(answers)
    curve = coverage_curve(confidence, correct, 7).T
    for cut, answered, accuracy in curve:
        kept = confidence >= cut
        assert (answered, accuracy) == pytest.approx((kept.mean(), correct[kept].mean()))
    assert curve[-1, 1] == 1


def test_a_calibrated_model_gets_the_threshold_that_theory_gives():
    confidence, correct = calibrated(40_000)
    assert choose_threshold(confidence, correct, 0.9) == pytest.approx(0.8, abs=0.015)
    outcome = assess_fallback(confidence, correct, np.arange(40_000), 0.9)
    assert (outcome.precision, outcome.answered) == pytest.approx((0.9, 0.2), abs=0.015)
    assert calibration_error(confidence, correct) < 0.01
    assert calibration_error(np.sqrt(confidence), correct) == pytest.approx(1 / 6, abs=0.01)


def test_luck_in_the_rows_that_chose_a_threshold_does_not_flatter_it():
    """The confidences are noise, so no threshold is worth anything. Each row has ten copies."""
    hits = answered = 0
    for seed in range(100):
        random = np.random.default_rng(seed)
        rows = (random.random(40), random.random(40) < 0.7, np.arange(40))
        outcome = assess_fallback(*(np.tile(column, 10) for column in rows), 0.95)
        hits += outcome.answered * (outcome.precision or 0)
        answered += outcome.answered
    assert hits / answered == pytest.approx(0.7, abs=0.07)


def test_the_leaderboard_counts_the_out_of_scope_rows_under_its_threshold():
    predictions = Simulated().add("m", 0.8, out_of_scope=50)
    gold, answers, confidence = first_choices(predictions)
    [found] = (result.fallback for result in niyet.leaderboard(precision=0.9).results)
    assert found.threshold == choose_threshold(confidence, gold == answers, 0.9)
    assert (
        found.out_of_scope_caught == (first_choices(predictions, "oos")[2] < found.threshold).mean()
    )
    assert 0 < found.out_of_scope_caught < 1
    assert found.precision == pytest.approx(0.9, abs=0.02)
    assert "fallback, aiming at 90% precision" in niyet.render(niyet.leaderboard(precision=0.9))


def test_no_threshold_and_no_confidence_are_said_plainly():
    data = Simulated()
    data.add("hopeless", 0, out_of_scope=5)
    data.add("vendor", 0.9, hardware=None)
    board = niyet.leaderboard()
    vendor, hopeless = (result.fallback for result in board.results)
    assert vendor is None
    assert (hopeless.threshold, hopeless.answered, hopeless.out_of_scope_caught) == (None, 0, None)
    assert "hopeless       none" in niyet.render(board)
