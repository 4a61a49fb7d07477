"""An exported folder: what marks it as one, and the predictor that opens it."""

import json
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from niyet.errors import InputError
from niyet.inference.manifest import Manifest
from niyet.inference.storage import require_known_format

FORMAT_VERSION = 1
NAME, ENCODER = "export.json", "encoder"
PREDICTORS = {
    "tfidf-svm": "niyet.inference.ngrams:NgramPredictor",
    "frozen": "niyet.inference.pooled:PooledPredictor",
    "finetune": "niyet.inference.pooled:PooledPredictor",
    "instant": "niyet.inference.blend:BlendPredictor",
    "blend": "niyet.inference.blend:BlendPredictor",
}
"""For each family that can be exported. Its `load` takes the folder, and any encoder."""


def is_export(manifest: Manifest) -> bool:
    return NAME in manifest.files and not manifest.target


def mark_as_export(folder: Path, precision: str) -> None:
    fields = {"format_version": FORMAT_VERSION, "precision": precision}
    (folder / NAME).write_text(json.dumps(fields), encoding="utf-8")


def load_export(folder: Path, family: str) -> Any:
    require_known_format(json.loads((folder / NAME).read_bytes()), FORMAT_VERSION, folder)
    if family not in PREDICTORS:
        raise InputError(f"{folder}: this release of Niyet can't open an export of '{family}'")
    predictor = resolve_name(PREDICTORS[family])
    if not (folder / ENCODER).is_dir():
        return predictor.load(folder)
    from niyet.inference.onnx_encoder import OnnxEncoder

    return predictor.load(folder, OnnxEncoder(folder / ENCODER))
