"""Trains only the embedding rows that the training texts use."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from niyet.models.nn.packing import Sequences


@contextmanager
def compact_embeddings(model: Any, sequences: Sequences) -> Iterator[Sequences]:
    """Swaps in a table of just those rows, and yields the sequences renumbered for it.

    Adam never moves a row whose gradient is always zero, so the outcome is the same as with
    the whole table. On leaving, the trained rows go back among the pretrained ones.
    """
    table = model.get_input_embeddings()
    used, renumbered = np.unique(np.concatenate(sequences), return_inverse=True)
    rows = torch.from_numpy(used)
    never_trained = np.flatnonzero(used == table.padding_idx)
    compact = torch.nn.Embedding.from_pretrained(
        table.weight.detach()[rows],
        freeze=False,
        padding_idx=int(never_trained[0]) if len(never_trained) else None,
    )
    model.set_input_embeddings(compact)
    try:
        yield np.split(renumbered, np.cumsum([len(sequence) for sequence in sequences])[:-1])
    finally:
        with torch.no_grad():
            table.weight[rows] = compact.weight.to(table.weight.device)
        model.set_input_embeddings(table)
