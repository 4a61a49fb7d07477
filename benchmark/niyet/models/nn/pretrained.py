"""Loads pretrained weights."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers.utils import logging as transformers_logging

from niyet.errors import NiyetError, first_few
from niyet.models.nn.checkpoints import is_saved_model, read_config

OWN_DEPTH = "without_pooling_layer"
"""In a saved model's config: the settings that leave out the layer which only others need."""


@contextmanager
def quietly() -> Iterator[None]:
    """Without transformers' progress bars, and its report that a new head is untrained."""
    verbosity = transformers_logging.get_verbosity()
    bars = transformers_logging.is_progress_bar_enabled()
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    try:
        yield
    finally:
        transformers_logging.set_verbosity(verbosity)
        if bars:
            transformers_logging.enable_progress_bar()


def load_weights(auto_class: Any, folder: Path, **options: Any) -> Any:
    """Safetensors are memory-mapped, so a load per fold is cheap and unread rows take no memory.

    A saved model's are read whole, or copying a file over them would crash its server.
    """
    with quietly():
        model, report = auto_class.from_pretrained(
            folder,
            dtype=torch.float32,
            disable_mmap=is_saved_model(folder) or None,
            trust_remote_code=False,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
            **read_config(folder / "config.json").get(OWN_DEPTH, {}) | options,
        )
    fresh = {*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])}
    body = "" if model.base_model is model else f"{model.base_model_prefix}."
    if lost := sorted(name for name in fresh if name.startswith(body) and "pooler" not in name):
        raise NiyetError(f"{folder} lacks pretrained weights for {first_few(lost, 3)}")
    return model
