import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from niyet.inference.calibration import Calibration
from niyet.models.families.blend.heads import best_weights
from niyet.models.families.blend.model import fit_distance_penalty
from niyet.scoring.calibration import calibration_error, cross_calibrated, fit_calibration


def drawn(rows, seed=0):
    """Scores whose softmax is the truth, and labels drawn from it."""
    random = np.random.default_rng(seed)
    scores = 2.5 * random.normal(size=(rows, 8))
    return scores, (scores + random.gumbel(size=scores.shape)).argmax(axis=1)


@given(st.integers(0, 99), st.floats(0.2, 3), st.floats(-5, 5), st.integers(2, 8))
def test_it_gives_probabilities_in_the_same_order(seed, slope, intercept, intents):
    own = softmax(drawn(20, seed)[0][:, :intents], axis=1)
    calibration = Calibration(slope, intercept, ceiling=0.99)
    found = calibration(own)
    np.testing.assert_allclose(found.sum(axis=1), 1)
    np.testing.assert_allclose(found.max(axis=1), calibration.confidence(own.max(axis=1), intents))
    assert (found >= 0).all()
    assert np.array_equal(found.argsort(axis=1), own.argsort(axis=1))


def test_by_default_it_changes_nothing():
    own = softmax(drawn(50)[0], axis=1)
    np.testing.assert_allclose(Calibration()(own), own, atol=2e-3)


@pytest.mark.parametrize(
    "distorted",
    [
        lambda scores: softmax(3 * scores, axis=1),
        lambda scores: softmax(scores / 3, axis=1),
        lambda scores: 0.7 * softmax(scores, axis=1) + 0.3 / 8,
        lambda scores: np.eye(8)[scores.argmax(axis=1)],
    ],
    ids=["too sure", "timid", "smoothed", "one-hot"],
)
def test_any_scale_of_confidence_comes_out_calibrated_on_new_rows(distorted):
    (held, golds), (new, new_golds) = drawn(1000), drawn(5000, 1)
    calibration = fit_calibration(distorted(held).max(axis=1), held.argmax(axis=1) == golds, 8)
    right = new.argmax(axis=1) == new_golds
    assert calibration_error(distorted(new).max(axis=1), right) > 0.12
    assert calibration_error(calibration(distorted(new)).max(axis=1), right) < 0.04


def test_a_few_right_answers_give_no_certainty():
    assert fit_calibration(np.ones(8), np.ones(8, bool), 2).confidence(np.ones(1), 2) < 0.96


def test_no_row_nor_its_copy_fits_its_own_calibrator():
    top, groups = np.full(200, 0.7), np.arange(200) // 2
    correct = groups % 2 == 0
    before = cross_calibrated(top, correct, 8, groups)
    after = cross_calibrated(top, correct ^ (groups == 0), 8, groups)
    assert after[0] == before[0] and after.mean() < before.mean()


def test_the_calibration_error_is_the_mean_gap():
    confidence, chance = np.random.default_rng(0).random((2, 40_000))
    assert calibration_error(confidence, chance < confidence) < 0.01
    error = calibration_error(np.sqrt(confidence), chance < confidence)
    assert error == pytest.approx(1 / 6, abs=0.01)


def test_a_text_unlike_every_row_is_less_sure_and_copies_do_not_set_the_bar():
    angles = np.repeat(np.arange(4) * np.arccos(0.8), 2)
    rows = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    distance = fit_distance_penalty(rows, np.arange(8) // 2)
    assert distance.usual_similarity == pytest.approx(0.8)
    own = softmax(4 * np.eye(8)[[0, 0, 0]], axis=1)
    like, very_like, unlike = Calibration()(own, distance(np.array([0.85, 1, 0.6])))[:, 0]
    assert like == very_like > unlike + 0.3


def test_stacking_finds_the_head_that_knows():
    scores, golds = drawn(2000)
    knowing, guessing = best_weights(
        np.stack([scores / 3, drawn(2000, 1)[0]], -1), golds, np.ones(2)
    )
    assert abs(knowing - 3) < 0.3
    assert guessing < 0.1
