"""A job's device, precision and random state. torch is imported only when it is needed."""

import functools
import logging
import random
import re
import sys

import numpy as np

from niyet.errors import InputError, require_choice

DEVICES = ("auto", "cpu", "cuda")
logger = logging.getLogger(__name__)


class Machine:
    """Where jobs will run. This one is the process's own."""

    name = "this machine"

    def gpus(self) -> int:
        import torch

        usable = torch.cuda.is_available() and not unsupported_gpu()
        return torch.cuda.device_count() if usable else 0

    def gpu_memory(self) -> tuple[int, ...]:
        """Each card's bytes. Asking how many are free would take some, for a CUDA context."""
        import torch

        return tuple(torch.cuda.get_device_properties(n).total_memory for n in range(self.gpus()))

    def has_bf16(self, device: str) -> bool:
        """Natively: emulated, it is slower than fp32."""
        import torch

        if device == "cuda":
            # A cluster's nodes are asked nothing else about their cards.
            if problem := unsupported_gpu():
                raise InputError(problem)
            return bool(torch.cuda.is_bf16_supported(including_emulation=False))
        native = torch.cpu.get_capabilities().get("avx512_bf16")
        return bool(native and torch.backends.mkldnn.is_available())


class AnyMachine(Machine):
    """Downloads and dry runs are often made on a login node, for a machine that can do more."""

    def gpus(self) -> int:
        return 1


HERE = Machine()


def unsupported_gpu() -> str | None:
    """A visible card that this build of torch has no kernels for, with advice. torch only warns."""
    import torch

    if not (torch.version.cuda and torch.cuda.is_available()):
        return None
    built = [re.fullmatch(r"(sm|compute)_(\d+)[af]?", name) for name in torch.cuda.get_arch_list()]
    targets = [(found[1], divmod(int(found[2]), 10)) for found in built if found]
    cards = [torch.cuda.get_device_capability(n) for n in range(torch.cuda.device_count())]
    # Machine code (sm) runs within its major version; PTX (compute) on every later card too.
    usable = [
        number
        for number, card in enumerate(cards)
        if any(card >= t and (kind == "compute" or card[0] == t[0]) for kind, t in targets)
    ]
    if not targets or len(usable) == len(cards):
        return None
    number = min(set(range(len(cards))) - set(usable))
    if usable:
        advice = "leave it out of CUDA_VISIBLE_DEVICES"
    elif cards[number] < (5, 0):
        advice = "it is too old for any current build"
    elif cards[number] < (7, 5):
        advice = "install torch's CUDA 12.6 build, from https://download.pytorch.org/whl/cu126"
    else:
        advice = "install a build for a newer CUDA, from https://pytorch.org/get-started/locally"
    return (
        f"torch {torch.__version__} has no kernels for GPU {number}, "
        f"{torch.cuda.get_device_name(number)} (compute capability "
        f"{cards[number][0]}.{cards[number][1]}); {advice}"
    )


def resolve_device(requested: str, machine: Machine = HERE) -> str:
    require_choice("device", requested, DEVICES)
    if requested != "cpu" and machine.gpus():
        return "cuda"
    problem = unsupported_gpu() if requested != "cpu" and machine is HERE else None
    if requested == "cuda":
        absent = f"no CUDA device is visible on {machine.name}"
        raise InputError(f"--device cuda: {problem or absent}")
    if problem:
        _warn_once(f"using the CPU: {problem}")
    return "cpu"


@functools.cache
def _warn_once(message: str) -> None:
    logger.warning("%s", message)


def resolve_precision(
    requested: str, device: str, fp16: bool = True, machine: Machine = HERE
) -> str:
    """`auto` is the fastest that the hardware computes natively, and the family can use."""
    if requested == "fp16" and device == "cpu":
        raise InputError("precision fp16 needs a GPU; use auto, bf16 or fp32")
    if requested != "auto":
        return requested
    if machine.has_bf16(device):
        return "bf16"
    return "fp16" if fp16 and device == "cuda" else "fp32"


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)
