"""The blend family."""

from collections.abc import Sequence

import torch

from niyet.data.dataset import Example
from niyet.interface import Context
from niyet.models.blending.model import BlendingModel
from niyet.models.families.blend import BlendParameters
from niyet.models.families.blend.encoder import PrototypeEncoder
from niyet.models.nn.checkpoints import checkpoint_folder
from niyet.models.nn.layer_encoder import LayerEncoder


class Blend(BlendingModel):
    parameters = BlendParameters
    frozen = False
    params: BlendParameters

    def prepare(self) -> None:
        self._open(labels=2, types=[])

    def _fit_encoder(self, rows: Sequence[Example], context: Context) -> LayerEncoder:
        types = sorted({span.type for row in rows for span in row.entities if self.params.slots})
        torch.manual_seed(context.seed)
        tuned = self._open(len(context.labels), types)
        tuned.fit(rows, context)
        return LayerEncoder(tuned.model.base_model, tuned.tokenizer)

    def _open(self, labels: int, types: list[str]) -> PrototypeEncoder:
        folder = checkpoint_folder(self.params.checkpoint, self.params.revision)
        return PrototypeEncoder(folder, self.params, labels, types)
