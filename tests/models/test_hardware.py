"""What can be checked of the CUDA paths without a card."""

import os

import pytest
import torch

from niyet import InputError
from niyet.api import doctor
from niyet.models import hardware
from niyet.models.families.finetune.model import FinetunedEncoder
from niyet.models.hardware import HERE, resolve_device
from niyet.models.nn.kernels import attend
from support.utterances import EXAMPLES, context

CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]
CUDA_12_6 = ["sm_50", "sm_60", "sm_70", "sm_75", "sm_80", "sm_86", "sm_90"]


@pytest.fixture
def install(monkeypatch):
    def with_cards(build, *cards):
        hardware._warn_once.cache_clear()
        monkeypatch.setattr(torch.version, "cuda", "13.0")
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: build)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(cards))
        monkeypatch.setattr(torch.cuda, "get_device_capability", cards.__getitem__)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda number: "Card")

    return with_cards


@pytest.mark.parametrize(
    ("build", "card"),
    [(CUDA_13, (7, 5)), (CUDA_13, (8, 9)), (CUDA_13, (13, 0)), (CUDA_12_6, (6, 1)), ([], (7, 0))],
)
def test_a_card_that_the_build_runs_on_is_used(install, build, card):
    install(build, card)
    assert resolve_device("auto") == "cuda"


@pytest.mark.parametrize(
    ("build", "cards", "advice"),
    [
        (CUDA_13, [(6, 0)], "CUDA 12.6 build"),
        (CUDA_13, [(7, 0)], "(compute capability 7.0); install torch's CUDA 12.6 build"),
        (CUDA_13, [(3, 7)], "too old"),
        (CUDA_12_6, [(12, 0)], "newer CUDA"),
        (CUDA_13, [(9, 0), (6, 1)], "GPU 1, Card (compute capability 6.1); leave it out"),
    ],
)
def test_any_other_is_named_with_advice(install, build, cards, advice, monkeypatch):
    install(build, *cards)
    warned = []
    monkeypatch.setattr(hardware.logger, "warning", lambda _, message: warned.append(message))
    assert [resolve_device(name) for name in ("cpu", "auto", "auto")] == ["cpu"] * 3
    [warning] = warned
    assert advice in warning
    assert advice in dict(doctor._hardware())["GPU"]
    for ask in (resolve_device, HERE.has_bf16):
        with pytest.raises(InputError) as refusal:
            ask("cuda")
        assert advice in str(refusal.value)


@pytest.fixture
def cudnn_allowed(monkeypatch):
    """Whether it was, at each call of attention."""
    seen, real = [], torch.nn.functional.scaled_dot_product_attention

    def spy(*arguments, **options):
        seen.append(torch.backends.cuda.cudnn_sdp_enabled())
        return real(*arguments, **options)

    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", spy)
    yield seen
    torch.backends.cuda.enable_cudnn_sdp(True)


@pytest.mark.parametrize("hosts_choice", [True, False])
def test_cudnn_attention_is_off_only_while_we_attend(cudnn_allowed, hosts_choice):
    torch.backends.cuda.enable_cudnn_sdp(hosts_choice)
    with torch.autocast("cpu"):
        attend(*torch.ones(3, 4, 8), torch.zeros(1, 1, 4, 4), heads=2, rate=0)
    assert cudnn_allowed == [False]
    assert torch.backends.cuda.cudnn_sdp_enabled() == hosts_choice


def test_it_is_off_for_hugging_faces_own_forward_pass_too(cudnn_allowed, checkpoint):
    settings = {"epochs": 1, "precision": "bf16", "tuned_path": False}
    model = FinetunedEncoder(checkpoint=str(checkpoint()), **settings)
    model.fit(EXAMPLES[::10], context(warn=lambda message: None))
    assert set(cudnn_allowed) == {False}
    assert torch.backends.cuda.cudnn_sdp_enabled()


@pytest.mark.parametrize(
    "launcher",
    [
        {"LOCAL_RANK": "1", "WORLD_SIZE": "2"},
        {"WORLD_SIZE": "4"},
        {"PMI_SIZE": "4"},
        {"OMPI_COMM_WORLD_SIZE": "4"},
        {"ACCELERATE_GRADIENT_ACCUMULATION_STEPS": "8", "ACCELERATE_USE_DEEPSPEED": "true"},
    ],
    ids=" ".join,
)
def test_training_ignores_a_clusters_launcher(checkpoint, monkeypatch, launcher):
    def losses():
        model = FinetunedEncoder(checkpoint=str(checkpoint()), epochs=2, precision="fp32")
        model.fit(EXAMPLES[::10], context(warn=lambda message: None))
        return model.history.losses

    expected = losses()
    monkeypatch.setattr(torch.distributed, "init_process_group", None)
    for name, value in launcher.items():
        monkeypatch.setenv(name, value)
    before = dict(os.environ)
    assert losses() == expected
    assert dict(os.environ) == before
