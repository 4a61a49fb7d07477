import sys

import niyet
from niyet.models import families, registry
from support.command import write

UNIFORM = """
import numpy as np
from niyet.models.families import FamilyParameters, FamilySpec

class UniformParameters(FamilyParameters):
    size: int = 1

class Uniform:
    def __init__(self, **params): ...
    def fit(self, examples, context):
        self.width = len(context.labels)
    def predict_proba(self, texts):
        return np.full((len(texts), self.width), 1 / self.width)

FAMILY = FamilySpec(f"{__name__}:Uniform", UniformParameters, version=1)
"""


def test_a_family_is_one_file_and_one_line(bank, monkeypatch, tmp_path):
    write("more/uniform.py", UNIFORM)
    monkeypatch.setattr(families, "__path__", [*families.__path__, str(tmp_path / "more")])
    monkeypatch.setitem(registry.BUILTINS, "uniform", "uniform")
    monkeypatch.setenv("NIYET_IN_PROCESS", "1")
    model = write("flat.yaml", "family: uniform\nparams: {size: 2}")
    [result] = niyet.run(data=bank, models=model).leaderboard.results
    del sys.modules["niyet.models.families.uniform"]
    assert (result.model, round(result.scores["accuracy"], 3)) == ("flat", 0.333)
