"""Writes the smallest copy of a model that agrees with it."""

import logging
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from niyet.data.dataset import Example
from niyet.data.limits import shortened
from niyet.errors import InputError, NiyetError, error_context
from niyet.exports.agreement import Agreement, ExportReport, generated_texts
from niyet.exports.vocabulary import Alphabet
from niyet.files import is_leftover
from niyet.inference.classifier import Classifier
from niyet.inference.exported import ENCODER, Predictor, is_export, mark_as_export
from niyet.inference.exported import NAME as MARK
from niyet.inference.folder import atomic_directory
from niyet.inference.manifest import Manifest, read_manifest
from niyet.inference.onnx_encoder import TOKENIZER
from niyet.inference.storage import DESCRIPTION, compress_file, quantize_file, read_description
from niyet.models.loading import load_model, open_model
from niyet.models.registry import BUILTINS, builtin_family

if TYPE_CHECKING:
    from niyet.models.nn.encoder import TorchEncoder

logger = logging.getLogger(__name__)
PRECISIONS = ("auto", "int8", "fp32")
_FEWEST_TEXTS, _MOST_ROWS = 500, 3000  # of the check: enough to see 1%, and still quick


class _Recipe(NamedTuple):
    precision: str
    cuts_vocabulary: bool

    def __str__(self) -> str:
        return self.precision + ("" if self.cuts_vocabulary else " with the whole vocabulary")


# From the smallest to the most exact.
_RECIPES = (_Recipe("int8", True), _Recipe("fp32", True), _Recipe("fp32", False))


def export_model(source: Path, out: Path, rows: Sequence[Example], precision: str) -> ExportReport:
    """The paths are real ones. `rows` only check the copy, and nothing in it depends on them."""
    refusing = f"can't export {source}"
    manifest = read_manifest(source)
    with error_context(refusing):
        _require_exportable(manifest)
    _require_own(out, source)
    with atomic_directory(out) as draft:
        model, manifest = open_model(source)
        with error_context(refusing):
            predictor = _predictor_of(model)
        original, words = Classifier(model, manifest), _known_words(source)
        alphabet = Alphabet.of(words, manifest.letter_runs)
        rows = _spread(rows, _MOST_ROWS)
        texts = [shortened(row.text) for row in rows]
        material = words or _word_parts(manifest)
        texts += generated_texts(original, material, _FEWEST_TEXTS - len(rows))
        logger.info("checking the export against the original on %s texts", f"{len(texts):,}")
        expected = original.predict(texts)
        recipes = [
            recipe
            for recipe in _RECIPES
            if precision in ("auto", recipe.precision)
            and (recipe.cuts_vocabulary or predictor.encoder)
        ]
        for recipe in recipes:
            with error_context(refusing):
                _write(draft, predictor, manifest, recipe, alphabet)
            predicted = load_model(draft).predict(texts)
            agreement = Agreement.of(expected, predicted, [row.intent for row in rows])
            if not (shortfall := agreement.shortfall()):
                _require_own(out, source)  # a model may have been trained there meanwhile
                return ExportReport(recipe.precision, _size(draft), _size(source), agreement)
            if recipe != recipes[-1]:
                logger.warning("the copy in %s %s; trying a more exact one", recipe, shortfall)
        raise NiyetError(f"the copy in {recipe} {shortfall}, so nothing was exported")


def _is_exportable(family: str) -> bool:
    builtin = builtin_family(family)
    return builtin is not None and builtin.exportable


def _require_exportable(manifest: Manifest) -> None:
    if is_export(manifest):
        raise InputError("it is an export already")
    if manifest.target or not _is_exportable(manifest.family):
        reason = f"the family {manifest.family} predicts only with the library that trained it"
        raise InputError(
            f"{'it runs code of its own' if manifest.target else reason}; "
            f"export takes the families {', '.join(filter(_is_exportable, BUILTINS))}"
        )


def _predictor_of(model: Any) -> Predictor:
    predictor: Predictor = model.predictor
    if predictor.encoder:
        from niyet.models.nn.adapters import require_exportable_architecture

        require_exportable_architecture(cast("TorchEncoder", predictor.encoder).model.config)
    return predictor


def _require_own(out: Path, source: Path) -> None:
    """`atomic_directory` refuses other files, but would replace a trained model."""
    if out.is_relative_to(source) or source.is_relative_to(out):
        raise InputError(f"{out} overlaps the model in {source}; name another folder with --out")
    if not out.is_dir() or all(map(is_leftover, out.iterdir())):
        return
    try:
        is_ours = is_export(read_manifest(out))
    except InputError:
        is_ours = (out / MARK).is_file()
    if not is_ours:
        raise InputError(f"{out} holds something other than an export; pass another --out")


def _write(
    draft: Path, predictor: Predictor, manifest: Manifest, recipe: _Recipe, alphabet: Alphabet
) -> None:
    shutil.rmtree(draft)
    draft.mkdir()
    predictor.save(draft)
    int8 = recipe.precision == "int8"
    for path in draft.rglob("*.safetensors") if int8 else ():
        quantize_file(path)
    if predictor.encoder:
        from niyet.exports.encoder import write_encoder

        kept = alphabet if recipe.cuts_vocabulary else None
        write_encoder(cast("TorchEncoder", predictor.encoder), draft / ENCODER, int8, kept)
    for name in (DESCRIPTION, TOKENIZER, "*.safetensors"):
        for path in sorted(draft.rglob(name)):
            compress_file(path)
    mark_as_export(draft, predictor, recipe.precision)
    manifest.write(draft)


def _known_words(source: Path) -> list[str]:
    """Each in its usual spellings, or else without diacritics."""
    normalizer = read_description(source).get("normalizer") or {}
    return sorted({*normalizer.get("spellings", ()), *normalizer.get("vocabulary", ())})


def _word_parts(manifest: Manifest) -> list[str]:
    """For a model that has kept no words: their runs of letters, and the intents' names."""
    runs = (run.strip() for run in manifest.letter_runs if run.startswith(" "))
    return sorted({*(run for run in runs if len(run) > 2), *manifest.labels})


def _spread(rows: Sequence[Example], most: int) -> Sequence[Example]:
    return rows if len(rows) <= most else [rows[i * len(rows) // most] for i in range(most)]


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
