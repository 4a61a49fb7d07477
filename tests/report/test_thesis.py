import pytest
import yaml

from niyet.report.thesis import membership
from niyet.results.schema import Entry
from support.pages import ROOT


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("diet-lm", ("DIET", False)),
        ("albert", ("ALBERT", False)),
        ("distilbert", ("DistilBERT", False)),
        ("bert", ("BERT", False)),
        ("diet-minilm", ("DIET", True)),
        ("rasa-diet", ("DIET", True)),
        ("albert-en", ("ALBERT", True)),
        ("distilmbert", ("DistilBERT", True)),
        ("mbert", ("BERT", True)),
        *((other, None) for other in ("roberta-en", "convbert-tr", "minilm", "niyet-base")),
    ],
)
def test_only_the_thesiss_own_checkpoints_are_no_stand_ins(model, expected):
    config = yaml.safe_load((ROOT / "configs" / "models" / f"{model}.yaml").read_bytes())
    entry = Entry.model_construct(family=config["family"], params=config.get("params", {}))
    assert membership(entry) == expected
