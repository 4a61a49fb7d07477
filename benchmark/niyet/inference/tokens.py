"""What goes into an encoder's tokenizer and what comes out, whichever library runs it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from niyet.text import turkish


def in_case(text: str, lowercase: bool) -> str:
    return turkish.lower(text) if lowercase else turkish.compose(text)


def token_ids(ids: Sequence[int], pad_id: int) -> NDArray[np.int64]:
    """Some tokenizers add no special token, and no encoder takes an empty sequence."""
    return np.array(ids or [pad_id], dtype=np.int64)


def token_spans(offsets: Sequence[tuple[int, int]], prefix: str) -> NDArray[np.int64]:
    """In the text without its prefix; 0 and 0 for the tokens outside it."""
    return (np.array(offsets or [(0, 0)], dtype=np.int64) - len(prefix)).clip(min=0)
