"""Whether a checkpoint reads lower case and accents, and a tokenizer that does as was decided."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer, decoders, models, normalizers
from transformers import AutoTokenizer

from niyet.errors import UnavailableError
from niyet.models.nn.checkpoints import read_config
from niyet.models.nn.parameters import Casing

_HANDS_OFF = {"do_lower_case": False, "strip_accents": False, "keep_accents": True}
# A vocabulary "has" capitals, or Turkish letters, when this share of its tokens do.
_TELLING_FRACTION = 0.02
_ACCENTED = frozenset("çğöşü")
_BYTE = re.compile(r"<0x[0-9A-F]{2}>")
# Their vocabularies have accents, but their pretraining stripped them (dbmdz/berts#35).
STRIPPED_IN_PRETRAINING = (
    "dbmdz/bert-base-turkish-uncased",
    "dbmdz/bert-base-turkish-128k-uncased",
)


def open_tokenizer(folder: Path, **options: bool) -> Any:
    backend = AutoTokenizer.from_pretrained(folder, trust_remote_code=False, **options)
    if len(backend) <= len(backend.all_special_ids):
        raise UnavailableError(f"{folder} holds no tokenizer")
    return backend


def detect(folder: Path, backend: Any) -> tuple[bool, bool]:
    """Whether to lowercase, and whether to strip accents."""
    tokens = list(_spelled_out(backend))
    enough = _TELLING_FRACTION * len(tokens)
    cased = sum(token != token.lower() for token in tokens) > enough
    accented = sum(not _ACCENTED.isdisjoint(token) for token in tokens)
    lowercase = not cased or bool(
        read_config(folder / "sentence_bert_config.json").get("do_lower_case")
    )
    # An uncased English vocabulary needs them stripped; a cased one often is by mistake.
    lacks_accents = accented <= (0 if cased else enough)
    parent = str(read_config(folder / "config.json").get("_name_or_path")).lower()
    return lowercase, _strips(backend) and (lacks_accents or parent in STRIPPED_IN_PRETRAINING)


def adjusted(folder: Path, backend: Any, lowercase: bool, strip_accents: bool) -> Any:
    """Niyet lowercases by Turkish rules first, after which a tokenizer's own does no harm."""

    def is_right() -> bool:
        return _strips(backend) == strip_accents and (lowercase or not _lowers(backend))

    if not is_right():
        stripping = {"strip_accents": strip_accents, "keep_accents": not strip_accents}
        backend = open_tokenizer(folder, **_HANDS_OFF | stripping)
    # A generic tokenizer.json ignores those flags.
    if not is_right() and backend.is_fast:
        _replace_normalizer(backend.backend_tokenizer, lowercase, strip_accents)
    if not is_right():
        raise UnavailableError(
            f"the tokenizer of {folder} can't be made to follow `casing` and `strip_accents`"
        )
    return backend


def as_first_released(folder: Path, backend: Any, casing: Casing) -> tuple[Any, bool]:
    """For models saved without their casing. They were trained on this rule's mistakes too."""
    tokens = backend.get_vocab().keys() - set(backend.all_special_tokens)
    enough = 0.02 * len(tokens)
    cased = sum(token != token.lower() for token in tokens) > enough
    accented = sum(not _ACCENTED.isdisjoint(token) for token in tokens) > enough
    lowercase = casing == "lower" or (casing == "auto" and not cased)
    lowers = backend.tokenize("KART") == backend.tokenize("kart")
    strips = backend.tokenize("çöğüş") == backend.tokenize("cogus")
    if (lowers and not lowercase) or ((lowers or strips) and (cased or accented)):
        backend = open_tokenizer(folder, **_HANDS_OFF)
    return backend, lowercase


def _spelled_out(backend: Any) -> Iterator[str]:
    """The vocabulary as text. A byte-level one writes a space as Ġ, and has every single byte."""
    tokens = backend.get_vocab().keys() - set(backend.all_special_tokens)
    if backend.is_fast and "ByteLevel" in repr(backend.backend_tokenizer.pre_tokenizer):
        decode = decoders.ByteLevel().decode
        return (decode([token]) for token in tokens if len(token) > 1)
    return (token for token in tokens if not _BYTE.fullmatch(token))


def _lowers(backend: Any) -> bool:
    return _reads_alike(backend, "KART", "kart")


def _strips(backend: Any) -> bool:
    return _reads_alike(backend, "çöğüş", "cogus")


def _reads_alike(backend: Any, one: str, other: str) -> bool:
    if not backend.is_fast:
        tokens = backend.tokenize(one)
        return tokens == backend.tokenize(other) and backend.unk_token not in tokens
    steps = backend.backend_tokenizer.normalizer
    return steps is not None and steps.normalize_str(one) == steps.normalize_str(other)


def _replace_normalizer(tokenizer: Any, lowercase: bool, strip_accents: bool) -> None:
    # An empty tokenizer carries the steps to JSON and back, without the vocabulary's megabytes.
    carrier = Tokenizer(models.BPE())
    carrier.normalizer = tokenizer.normalizer or normalizers.Sequence([])
    described = json.loads(carrier.to_str())
    described["normalizer"] = _keeping_accents(described["normalizer"], lowercase)
    kept = Tokenizer.from_str(json.dumps(described)).normalizer
    stripping = [normalizers.NFD(), normalizers.StripAccents(), normalizers.NFC()]
    tokenizer.normalizer = normalizers.Sequence([*stripping, kept]) if strip_accents else kept


def _keeping_accents(step: dict[str, Any], lowercase: bool) -> dict[str, Any]:
    match step["type"]:
        case "Sequence":
            return step | {
                "normalizers": [_keeping_accents(s, lowercase) for s in step["normalizers"]]
            }
        case "BertNormalizer":
            return step | {"strip_accents": False, "lowercase": step["lowercase"] and lowercase}
        case "StripAccents":
            # It follows a decomposition, which must be undone.
            return {"type": "NFC"}
        case "Lowercase" if not lowercase:
            return {"type": "Sequence", "normalizers": []}
    return step
