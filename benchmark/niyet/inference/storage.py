"""A built-in family's files in a saved model: a description in JSON, and arrays.

An export holds its big matrices in int8, and gzips its big files. Readers ask for a file by its
plain name, and get float32.
"""

import gzip
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save_file

from niyet.errors import InputError

FORMAT_VERSION = 3
DESCRIPTION = "niyet.json"
_SCALES = ".int8_scales"
# Smaller ones save too little to be worth rounding, or unpacking at each start.
_BIG_MATRIX, _BIG_FILE = 2**17, 2**20
_WORTHWHILE = 0.8  # of the file's size


class NewerFormatError(InputError):
    """Not damage: a later release can open it."""


def write_description(folder: Path, **fields: Any) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    content = json.dumps({"format_version": FORMAT_VERSION, **fields}, ensure_ascii=False)
    (folder / DESCRIPTION).write_text(content, encoding="utf-8")


def read_description(folder: Path) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(read_stored(folder / DESCRIPTION))
    require_known_format(fields, FORMAT_VERSION, folder)
    return fields


def require_known_format(fields: dict[str, Any], newest: int, folder: Path) -> None:
    if fields["format_version"] > newest:
        raise NewerFormatError(f"{folder}: saved by a newer release of Niyet; upgrade to open it")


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
        if is_matrix and array.size >= _BIG_MATRIX and np.isfinite(array).all():
            arrays[name], arrays[name + _SCALES] = quantized(array)
    save_file(arrays, path)


def quantized(array: NDArray[Any]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Symmetric, with a scale for each vector along the last axis."""
    values = np.ascontiguousarray(array, dtype=np.float32)
    scales = np.abs(values).max(axis=-1, keepdims=True) / 127
    steps = np.rint(values / np.where(scales > 0, scales, 1)).clip(-127, 127)
    return steps.astype(np.int8), scales


def read_stored(path: Path) -> bytes:
    if path.exists() or not _gzipped(path).exists():
        return path.read_bytes()
    return gzip.decompress(_gzipped(path).read_bytes())


def compress_file(path: Path) -> None:
    if (size := path.stat().st_size) < _BIG_FILE:
        return
    content = gzip.compress(path.read_bytes(), compresslevel=6, mtime=0)
    if len(content) < _WORTHWHILE * size:
        _gzipped(path).write_bytes(content)
        path.unlink()


def _gzipped(path: Path) -> Path:
    return path.with_name(f"{path.name}.gz")
