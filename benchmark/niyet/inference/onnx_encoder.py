"""An exported encoder, which onnxruntime runs."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from niyet.inference.encoding import Encoded, Encoder, in_case, token_ids, token_spans
from niyet.inference.storage import read_description, read_stored
from niyet.threads import usual_threads

GRAPH, TOKENIZER = "model.onnx", "tokenizer.json"
INPUT, OUTPUT = "input_ids", "states"
_TOKENS_A_BATCH = 256


class OnnxEncoder(Encoder):
    """Several threads may call it at once."""

    def __init__(self, folder: Path) -> None:
        saved = read_description(folder)
        self.layers = saved["layers"]
        self._lowercase, self._prefix = saved["lowercase"], saved["prefix"]
        self._pad_id = saved["pad_id"]
        self._tokenizer = Tokenizer.from_buffer(read_stored(folder / TOKENIZER))
        self._tokenizer.encode_special_tokens = True  # a typed [SEP] is text
        self._session = _session(folder / GRAPH)

    def batches(self, texts: Sequence[str]) -> Iterator[dict[int, Encoded]]:
        """Only texts of one length run together, so that there is no padding to mask."""
        tokens = [self._tokenizer.encode(self._prefix + in_case(t, self._lowercase)) for t in texts]
        sequences = [token_ids(own.ids, self._pad_id) for own in tokens]
        by_length = defaultdict(list)
        for position, ids in enumerate(sequences):
            by_length[len(ids)].append(position)
        for length, positions in by_length.items():
            for batch in _in_powers_of_two(positions, max(1, _TOKENS_A_BATCH // length)):
                [states] = self._session.run(None, {INPUT: np.stack([sequences[i] for i in batch])})
                yield {
                    i: Encoded(token_spans(tokens[i].offsets, self._prefix), own)
                    for i, own in zip(batch, states, strict=True)
                }


def _in_powers_of_two(positions: list[int], most: int) -> Iterator[list[int]]:
    """onnxruntime keeps a memory plan for each shape that it sees."""
    start = 0
    while start < len(positions):
        size = 2 ** (min(most, len(positions) - start).bit_length() - 1)
        yield positions[start : start + size]
        start += size


def _session(graph: Path) -> Any:
    # Its own builds report to Microsoft, on Linux too, unless this is set before they load.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = usual_threads()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4  # an error is raised too
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
