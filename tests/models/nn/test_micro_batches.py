"""A batch in parts trains as the whole batch does."""

import numpy as np
import pytest

from niyet.models.families.diet.model import Diet
from niyet.models.families.finetune.model import FinetunedEncoder
from support.utterances import EXAMPLES, SMALL_DIET, TEXTS, context


def assert_parts_change_nothing(make):
    whole, parts = make(), make()
    whole.fit(EXAMPLES, context())
    parts.fit(EXAMPLES, context(micro_batches=8))
    np.testing.assert_allclose(parts.history.losses, whole.history.losses, atol=1e-4)
    np.testing.assert_allclose(parts.predict_proba(TEXTS), whole.predict_proba(TEXTS), atol=1e-3)
    assert whole.history.losses[-1] < whole.history.losses[0]


@pytest.mark.parametrize("tuned_path", [True, False])
def test_a_fine_tuned_encoder(checkpoint, tuned_path):
    # The last batch has fewer rows than there are parts.
    params = {"epochs": 3, "batch_size": 19, "learning_rate": 1e-3, "precision": "fp32"}
    folder = str(checkpoint(dropout=0.0))
    assert_parts_change_nothing(
        lambda: FinetunedEncoder(checkpoint=folder, tuned_path=tuned_path, **params)
    )


def test_diet():
    params = {"epochs": 3, "drop_rate": 0, "number_of_negative_examples": None, "precision": "fp32"}
    assert_parts_change_nothing(lambda: Diet(**SMALL_DIET | params))
