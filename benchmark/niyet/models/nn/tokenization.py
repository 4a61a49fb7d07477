"""A checkpoint's tokenizer, made safe for Turkish: whether it reads capitals and accents."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, decoders, models, normalizers
from transformers import AutoConfig, AutoTokenizer

from niyet.errors import UnavailableError
from niyet.inference.encoding import in_case, token_ids, token_spans
from niyet.models.nn.checkpoints import is_saved_model, last_change, read_config
from niyet.models.nn.parameters import Casing, EncoderParameters

_CASING = "casing.json"
_HANDS_OFF = {"do_lower_case": False, "strip_accents": False, "keep_accents": True}
# A vocabulary "has" capitals, or Turkish letters, when this share of its tokens do.
_TELLING_FRACTION = 0.02
_ACCENTED = frozenset("çğöşü")
_BYTE = re.compile(r"<0x[0-9A-F]{2}>")
# Their vocabularies have accents, but their pretraining stripped them (dbmdz/berts#35).
_STRIPPED_IN_PRETRAINING = (
    "dbmdz/bert-base-turkish-uncased",
    "dbmdz/bert-base-turkish-128k-uncased",
)


@dataclass(frozen=True)
class TextTokenizer:
    backend: Any
    lowercase: bool
    strip_accents: bool | None
    """None for a model that was saved without its casing."""
    prefix: str
    max_length: int

    def __call__(self, texts: Sequence[str]) -> list[NDArray[np.int64]]:
        sequences = self._encode(texts)["input_ids"] if texts else []
        return [token_ids(ids, self.pad_id) for ids in sequences]

    def normalize(self, text: str) -> str:
        return in_case(text, self.lowercase)

    def with_spans(
        self, texts: Sequence[str]
    ) -> tuple[list[NDArray[np.int64]], list[NDArray[np.int64]]]:
        """With each token's start and end in the normalised text; 0 and 0 for those outside it."""
        if not texts:
            return [], []
        encoded = self._encode(texts, return_offsets_mapping=True)
        sequences = [token_ids(ids, self.pad_id) for ids in encoded["input_ids"]]
        # A tokenizer that is written in Python gives none, so all its tokens count as outside.
        offsets = encoded.get("offset_mapping") or [[(0, 0)] * len(ids) for ids in sequences]
        return sequences, [token_spans(own, self.prefix) for own in offsets]

    def prefix_length(self) -> int:
        """How many tokens come before the text's own, if there is a prefix."""
        if not self.prefix:
            return 0
        ids = self.backend(self.prefix)["input_ids"]
        return len(ids) - bool(ids and ids[-1] in self.backend.all_special_ids)

    def save(self, folder: Path) -> None:
        self.backend.save_pretrained(folder)
        if self.strip_accents is not None:
            casing = {"lowercase": self.lowercase, "strip_accents": self.strip_accents}
            (folder / _CASING).write_text(json.dumps(casing), encoding="utf-8")

    def _encode(self, texts: Sequence[str], **options: bool) -> Any:
        prepared = [self.prefix + self.normalize(text) for text in texts]
        return self.backend(
            prepared,
            truncation=True,
            max_length=self.max_length,
            split_special_tokens=True,
            **options,
        )

    @property
    def pad_id(self) -> int:
        candidates = (self.backend.pad_token_id, self.backend.eos_token_id, 0)
        return int(next(token for token in candidates if token is not None))


def load_tokenizer(folder: Path, params: EncoderParameters) -> TextTokenizer:
    strip = params.strip_accents
    if strip is None and params.checkpoint.lower() in _STRIPPED_IN_PRETRAINING:
        strip = True
    changed = last_change(folder)
    backend, lowercase, strip, limit = _load(folder.resolve(), changed, params.casing, strip)
    prefix = params.prefix
    if lowercase and strip is not None:
        # Not by Turkish rules, since prompts are mostly English.
        prefix = prefix.replace("İ", "i").lower()
    return TextTokenizer(backend, lowercase, strip, prefix, min(params.max_length, limit))


@lru_cache(maxsize=1)
def _load(
    folder: Path, changed: object, casing: Casing, strip: bool | None
) -> tuple[Any, bool, bool | None, int]:
    """Cached, because a big vocabulary takes seconds; `changed` only dates the cache's entry."""
    backend, stored = _open_tokenizer(folder), read_config(folder / _CASING)
    if is_saved_model(folder) and not stored and strip is None:
        backend, lowercase = _as_first_released(folder, backend, casing)
    else:
        own = (stored["lowercase"], stored["strip_accents"]) if stored else _detect(folder, backend)
        lowercase = own[0] if casing == "auto" else casing == "lower"
        strip = own[1] if strip is None else strip
        backend = _adjusted(folder, backend, lowercase, strip)
    config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    # RoBERTa and its kin keep two positions for themselves.
    positions = getattr(config, "max_position_embeddings", -1) - 2
    limit = min(positions, backend.model_max_length) if positions > 0 else backend.model_max_length
    return backend, lowercase, strip, limit


def _open_tokenizer(folder: Path, **options: bool) -> Any:
    backend = AutoTokenizer.from_pretrained(folder, trust_remote_code=False, **options)
    if len(backend) <= len(backend.all_special_ids):
        raise UnavailableError(f"{folder} holds no tokenizer")
    return backend


def _detect(folder: Path, backend: Any) -> tuple[bool, bool]:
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
    return lowercase, _strips(backend) and (lacks_accents or parent in _STRIPPED_IN_PRETRAINING)


def _adjusted(folder: Path, backend: Any, lowercase: bool, strip_accents: bool) -> Any:
    """Niyet lowercases by Turkish rules first, after which a tokenizer's own does no harm."""

    def is_right() -> bool:
        return _strips(backend) == strip_accents and (lowercase or not _lowers(backend))

    if not is_right():
        stripping = {"strip_accents": strip_accents, "keep_accents": not strip_accents}
        backend = _open_tokenizer(folder, **_HANDS_OFF | stripping)
    # A generic tokenizer.json ignores those flags.
    if not is_right() and backend.is_fast:
        _replace_normalizer(backend.backend_tokenizer, lowercase, strip_accents)
    if not is_right():
        raise UnavailableError(
            f"the tokenizer of {folder} can't be made to follow `casing` and `strip_accents`"
        )
    return backend


def _as_first_released(folder: Path, backend: Any, casing: Casing) -> tuple[Any, bool]:
    """For models saved without their casing. They were trained on this rule's mistakes too."""
    tokens = backend.get_vocab().keys() - set(backend.all_special_tokens)
    enough = 0.02 * len(tokens)
    cased = sum(token != token.lower() for token in tokens) > enough
    accented = sum(not _ACCENTED.isdisjoint(token) for token in tokens) > enough
    lowercase = casing == "lower" or (casing == "auto" and not cased)
    lowers = backend.tokenize("KART") == backend.tokenize("kart")
    strips = backend.tokenize("çöğüş") == backend.tokenize("cogus")
    if (lowers and not lowercase) or ((lowers or strips) and (cased or accented)):
        backend = _open_tokenizer(folder, **_HANDS_OFF)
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
