import numpy as np

import niyet
from niyet.inference.pooled import Pooler
from niyet.models.families.frozen import FrozenParameters
from niyet.models.families.tfidf_svm import TfidfSvm
from niyet.models.nn.encoder import TorchEncoder
from support.checkpoints import build
from support.utterances import EXAMPLES, TEXTS, context


def test_tfidf_reads_turkish_capitals():
    model = TfidfSvm()
    model.fit(EXAMPLES, context())
    shouted, quiet = model.predict_proba(["KARTIMI İPTAL ET", "kartımı iptal et"])
    np.testing.assert_array_equal(shouted, quiet)


def test_each_text_is_embedded_once_for_all_folds_and_seeds(tmp_path, bank, monkeypatch):
    embedded, forward = [], TorchEncoder._forward

    def spy(self, sequences):
        embedded.extend({tuple(sequence) for sequence in sequences})
        return forward(self, sequences)

    monkeypatch.setattr(TorchEncoder, "_forward", spy)
    monkeypatch.setattr(TorchEncoder, "pooled", TorchEncoder.cached)  # leaves out the timing
    model = tmp_path / "m.yaml"
    model.write_text(f"family: frozen\nparams: {{checkpoint: {build(tmp_path / 'own')}}}")
    assert niyet.run(data=bank, models=model, seeds=[0, 1]).ok
    assert len(embedded) == len(TEXTS)


def test_a_vector_does_not_depend_on_what_was_embedded_before(checkpoint):
    params, mean = FrozenParameters(checkpoint=""), Pooler(["mean"])
    first, second = (TorchEncoder.open(checkpoint(), params, "cpu") for _ in range(2))
    second.cached(TEXTS[::-3], mean)
    np.testing.assert_array_equal(first.cached(TEXTS, mean), second.cached(TEXTS, mean))
    np.testing.assert_allclose(first.cached(TEXTS, mean), first.pooled(TEXTS, mean), atol=1e-5)
