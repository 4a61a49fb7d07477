"""The blend family."""

from collections.abc import Sequence

import numpy as np
import torch

from niyet.data.dataset import Example
from niyet.files import digest
from niyet.models.blending.model import BlendingModel, Mask
from niyet.models.families.blend import BlendParameters
from niyet.models.families.blend.encoder import PrototypeEncoder
from niyet.models.interface import Context
from niyet.models.nn.checkpoints import checkpoint_folder
from niyet.models.nn.layer_encoder import LayerEncoder
from niyet.text import turkish

_MOST_HELD_OUT = 400


class Blend(BlendingModel):
    parameters = BlendParameters
    reports_encoding = False  # it would start again from nothing after the last epoch
    params: BlendParameters

    def prepare(self) -> None:
        self._open(labels=2, types=[])

    def _fit_encoder(
        self, rows: Sequence[Example], folds: list[Mask], context: Context
    ) -> tuple[LayerEncoder, list[Mask]]:
        """An encoder is surer of the rows that it learned, so it is kept from those of one fold."""
        held = np.zeros(len(rows), dtype=bool)
        if folds:
            # In an order that keeps duplicates together.
            places = np.flatnonzero(folds[0]).tolist()
            keys = {i: turkish.duplicate_key(rows[i].text) for i in places}
            shuffled = sorted(keys, key=lambda i: digest([context.seed, keys[i]]))
            held[shuffled[:_MOST_HELD_OUT]] = True
        learned = [row for row, out in zip(rows, held, strict=True) if not out]
        types = sorted({span.type for row in learned for span in row.entities if self.params.slots})
        torch.manual_seed(context.seed)
        tuned = self._open(len(context.labels), types)
        tuned.fit(learned, context)
        return LayerEncoder(tuned.model.base_model, tuned.tokenizer), [held] if folds else []

    def _open(self, labels: int, types: list[str]) -> PrototypeEncoder:
        folder = checkpoint_folder(self.params.checkpoint, self.params.revision)
        return PrototypeEncoder(folder, self.params, labels, types)
