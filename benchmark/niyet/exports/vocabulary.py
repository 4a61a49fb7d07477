"""Cuts a tokenizer's vocabulary. A text in the model's alphabet keeps its very tokens."""

import json
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, decoders

from niyet.errors import InputError
from niyet.text import turkish

if TYPE_CHECKING:
    from niyet.models.nn.tokenization import TextTokenizer

_BYTE = re.compile(r"<0x[0-9A-F]{2}>")
_SPELLED_OUT = "™℃℉№ℹⓂ"  # NFKC turns these into letters, capitals among them
_WORD_MARKS = "▁# "
# With an apostrophe, the dot that İ leaves behind, and the parts of emoji, which count as letters.
_ALWAYS = string.ascii_lowercase + "çğıöşüâîû" + "ʼºªµ\u0307\ufe0e\ufe0f\u20e3"
_LATIN = "LATIN"
_COMMON = 0.01  # rarer ones are taken for strays, such as a pasted name


@dataclass(frozen=True)
class Alphabet:
    letters: frozenset[str]
    """In lower case."""
    scripts: frozenset[str]
    """Those that are kept whole, by the first word of their letters' Unicode names."""
    words: Sequence[str]
    """The training words. A model without a normaliser has kept none."""

    @classmethod
    def of(cls, words: Sequence[str], letter_runs: Mapping[str, int]) -> Self:
        """Turkish and English, and whatever else the training texts have much of."""
        trained = Counter({run: n for run, n in letter_runs.items() if len(run) == 1})
        scripts: Counter[str] = Counter()
        for letter, count in trained.items():
            scripts[_script_of(letter)] += count
        whole = {name for name, count in scripts.items() if count >= _COMMON * trained.total()}
        if not words:  # `letter_runs` has no accents, so any Latin letter may have been trained
            whole |= {_LATIN, "COMBINING"}
            return cls(frozenset([*_ALWAYS, *trained]), frozenset(whole), words)
        in_words = Counter(letter for word in words for letter in set(word))
        common = [letter for letter, count in in_words.items() if count >= _COMMON * len(words)]
        return cls(frozenset([*_ALWAYS, *trained, *common]), frozenset(whole - {_LATIN}), words)

    def has(self, character: str, capitals: bool) -> bool:
        """Any digit, punctuation mark or symbol is in every alphabet."""
        if unicodedata.category(character)[0] not in "LM":
            return True
        lower = turkish.lower(character)
        known = lower in self.letters or _script_of(character) in self.scripts
        return known and (capitals or not character.isupper())


def standalone(tokenizer: "TextTokenizer") -> Tokenizer:
    """A copy that needs no transformers."""
    backend = tokenizer.backend
    if not backend.is_fast:
        raise InputError(f"its tokenizer, {type(backend).__name__}, runs only in transformers")
    copy = Tokenizer.from_str(backend.backend_tokenizer.to_str())
    copy.no_padding()
    copy.enable_truncation(tokenizer.max_length, direction=backend.truncation_side)
    return copy


def kept_ids(
    tokenizer: Tokenizer, source: "TextTokenizer", alphabet: Alphabet | None
) -> NDArray[np.int64]:
    """In order. Without an alphabet, all of them."""
    vocabulary = tokenizer.get_vocab()
    if alphabet is None:
        return np.arange(max(vocabulary.values()) + 1)
    # A model that has words has a normaliser, which gives lower case.
    capitals = not (alphabet.words or source.lowercase)
    spell = _speller(tokenizer)
    spelled = {number: spell(token) for token, number in vocabulary.items()}
    characters = set("".join(spelled.values()))
    own = {character for character in characters if alphabet.has(character, capitals)}
    if tokenizer.normalizer:  # it may take letters apart, as NFD does
        own |= set(tokenizer.normalizer.normalize_str(" ".join([*own, *alphabet.letters])))
    kept = {number for number, text in spelled.items() if own.issuperset(text) or _is_basic(text)}
    symbols = [f"{before}{symbol}" for symbol in _SPELLED_OUT for before in ("", "5")]
    for text in [*alphabet.words, *symbols]:
        for before in (source.prefix, "a ", "'"):
            kept.update(tokenizer.encode(before + text).ids)
    kept.update([source.pad_id], tokenizer.get_added_tokens_decoder())
    model = json.loads(tokenizer.to_str())["model"]
    kept.add(model.get("unk_id") or vocabulary.get(model.get("unk_token"), 0))
    for parts in reversed(model.get("merges", [])):
        if vocabulary.get(_merged(model, parts)) in kept:
            kept.update(map(vocabulary.__getitem__, parts))
    # The post-processor has its tokens' ids written in, so none up to those may move.
    kept.update(range(max(tokenizer.encode("").ids, default=0) + 1))
    return np.array(sorted(kept))


def with_only(tokenizer: Tokenizer, ids: NDArray[np.int64]) -> str:
    """The text of a tokenizer.json in which each token's id is its position in `ids`."""
    renumbered = {old: new for new, old in enumerate(ids.tolist())}
    described = json.loads(tokenizer.to_str())
    model = described["model"]
    for added in described["added_tokens"]:
        added["id"] = renumbered[added["id"]]
    if model["type"] == "Unigram":
        model["vocab"] = [entry for old, entry in enumerate(model["vocab"]) if old in renumbered]
        model["unk_id"] = renumbered.get(model["unk_id"])
    else:
        listed = model["vocab"].items()
        model["vocab"] = {token: renumbered[old] for token, old in listed if old in renumbered}
    if "merges" in model:
        model["merges"] = [
            parts
            for parts in model["merges"]
            if all(token in model["vocab"] for token in (*parts, _merged(model, parts)))
        ]
    return json.dumps(described, ensure_ascii=False, separators=(",", ":"))


def _speller(tokenizer: Tokenizer) -> Callable[[str], str]:
    """A byte-level vocabulary writes each byte as a letter, and a space as Ġ."""
    if "ByteLevel" not in repr(tokenizer.pre_tokenizer):
        return str
    decode = decoders.ByteLevel().decode
    return lambda token: decode([token])


def _is_basic(token: str) -> bool:
    """A byte or one Latin letter, so that a name such as Müñoz is spelled out and not unknown."""
    letter = token.lstrip(_WORD_MARKS)
    return _is_latin(letter) if len(letter) == 1 else bool(_BYTE.fullmatch(token))


def _merged(model: dict[str, Any], parts: list[str]) -> str:
    return parts[0] + parts[1].removeprefix(model.get("continuing_subword_prefix") or "")


def _is_latin(letter: str) -> bool:
    return _script_of(letter) == _LATIN


def _script_of(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]
