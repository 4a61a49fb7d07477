"""An exported folder: what marks it as one, and the predictor that opens it."""

import json
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Protocol

from niyet.errors import InputError
from niyet.inference.encoding import Encoder
from niyet.inference.manifest import Manifest
from niyet.inference.storage import require_known_format
from niyet.interface import Probabilities

FORMAT_VERSION = 2
NAME, ENCODER = "export.json", "encoder"
# Format 1 named no predictor.
_FORMAT_1 = {
    "tfidf-svm": "ngrams",
    "frozen": "pooled",
    "finetune": "pooled",
    "instant": "blend",
    "blend": "blend",
}


class Predictor(Protocol):
    """The `predictor` of a model that can be exported.

    Its class is in a module of this package, beside a `load_predictor(folder, encoder)`. An export
    holds that module's name.
    """

    @property
    def encoder(self) -> Encoder | None: ...

    def predict_proba(self, texts: Sequence[str]) -> Probabilities: ...

    def save(self, folder: Path) -> None:
        """All but the encoder."""


def is_export(manifest: Manifest) -> bool:
    return NAME in manifest.files and not manifest.target


def mark_as_export(folder: Path, predictor: Predictor, precision: str) -> None:
    module = type(predictor).__module__.removeprefix(f"{__package__}.")
    fields = {"format_version": FORMAT_VERSION, "predictor": module, "precision": precision}
    (folder / NAME).write_text(json.dumps(fields), encoding="utf-8")


def load_export(folder: Path, family: str) -> Predictor:
    fields = json.loads((folder / NAME).read_bytes())
    require_known_format(fields, FORMAT_VERSION, folder)
    module = fields["predictor"] if fields["format_version"] > 1 else _FORMAT_1[family]
    if module not in (found.name for found in iter_modules([str(Path(__file__).parent)])):
        raise InputError(f"{folder}: this release of Niyet can't open an export of '{family}'")
    encoder = None
    if (folder / ENCODER).is_dir():
        from niyet.inference.onnx_encoder import OnnxEncoder

        encoder = OnnxEncoder(folder / ENCODER)
    predictor: Predictor = import_module(f".{module}", __package__).load_predictor(folder, encoder)
    return predictor
