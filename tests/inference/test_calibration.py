import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from niyet.inference.calibration import Calibration
from niyet.inference.heads import NEVER
from niyet.models.blending.calibrating import fit_calibration
from niyet.models.blending.heads import best_weights
from niyet.scoring.thresholds import calibration_error


def drawn(rows, seed=0):
    """Scores whose softmax is the truth, and labels drawn from it."""
    random = np.random.default_rng(seed)
    scores = 2.5 * random.normal(size=(rows, 8))
    golds = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    return scores, random.normal(0.7, 0.1, rows), golds


@given(st.integers(0, 99), st.floats(0.2, 3), st.floats(-5, 5), st.integers(2, 8))
def test_it_gives_probabilities_and_changes_no_prediction(seed, slope, intercept, intents):
    scores, similarities, _ = drawn(20, seed)
    scores[:, intents:] = NEVER
    calibration = Calibration(slope, intercept, usual_similarity=0.7, penalty=30)
    found = calibration(scores, similarities)
    np.testing.assert_allclose(found.sum(axis=1), 1)
    assert (found >= 0).all() and not found[:, intents:].any()
    assert np.array_equal(found.astype(np.float32).argmax(axis=1), scores.argmax(axis=1))


def test_by_default_it_is_the_softmax():
    scores, similarities, _ = drawn(50)
    np.testing.assert_allclose(Calibration()(scores, similarities), softmax(scores, 1), atol=2e-3)


def test_overconfident_scores_come_out_calibrated_on_new_rows():
    (held, near, golds), (new, new_near, new_golds) = drawn(1000), drawn(5000, 1)
    right = new.argmax(axis=1) == new_golds
    found = fit_calibration(2 * held, near, golds)(2 * new, new_near)
    assert calibration_error(softmax(2 * new, 1).max(axis=1), right) > 0.12
    assert calibration_error(found.max(axis=1), right) < 0.04


def test_a_text_unlike_every_row_is_less_sure():
    calibration = fit_calibration(*drawn(500))
    like, very_like, unlike = calibration(4 * np.eye(8)[[0, 0, 0]], np.array([0.75, 1, 0.3]))[:, 0]
    assert like == very_like > unlike + 0.3


def test_stacking_finds_the_head_that_knows():
    scores, _, golds = drawn(2000)
    knowing, guessing = best_weights(
        np.stack([scores / 3, drawn(2000, 1)[0]], -1), golds, np.ones(2)
    )
    assert abs(knowing - 3) < 0.3
    assert guessing < 0.1
