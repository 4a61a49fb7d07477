"""The entity tagger's training on a GPU, against the CPU's results."""

import numpy as np
import pytest

from support.tagging import Tagging
from support.utterances import WITH_ENTITIES, context

pytestmark = pytest.mark.gpu


def test_it_learns_what_it_does_on_a_cpu():
    texts, found, kernels = [example.text for example in WITH_ENTITIES], [], []
    for device in ("cpu", "cuda"):
        model = Tagging()
        model.fit(WITH_ENTITIES, context(device=device))
        found.append(model.predict_entities(texts))
        kernels.append(model.tagger._weights["kernels"].ravel())
    assert all(found[0])
    assert found[0] == found[1]
    assert np.corrcoef(kernels)[0, 1] > 0.9
