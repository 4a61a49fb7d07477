"""Files of arrays. An export holds its big matrices in int8, and they load as float32."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save_file

from niyet.inference.compression import read_stored

_SCALES = ".int8_scales"
_BIG = 2**17


def load_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """Any file that an export may hold. Unlike safetensors' `load_file`, it maps no memory."""
    arrays = load(read_stored(path))
    for name in [name for name in arrays if name + _SCALES in arrays]:
        arrays[name] = arrays[name] * arrays.pop(name + _SCALES)
    return arrays


def quantize_file(path: Path) -> None:
    arrays = load_arrays(path)
    for name, array in list(arrays.items()):
        is_matrix = array.ndim > 1 and array.dtype.kind == "f"
        if is_matrix and array.size >= _BIG and np.isfinite(array).all():
            arrays[name], arrays[name + _SCALES] = quantized(array)
    save_file(arrays, path)


def quantized(array: NDArray[Any]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Symmetric, with a scale for each vector along the last axis."""
    values = np.ascontiguousarray(array, dtype=np.float32)
    scales = np.abs(values).max(axis=-1, keepdims=True) / 127
    steps = np.rint(values / np.where(scales > 0, scales, 1)).clip(-127, 127)
    return steps.astype(np.int8), scales
