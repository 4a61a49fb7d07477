import json

import pytest

import niyet
from support.command import write

MINILM = {"num_hidden_layers": 12, "hidden_size": 384}
COMMIT = "a" * 40


def estimate(data, family, **params):
    model = write("model.yaml", json.dumps({"family": family, "params": params}))
    [only] = niyet.run(data=data, models=model, device="cpu", dry_run=True).estimates
    assert only.basis == "family rate"
    return only.seconds


def folder(name, config):
    write(f"{name}/config.json", json.dumps(config))
    return name


@pytest.mark.parametrize(
    ("family", "config", "ratio"),
    [
        ("finetune", {"num_hidden_layers": 12, "hidden_size": 768}, 4),
        ("finetune", {"n_layers": 6, "dim": 768}, 2),
        ("finetune", {"hidden_size": [1, 2]}, 1),
        ("frozen", {"num_hidden_layers": 6, "hidden_size": 384}, 0.5),
        ("diet", {"num_hidden_layers": 12, "hidden_size": 768}, 1),
    ],
)
def test_a_first_estimate_grows_with_the_encoder_where_that_takes_the_time(
    bank, family, config, ratio
):
    small = estimate(bank, family, checkpoint=folder("small", MINILM))
    other = estimate(bank, family, checkpoint=folder("other", config))
    assert other / small == pytest.approx(ratio)


def test_the_size_of_a_hub_checkpoint_comes_from_its_cached_config(bank, no_hub):
    folder(no_hub / "models--team--large/snapshots" / COMMIT, MINILM | {"hidden_size": 768})
    small = estimate(bank, "finetune", checkpoint=folder("small", MINILM))
    large = estimate(bank, "finetune", checkpoint="team/large", revision=COMMIT)
    assert large / small == pytest.approx(4)
