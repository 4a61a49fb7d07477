"""Which rows are the same text, so that none is tested on after its copy was trained on.

Under one intent, a near copy is the same text: it is typed another way, has a word or two more or
in place of others, or has other entity values. Under two intents such a difference is the point,
as in `oldu` and `öldü`, so only case, punctuation, spacing and stretched letters are overlooked.

Texts are compared by their cores, the sets of words that are left after deleting up to two. Near
copies share one, so a lookup finds them and no pairs are compared (the symmetric delete method).
"""

import base64
import functools
import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from typing import NamedTuple, Self

from niyet.data.dataset import Example
from niyet.text import turkish
from niyet.text.cleaning import clean, unstretch

_MOST_WORDS = 12
"""A longer text is stood for by its words of lowest hash (a bottom-k sketch)."""
_LARGEST_GROUP = 0.75
"""Of an intent's texts. Holding out more would leave too little to learn the intent from."""
_HASH_BYTES, _MOST_HASHES = 5, 2_000_000
_DOUBLED = re.compile(r"([^\W\d_])\1+")


@dataclass(frozen=True)
class Duplicates:
    """Two keys for each row. Neither depends on the order of the rows."""

    texts: Sequence[str]
    """Equal for rows that are typed another way."""
    groups: Sequence[str]
    """Equal for those and for near copies."""
    split_intents: Collection[str] = ()
    """Those that are mostly near copies of one text, which therefore aren't one group."""

    @classmethod
    def of(cls, examples: Sequence[Example], largest: float = _LARGEST_GROUP) -> Self:
        """A group with more than the `largest` fraction of its intent's texts is split."""
        keys = [text_key(example.text) for example in examples]
        forms = list(map(_form, examples))
        by_intent = defaultdict(set)
        for example, form in zip(examples, forms, strict=True):
            by_intent[example.intent].add(form)
        leaders = {intent: _leaders(own, largest) for intent, own in by_intent.items()}
        labels = [
            (example.intent, leaders[example.intent][0][form.spelling])
            for example, form in zip(examples, forms, strict=True)
        ]
        split = {intent for intent, (_, is_split) in leaders.items() if is_split}
        return cls([form.spelling for form in forms], _joined(keys, labels), split)

    @classmethod
    def exact(cls, examples: Sequence[Example]) -> Self:
        """Only case, punctuation and spacing are overlooked, as in the published folds."""
        keys = [turkish.duplicate_key(example.text) for example in examples]
        return cls(keys, keys)

    def texts_per_intent(self, examples: Sequence[Example]) -> Counter[str]:
        distinct = set(zip((example.intent for example in examples), self.texts, strict=True))
        return Counter(intent for intent, _ in distinct)

    def numbers(self) -> list[int]:
        """Of each row's group, counted from 0 in the order of the rows."""
        numbers: dict[str, int] = {}
        return [numbers.setdefault(key, len(numbers)) for key in self.groups]


def text_key(text: str) -> str:
    """Equal for texts that are the same whatever their intents."""
    return turkish.duplicate_key(unstretch(turkish.lower(clean(text))))


def near_hashes(examples: Iterable[Example]) -> list[str]:
    """What `has_near_copy` needs to know of these rows, in at most 14 MB and without their texts.

    Where there are too many, the cores go first, and added words are then still recognised. Saved
    models hold these, so a change to them needs a new format_version.
    """
    forms = sorted({(example.intent, _form(example)) for example in examples})
    whole = (_stored("whole", name, key) for name, form in forms for key in form.wholes())
    parts = (
        _stored("core" if 2 * deleted < len(form.words) else "original", name, part)
        for deleted in (1, 2)
        for name, form in forms
        for part in form.originals(deleted)
    )
    kept = set(islice(whole, _MOST_HASHES))
    kept.update(islice(parts, _MOST_HASHES - len(kept)))
    return [base64.b64encode(b"".join(sorted(kept))).decode()]


def has_near_copy(examples: Iterable[Example], hashes: Sequence[str]) -> list[bool]:
    """For each example, whether it is the same text as a row of its intent behind `hashes`."""
    packed = b"".join(map(base64.b64decode, hashes))
    known = {packed[at : at + _HASH_BYTES] for at in range(0, len(packed), _HASH_BYTES)}

    def wanted(example: Example) -> Iterator[bytes]:
        form = _form(example)
        for key in (*form.wholes(), *form.originals(1), *form.originals(2)):
            yield _stored("whole", example.intent, key)
        for core in (sum(form.words), *form.cores(1), *form.cores(2)):
            yield _stored("core", example.intent, core)
        yield _stored("original", example.intent, sum(form.words))

    return [not known.isdisjoint(wanted(example)) for example in examples]


class _Form(NamedTuple):
    """A text as it is compared. A set of words is the sum of their hashes."""

    spelling: str
    words: tuple[int, ...]
    template: str
    """With each entity's type in place of its words. Empty if it has none, or nothing else."""

    def wholes(self) -> list[str | int]:
        return [key for key in (self.spelling, self.template, sum(self.words)) if key]

    def originals(self, added: int) -> list[int]:
        """The texts that it could be, with so many words added, which are at most half of it."""
        total, removable = sum(self.words), self.words if 2 * added <= len(self.words) else ()
        return [total - gone for gone in map(sum, combinations(removable, added))]

    def cores(self, deleted: int) -> list[int]:
        """What it could share with a text that has other words in place of the deleted ones."""
        return self.originals(deleted) if 2 * deleted < len(self.words) else []


def _form(example: Example) -> _Form:
    text = example.text
    words = [word for typed in text.split() for word in _plain_words(typed)]
    spelling = _DOUBLED.sub(r"\1", "".join(words)) or text_key(text)
    sketch = tuple(sorted(set(map(_word_hash, words)))[:_MOST_WORDS])
    return _Form(spelling, sketch, _template(example) if example.entities else "")


def _template(example: Example) -> str:
    """A value's suffix goes with it, since it follows the value's vowels."""
    types = {at: span.type for span in example.entities for at in range(span.start, span.end)}
    parts: list[str] = []
    for typed in re.finditer(r"\S+", example.text):
        kind = next((types[at] for at in range(*typed.span()) if at in types), None)
        if kind is None:
            parts += _plain_words(typed[0])
        elif parts[-1:] != [f"[{kind}"]:
            parts.append(f"[{kind}")
    return "" if all(part.startswith("[") for part in parts) else " ".join(parts)


@functools.lru_cache(maxsize=2**16)
def _plain_words(typed: str) -> list[str]:
    """Doubled letters are single, since `saaaat` may be stretched from `sat` or from `saat`."""
    return turkish.words(_DOUBLED.sub(r"\1", turkish.folded(clean(typed))).replace("'", ""))


@functools.lru_cache(maxsize=2**16)
def _word_hash(word: str) -> int:
    return int.from_bytes(_hash(word, 7))


def _stored(kind: str, intent: str, key: str | int) -> bytes:
    """Hashed again, since the difference between two sums would give a word away."""
    return _hash(f"{kind}\0{intent}\0{key}", _HASH_BYTES)


def _hash(text: str, size: int) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=size).digest()


def _leaders(forms: Collection[_Form], largest: float) -> tuple[dict[str, str], bool]:
    """For each spelling of one intent, that of its group's first text; and if a group was split.

    A group that is too large keeps only the copies with added words, and failing that, none.
    """
    ordered = sorted(forms, key=lambda form: (len(form.words), not form.template, form))
    leaders = whole = _cluster(ordered, by_template=True)
    most = max(1, largest * len(leaders))
    for by_added_words in (True, False):
        sizes = Counter(leaders.values())
        crowd = [form for form in ordered if sizes[leaders[form.spelling]] > most]
        alone = {form.spelling: form.spelling for form in crowd}
        leaders = leaders | (_cluster(crowd, by_template=False) if by_added_words else alone)
    return leaders, leaders != whole


def _cluster(ordered: Sequence[_Form], by_template: bool) -> dict[str, str]:
    """Leader clustering: a text joins one earlier group, and never links two, so none chains.

    It joins any text that it adds words to, but shares a core only with a group's first text.
    """
    wholes: dict[str | int, str] = {}
    cores: dict[int, str] = {}
    for form in ordered:
        own = [key for key in form.wholes() if by_template or key != form.template]
        keys = (*own, *form.originals(1), *form.originals(2))
        leader = next((wholes[key] for key in keys if key in wholes), None)
        if leader is None and by_template:
            shared = form.cores(1) + form.cores(2)
            leader = next((cores[core] for core in shared if core in cores), None)
            if leader is None:
                cores.update(dict.fromkeys(shared, form.spelling))
        for key in (form.spelling, *own):
            wholes.setdefault(key, leader or form.spelling)
    return {form.spelling: wholes[form.spelling] for form in ordered}


def _joined(keys: Sequence[str], labels: Sequence[object]) -> list[str]:
    """For each row, the least key among the rows that its key or its label connects it to."""
    parent = {key: key for key in keys}

    def root(key: str) -> str:
        while parent[key] != key:
            parent[key] = parent[parent[key]]
            key = parent[key]
        return key

    first: dict[object, str] = {}
    for key, label in zip(keys, labels, strict=True):
        least, other = sorted([root(key), root(first.setdefault(label, key))])
        parent[other] = least
    return list(map(root, keys))
