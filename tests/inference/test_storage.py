from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from niyet.inference.storage import load_arrays, quantize_file


def test_only_big_finite_matrices_are_quantized_and_each_row_keeps_its_own_range():
    draw = np.random.default_rng(0)
    big = (draw.normal(size=(4000, 60)) * np.logspace(-6, 2, 4000)[:, None]).astype(np.float32)
    big[7] = 0
    exact = {"small": big[:9].copy(), "bias": big[:, 0].copy(), "ids": np.ones((500, 300), "int8")}
    path, masked = Path("arrays.safetensors"), Path("masked.safetensors")
    save_file({"big": big, **exact}, path)
    save_file({"big": np.where(big > 1, -np.inf, big)}, masked)
    before = masked.read_bytes()
    quantize_file(path)
    quantize_file(masked)
    loaded = load_arrays(path)
    assert path.stat().st_size < big.nbytes / 2 and masked.read_bytes() == before
    assert loaded["big"].dtype == np.float32
    assert (abs(loaded.pop("big") - big) <= abs(big).max(axis=1, keepdims=True) / 250).all()
    np.testing.assert_equal(loaded, exact)
