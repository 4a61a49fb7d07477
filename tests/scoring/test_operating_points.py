import numpy as np
import pytest

from niyet.scoring.operating_points import capped, choose_operating_point, point_at, point_for
from niyet.scoring.thresholds import choose_threshold


def operating_point(confidence, correct, required=None, out_of_scope=()):
    rows = np.array(confidence, float), np.array(correct, bool), np.arange(len(correct))
    return choose_operating_point(*rows, required, np.array(out_of_scope, float))


def calibrated(seed, rows, power=1.0):
    rng = np.random.default_rng(seed)
    confidence = rng.random(rows) ** power
    return confidence, rng.random(rows) < confidence


def test_by_default_95_percent_is_taken_only_where_it_answers_most_rows():
    confidence, correct = calibrated(0, 2000, power=0.1)
    point = operating_point(confidence, correct)
    assert point.reaches_target
    assert point.threshold == choose_threshold(confidence, correct, 0.95)
    confidence, correct = calibrated(0, 2000)
    assert operating_point(confidence, correct, 0.95).answered < 0.15
    point = operating_point(confidence, correct)
    assert not point.reaches_target
    assert point.answered == pytest.approx(0.5, abs=0.06)


def test_a_model_that_is_nearly_always_right_still_refuses_what_it_is_unsure_of():
    confidence, correct = calibrated(0, 5000, power=0.02)
    confidence, correct = np.append(confidence, [0.2] * 20), np.append(correct, [1, 0, 0, 0] * 5)
    assert operating_point(confidence, correct, 0.95, [0.3]).out_of_scope_caught == 0
    point = operating_point(confidence, correct, out_of_scope=[0.3])
    assert (point.threshold, point.out_of_scope_caught, point.reaches_target) == (0.5, 1, True)


@pytest.mark.parametrize("seed", range(5))
def test_on_many_rows_the_trade_follows_them_and_not_the_prior(seed):
    chance, correct = calibrated(seed, 5000)
    overconfident = chance**0.2
    point = operating_point(overconfident, correct)
    assert point.threshold == pytest.approx(0.5**0.2, abs=0.03)


def test_on_few_rows_luck_neither_silences_the_model_nor_removes_its_threshold():
    for seed in range(50):
        confidence, correct = calibrated(seed, 12)
        point = operating_point(confidence, correct)
        assert 0.25 < point.threshold < 0.75
        assert (confidence >= point.threshold).mean() >= 0.25


def test_rows_that_fall_back_anyway_are_not_answered_and_choose_nothing():
    point = operating_point([0.9] * 30 + [np.nan] * 10, [1] * 30 + [0] * 10, 1, [np.nan, 0.95])
    assert (point.threshold, point.answered, point.precision) == (0.9, 0.75, 1)
    assert (point.reaches_target, point.out_of_scope_caught) == (True, 0.5)
    point = operating_point([np.nan] * 5, [1] * 5, 0.9)
    assert (point.reaches_target, point.answered, point.curve) == (False, 0, ())


@pytest.mark.parametrize("rows", [30, 400, 20_000])
def test_the_curve_is_small_and_gives_what_all_the_rows_would(rows):
    confidence, correct = calibrated(rows, rows)
    curve = operating_point(confidence, correct).curve
    assert len(curve) <= 301
    for precision in (0.6, 0.75, 0.9, 0.95, 0.995):
        asked, found = operating_point(confidence, correct, precision), point_for(curve, precision)
        assert (found and found.threshold) == (asked.threshold if asked.reaches_target else None)
    for threshold in (0, 0.3, 0.77, 1):
        covered = (confidence >= threshold).mean()
        assert point_at(curve, threshold).coverage == pytest.approx(covered, abs=0.011)


def test_a_lowered_threshold_no_longer_claims_the_precision():
    point = operating_point(*calibrated(0, 2000, power=0.1))
    assert capped(point, 1) is point
    lowered = capped(point, 0.1)
    assert (lowered.threshold, lowered.answered, lowered.reaches_target) == (0.1, 1, False)
