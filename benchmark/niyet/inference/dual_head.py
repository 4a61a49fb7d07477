"""An SVM in its dual form, whose size goes with its training rows and not with their n-grams."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file
from scipy import sparse
from scipy.special import softmax

from niyet.inference.storage import load_arrays

# Among 4,000 rows, the other n-grams are then in a dozen rows at most.
_COMMON_PER_ROW = 2
_FILE = "dual_head.safetensors"


class DualHead:
    """Scores as a `LinearHead` with the weights `rows.T @ coefficients` does."""

    def __init__(
        self, rows: Any, coefficients: NDArray[np.float32], bias: NDArray[np.float32]
    ) -> None:
        """`rows` is a CSR matrix, and `coefficients` has a row for each and a column per intent."""
        self.rows, self.bias = rows, bias
        # A common n-gram would bring in most rows' coefficients, so it gets weights of its own.
        by_ngram = rows.T.tocsr()
        order = np.argsort(-by_ngram.getnnz(axis=1), kind="stable")
        common, rare = np.split(order, [_COMMON_PER_ROW * rows.shape[0]])
        self._table = np.vstack([coefficients, by_ngram[common] @ coefficients])
        own = sparse.identity(len(common), np.float32, "csr")
        shares = sparse.bmat([[None, own], [by_ngram[rare], None]], "csr")
        self._shares = shares[np.argsort(order)]

    def probabilities(self, features: Any) -> NDArray[np.float64]:
        scores = features @ self._shares @ self._table + self.bias
        return np.asarray(softmax(scores.astype(np.float64), axis=1))

    def save(self, folder: Path) -> None:
        arrays = {
            "values": self.rows.data,
            "columns": self.rows.indices,
            "ends": self.rows.indptr,
            "shape": np.array(self.rows.shape),
            # Flat, so that no export rounds them: in int8, the many small ones would be lost.
            "coefficients": self._table[: self.rows.shape[0]].ravel(),
            "bias": self.bias,
        }
        save_file(arrays, folder / _FILE)

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = load_arrays(folder / _FILE)
        stored = saved["values"], saved["columns"], saved["ends"]
        rows = sparse.csr_matrix(stored, shape=saved["shape"].tolist())
        return cls(rows, saved["coefficients"].reshape(rows.shape[0], -1), saved["bias"])
