"""Writes an encoder's folder, which `OnnxEncoder` opens."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from google.protobuf.message import EncodeError

from niyet.errors import InputError
from niyet.export.alphabet import Alphabet
from niyet.export.transformer import encoder_graph
from niyet.export.vocabulary import kept_ids, standalone, with_only
from niyet.inference.description import write_description
from niyet.inference.onnx_encoder import GRAPH, TOKENIZER
from niyet.models.nn.tokenization import TextTokenizer


@dataclass(frozen=True)
class EncoderSource:
    model: Any
    tokenizer: TextTokenizer
    layers: Sequence[int]

    def write(self, folder: Path, int8: bool, alphabet: Alphabet | None) -> None:
        """Without an alphabet, it keeps the whole vocabulary."""
        source, tokenizer = self.tokenizer, standalone(self.tokenizer)
        ids = kept_ids(tokenizer, source, alphabet)
        try:
            graph = encoder_graph(self.model, self.layers, ids, source.max_length, int8)
            content = graph.SerializeToString()
        except EncodeError:
            raise InputError("its encoder would pass ONNX's limit of 2 GB") from None
        write_description(
            folder,
            layers=list(self.layers),
            lowercase=source.lowercase,
            prefix=source.prefix,
            pad_id=int(ids.searchsorted(source.pad_id)),
        )
        (folder / TOKENIZER).write_text(with_only(tokenizer, ids), encoding="utf-8")
        (folder / GRAPH).write_bytes(content)
