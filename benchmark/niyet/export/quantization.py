"""A linear layer's weights in int8, rounded so that little is lost. It needs no sample texts."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import hadamard

LIMIT = 127
BLOCK = 16


@cache
def rotation(width: int, block: int = BLOCK) -> NDArray[np.float32]:
    """An orthogonal matrix to apply to each block of a vector that is `width` wide.

    A few of a transformer's features are many times the others, which would then round to nearly
    nothing. A Hadamard matrix spreads each over its block, and the same rotation of the weights
    leaves the product as it was. The random signs keep a block's mean from making a new outlier.
    """
    size = math.gcd(width, block)
    signs = np.random.default_rng(0).choice([-1, 1], (size, 1))
    signs[0] = 1  # so that a block of one stays as it is
    return np.asarray(signs * hadamard(size) / size**0.5, dtype=np.float32)


def quantized_weight(
    weight: NDArray[np.float32], turn: NDArray[np.float32]
) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """From (outputs, inputs) to rotated steps of shape (inputs, outputs), and a scale an output.

    Without VNNI, x86 adds the products of two neighbouring inputs in 16 bits, and clips what
    doesn't fit. So each such pair's sum is kept in range too, which loses less than 7 bits would.
    """
    rotated = (weight.reshape(-1, len(turn)) @ turn).reshape(weight.shape)
    pairs = rotated[:, :-1:2] + rotated[:, 1::2]
    scales = np.abs(np.hstack([rotated, pairs])).max(axis=1) / LIMIT
    steps = np.rint(rotated / np.where(scales > 0, scales, 1)[:, None])
    return steps.T.astype(np.int8), scales
