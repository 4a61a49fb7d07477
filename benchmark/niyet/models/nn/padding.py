"""Keeps padding from changing a prediction, also where an architecture ignores its mask."""

from collections.abc import Iterator, Sequence, Sized
from contextlib import ExitStack, contextmanager
from itertools import groupby
from typing import Any

from torch import Tensor

# Any other architecture only ever gets texts of one length together.
MASKS_PADDING = (
    "albert",
    "bert",
    "camembert",
    "deberta",
    "deberta-v2",
    "distilbert",
    "electra",
    "modernbert",
    "mpnet",
    "qwen3",
    "rembert",
    "roberta",
    "xlm-roberta",
)


def masks_padding(model: Any) -> bool:
    return model.config.model_type in MASKS_PADDING


def by_length(sequences: Sequence[Sized], size: int, equal: bool = False) -> Iterator[list[int]]:
    """Positions, in batches of similar length, or of `equal` length, which need no padding."""
    order = sorted(range(len(sequences)), key=lambda position: len(sequences[position]))
    for _, group in groupby(order, key=lambda position: equal and len(sequences[position])):
        members = list(group)
        for start in range(0, len(members), size):
            yield members[start : start + size]


@contextmanager
def masked_convolutions(model: Any, mask: Tensor) -> Iterator[None]:
    """Shows ConvBERT's convolutions zeros in place of padding, as they see past a row's end."""
    with ExitStack() as hooks:
        for layer in model.base_model.encoder.layer:
            own = layer.attention.self
            hooks.enter_context(
                own.key_conv_attn_layer.register_forward_pre_hook(
                    lambda _, inputs: inputs[0] * mask[:, None, :]
                )
            )
            hooks.enter_context(
                own.conv_out_layer.register_forward_hook(
                    lambda _, inputs, output: output * mask[:, :, None]
                )
            )
        yield
