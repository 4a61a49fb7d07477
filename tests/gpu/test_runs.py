import gc
from unittest import mock

import pytest
import torch

import niyet
from niyet import Example
from niyet.models.hardware import HERE
from niyet.results.store import Store
from support.checkpoints import build
from support.command import niyet_here, write
from support.utterances import EXAMPLES, write_jsonl

pytestmark = pytest.mark.gpu


def test_a_suite_uses_the_gpu_and_records_it(bank, checkpoint, real_workers):
    source = f"params: {{checkpoint: {checkpoint()}"
    tuned = write("tuned.yaml", f"family: finetune\n{source}, learning_rate: 3e-3}}")
    frozen = write("frozen.yaml", f"family: frozen\n{source}}}")
    report = niyet.run(data=bank, models=[tuned, frozen, "diet-fast"])
    assert report.ok, report.failed
    for result in report.leaderboard.results:
        assert result.hardware == [torch.cuda.get_device_name()]
        assert result.costs["peak_gpu_memory_bytes"] > 0
        assert result.scores["accuracy"] > 0.6


def test_jobs_share_a_card_and_say_so(bank):
    report = niyet.run(data=bank, models="diet-fast", workers=3)
    assert report.ok, report.failed
    [result] = report.leaderboard.results
    assert result.hardware == [torch.cuda.get_device_name()]
    assert "fit_seconds" in result.shared_costs
    assert result.scores["accuracy"] > 0.6


def test_a_full_card_gets_the_batch_in_parts(tmp_path):
    """A batch's activations need about 3 GB, and the job may have 1.5."""
    folder = build(tmp_path / "wide", intermediate_size=8192, max_position_embeddings=128)
    rows = [Example(f"{e.text} " * 30 + str(n), e.intent) for n in range(8) for e in EXAMPLES]
    params = {"checkpoint": str(folder), "batch_size": 240, "epochs": 2, "precision": "fp32"}
    model = write("m.yaml", f"family: finetune\nparams: {params}")
    gc.collect()
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + 1.5 * 2**30
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        with mock.patch.object(HERE, "gpus", lambda: 1):
            report = niyet.run(
                data=write_jsonl(tmp_path / "long.jsonl", rows), models=model, folds=2
            )
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert report.ok, report.failed
    assert all(Store(report.out).job(job.key).record.micro_batches > 1 for job in report.jobs)


def test_doctor_names_the_card():
    assert torch.cuda.get_device_name() in niyet_here("doctor").stdout
