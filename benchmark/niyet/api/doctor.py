"""What this machine has, and what a run would use. It asks nothing of the network."""

import os
import shutil
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import psutil
import torch
from huggingface_hub import constants, try_to_load_from_cache

from niyet.config import read_yaml
from niyet.data.loading import DATA_DIR, supplied_folders
from niyet.errors import UnavailableError
from niyet.files import cache_folder
from niyet.models.families.rasa.environment import rasa_python, rasa_version
from niyet.models.hardware import HERE, resolve_precision, unsupported_gpu
from niyet.models.nn.checkpoints import has_weights
from niyet.models.spec import MODELS_FOLDER
from niyet.runs import costs
from niyet.runs.demands import GIGABYTE, Capacity
from niyet.runs.suite import SuiteFile

Facts = Iterator[tuple[str, str]]


def examine() -> dict[str, str]:
    return dict([*_hardware(), *_choices(), *_software(), *_downloads()])


def _hardware() -> Facts:
    memory = psutil.virtual_memory()
    yield "CPU", costs.hardware("cpu")
    yield "Memory", _free(memory.available, memory.total)
    for number in range(HERE.gpus()):
        card = torch.cuda.get_device_properties(number)
        yield f"GPU {number}", f"{card.name}, {card.total_memory / GIGABYTE:.0f} GB"
    if not HERE.gpus():
        yield "GPU", f"none: {_why_no_gpu()}"
    disk = shutil.disk_usage(Path.cwd())
    yield "Disk here", _free(disk.free, disk.total)


def _why_no_gpu() -> str:
    if problem := unsupported_gpu():
        return problem
    if not torch.version.cuda:
        return f"torch {torch.__version__} is built without CUDA"
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return f"CUDA_VISIBLE_DEVICES is '{chosen}'"
    return f"no card, or no driver for CUDA {torch.version.cuda}"


def _choices() -> Facts:
    device = "cuda" if HERE.gpus() else "cpu"
    capacity, folds = Capacity.here(with_cards=True), SuiteFile().folds
    threads = capacity.threads(folds, len(capacity.cards), workers=None)
    share = f"{threads} of {capacity.cores} cores for each job of {folds} folds"
    yield "A run uses", f"{device} in {resolve_precision('auto', device)}, with {share}"


def _software() -> Facts:
    yield "Versions", ", ".join(f"{name} {version}" for name, version in costs.versions().items())
    try:
        yield "Rasa", f"{rasa_version()} at {rasa_python()}"
    except UnavailableError as error:
        yield "Rasa", str(error)
    try:
        yield "Ray", metadata.version("ray")
    except metadata.PackageNotFoundError:
        yield "Ray", "not installed; only --ray needs it"


def _downloads() -> Facts:
    yield "Caches", f"{cache_folder()} and {constants.HF_HUB_CACHE}"
    yield DATA_DIR, ", ".join(supplied_folders()) or "not set, or empty"
    names: dict[bool, list[str]] = {True: [], False: []}
    for path in sorted(MODELS_FOLDER.glob("*.yaml")):
        if checkpoint := read_yaml(path).get("params", {}).get("checkpoint"):
            names[_is_cached(checkpoint)].append(path.stem)
    yield "Downloaded", ", ".join(names[True]) or "no checkpoint"
    offline = " (HF_HUB_OFFLINE is set)" if constants.HF_HUB_OFFLINE else ""
    yield "To download", (", ".join(names[False]) or "nothing") + offline


def _is_cached(checkpoint: str) -> bool:
    config = try_to_load_from_cache(checkpoint, "config.json")
    return isinstance(config, str) and has_weights(Path(config).parent)


def _free(free: int, total: int) -> str:
    return f"{free / GIGABYTE:.0f} of {total / GIGABYTE:.0f} GB free"
