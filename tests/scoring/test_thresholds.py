import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import niyet
from niyet.results.arrays import SeedPredictions
from niyet.scoring.fallback import OutOfFold
from niyet.scoring.thresholds import point_at, point_for, precision_curve
from support.results import Simulated, first_choices

KINDS = st.sampled_from(["right", "wrong", "out of scope", "refused"])
ANSWERS = st.lists(st.tuples(st.integers(0, 8), KINDS), min_size=1, max_size=30)
INTENTS = [f"intent{number}" for number in range(10)]


def calibrated(rows, seed=0, power=1.0):
    random = np.random.default_rng(seed)
    confidence = 0.1 + 0.9 * random.random(rows) ** power
    return confidence, random.random(rows) < confidence


def curve_of(confidence, correct, groups=None):
    groups = np.arange(len(correct)) if groups is None else groups
    return precision_curve(confidence, correct, np.zeros(len(correct), bool), groups)


def out_of_fold(confidence, correct, gold=None, intents=INTENTS):
    gold = np.arange(len(correct)) % 10 if gold is None else gold
    predicted = np.where(correct, gold, (gold + 1) % 10)
    run = SeedPredictions(0, INTENTS, gold, predicted, confidence, None, {}, None)
    return OutOfFold(run, np.arange(len(gold)), intents, 3)


@given(ANSWERS, st.integers(0, 8))
def test_the_curve_gives_what_a_threshold_does_with_out_of_scope_rows_counted(answers, eighths):
    confidence, kinds = np.array([a for a, _ in answers]) / 8, np.array([k for _, k in answers])
    confidence[kinds == "refused"] = np.nan
    outside, answered = kinds == "out of scope", confidence >= eighths / 8
    curve = precision_curve(confidence, kinds != "wrong", outside, np.arange(len(kinds)))
    point = point_at(curve, eighths / 8)
    assert point.coverage == pytest.approx(answered.mean())
    if answered.any():
        assert point.precision == pytest.approx((kinds[answered] == "right").mean())
        assert point.precision_interval[0] <= point.precision <= point.precision_interval[1]
    if outside.any():
        assert point.out_of_scope_recall == pytest.approx(1 - answered[outside].mean())


def test_a_calibrated_model_gets_the_threshold_that_theory_gives():
    point = point_for(curve := curve_of(*calibrated(40_000)), 0.9)
    assert (point.threshold, point.coverage) == pytest.approx((0.8, 2 / 9), abs=0.02)
    assert len(curve) <= 1001


def test_a_few_lucky_rows_reach_no_target():
    confidence = np.linspace(1, 0.5, 100)
    assert point_for(curve_of(confidence, np.arange(100) < 15), 0.95) is None
    assert point_for(curve_of(confidence[:40], np.arange(40) < 15), 0.95).answered_rows == 15


def test_copies_do_not_narrow_an_interval():
    rows = (*calibrated(40), np.arange(40))
    once, tenfold = curve_of(*rows), curve_of(*(np.tile(column, 10) for column in rows))
    assert once[-1].precision_interval == tenfold[-1].precision_interval
    assert once[20].coverage_interval == tenfold[20].coverage_interval


@pytest.mark.parametrize("rows", [60, 300])
def test_the_interval_holds_the_true_precision_though_its_rows_chose_the_threshold(rows):
    points = [point_for(curve_of(*calibrated(rows, seed, 0.3)), 0.95) for seed in range(100)]
    new, right = calibrated(100_000, 100, 0.3)
    held = [p.precision_interval[0] <= right[new >= p.threshold].mean() for p in points if p]
    assert len(held) > 30 and np.mean(held) >= 0.9


def test_by_default_the_threshold_rises_from_even_odds_to_95_percent_precision():
    point = out_of_fold(*calibrated(3000, power=0.1)).operating_point()
    assert point.threshold > 0.6 and point.precision == pytest.approx(0.95, abs=0.002)
    assert (point.reaches_target, point.rarely_answered) == (True, ())
    point = out_of_fold(*calibrated(3000, power=0.01)).operating_point()
    assert point.threshold >= 0.5 and point.precision > 0.98


def test_the_default_gives_up_the_precision_before_an_intent():
    confidence, correct = calibrated(3000, power=0.1)
    gold = np.where(confidence < 0.7, 9, np.arange(3000) % 9)
    predictions = out_of_fold(confidence, correct, gold)
    point = predictions.operating_point()
    assert (point.reaches_target, point.rarely_answered) == (False, ())
    strict = predictions.operating_point(point_for(point.curve, 0.95).threshold)
    assert (strict.reaches_target, strict.rarely_answered) == (True, ("intent9",))
    untested = out_of_fold(confidence, correct, intents=[*INTENTS, "of_two_rows"])
    assert untested.operating_point().threshold == 0.5


def test_a_weak_model_keeps_about_half_of_its_right_answers():
    point = out_of_fold(*calibrated(3000, power=12)).operating_point()
    kept = point.answered * point.precision / point.curve[-1].precision
    assert point.threshold < 0.3 and kept == pytest.approx(0.5, abs=0.03)


def test_the_leaderboard_counts_out_of_scope_texts_in_coverage_and_precision():
    predictions = Simulated().add("m", 0.8, out_of_scope=50)
    gold, answers, confidence = first_choices(predictions)
    board = niyet.leaderboard(precision=0.9)
    found, rows = board.results[0].fallback, len(gold) + 50
    missed = round(50 * (1 - found.out_of_scope_caught))
    answered = np.argsort(-confidence)[: round(found.answered * rows) - missed]
    assert 0 < missed < 50
    assert found.precision == pytest.approx(
        (gold == answers)[answered].sum() / (len(answered) + missed)
    )
    assert found.precision_interval[0] < 0.9 <= found.precision < found.precision_interval[1]
    assert "fallback, aiming at 90% precision" in niyet.render(board)


def test_no_threshold_and_no_confidence_are_said_plainly():
    data = Simulated()
    data.add("hopeless", 0, out_of_scope=5)
    data.add("vendor", 0.9, hardware=None)
    board = niyet.leaderboard()
    vendor, hopeless = (result.fallback for result in board.results)
    assert vendor is None
    assert (hopeless.threshold, hopeless.answered, hopeless.out_of_scope_caught) == (None, 0, None)
    assert "hopeless       none" in niyet.render(board)
