"""A family that can be exported is its own file, and one line of the registry."""

import sys
from pathlib import Path

import numpy as np

import niyet
from niyet.models import families, registry
from support.command import write
from support.utterances import TEXTS

CENTROID = """
import numpy as np
from niyet.collocations.lexicon import Lexicon
from niyet.inference.heads import LinearHead
from niyet.inference.pooled import PooledPredictor, Pooler, load_predictor
from niyet.models.families import FamilyParameters, FamilySpec
from niyet.models.nn.encoder import TorchEncoder
from niyet.models.nn.parameters import EncoderParameters
from niyet.text.normalizer import Normalizer
from pathlib import Path

class CentroidParameters(EncoderParameters, FamilyParameters): ...

class Centroid:
    def __init__(self, **params):
        self.params = CentroidParameters(**params)
    def fit(self, examples, context):
        encoder = TorchEncoder.open(Path(self.params.checkpoint), self.params, "cpu")
        normalizer, mean = Normalizer.fit(examples), Pooler(["mean"])
        vectors = np.stack(encoder.pooled([normalizer(row.text) for row in examples], mean))
        members = np.eye(len(context.labels), dtype=np.float32)[context.targets(examples)]
        centres = vectors.T @ members / members.sum(axis=0)
        head = LinearHead(centres, -(centres**2).sum(axis=0) / 2)
        self.predictor = PooledPredictor(normalizer, encoder, mean, Lexicon(), head)
    def predict_proba(self, texts):
        return self.predictor.predict_proba(texts)
    def save(self, folder):
        self.predictor.save(folder)
        self.predictor.encoder.save(folder / "encoder")
    @classmethod
    def load(cls, folder):
        model = cls(checkpoint="")
        encoder = TorchEncoder.open(folder / "encoder", model.params, "cpu")
        model.predictor = load_predictor(folder, encoder)
        return model

FAMILY = FamilySpec(f"{__name__}:Centroid", CentroidParameters, version=1, exportable=True)
"""


def test_its_export_opens_where_the_family_is_unknown(bank, checkpoint, monkeypatch):
    write("more/centroid.py", CENTROID)
    model = write("m.yaml", f"family: centroid\nparams: {{checkpoint: {checkpoint()}}}")
    with monkeypatch.context() as patch:
        patch.setattr(families, "__path__", [*families.__path__, str(Path("more").absolute())])
        patch.setitem(registry.BUILTINS, "centroid", "centroid")
        niyet.train(model, bank, "bot", threshold=0.5, progress=False)
        niyet.export("bot", "out", precision="fp32")
        expected = niyet.load_model("bot").predict_proba(TEXTS)
    del sys.modules["niyet.models.families.centroid"]
    assert len(set(expected.argmax(axis=1))) == 3
    np.testing.assert_allclose(niyet.load_model("out").predict_proba(TEXTS), expected, atol=1e-4)
