import json

import pytest

import niyet
from niyet.models.hardware import HERE
from niyet.results.store import Store
from support.command import niyet_here, write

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


def test_a_login_node_estimates_the_measured_run_on_an_h100(monkeypatch):
    monkeypatch.setattr(HERE, "gpus", lambda: 0)
    bert = folder("bert", {"num_hidden_layers": 12, "hidden_size": 768})
    model = write("m.yaml", f"family: finetune\nparams: {{checkpoint: {bert}, preset: thesis}}")
    flags = ["run", "--data", "scld-synth", "--model", model, "--device", "cuda"]
    assert niyet_here(*flags, "--dry-run").stdout.splitlines()[-2:] == [
        "m: about 45 s of training, going by its family's rate on an H100.",
        "Estimated time: about 1.0 min on one worker, starts included.",
    ]
    assert niyet_here(*flags).returncode == 2


def test_it_prefers_stored_jobs_of_a_gpu_that_ran_alone(bank, monkeypatch):
    monkeypatch.setattr(HERE, "gpus", lambda: 0)
    options = {"data": bank, "models": "support.toy_models:Prior"}
    report = niyet.run(**options, device="cpu")

    def for_a_gpu():
        [only] = niyet.run(**options, seeds=1, device="cuda", dry_run=True).estimates
        return only.seconds

    assert for_a_gpu() is None
    store = Store(report.out)
    for job, (seconds, shared) in zip(report.jobs, [(90, ["fit_seconds"]), (10, [])], strict=False):
        result = store.job(job.key)
        result.record.device, result.record.shared_costs = "cuda", shared
        result.record.costs.fit_seconds = seconds
        store.save_job(result)
        assert for_a_gpu() == pytest.approx(3 * seconds, rel=0.1)
