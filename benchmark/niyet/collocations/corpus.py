"""A corpus: read from texts, plain files or CoNLL-U, and held as one array of integers."""

import functools
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from niyet.collocations.query import MAX_WINDOW, TAGS, UNITS
from niyet.errors import InputError
from niyet.text import turkish

Integers = NDArray[np.int64]
SUFFIXES = (".txt", ".conllu")
_NOT_CORPUS = ("readme", "license", "licence", "notice", "requirements")
_TAG_NUMBERS = {tag: number for number, tag in enumerate(TAGS)}
_TOKEN_ID = re.compile(r"(\d{1,9})(?:-(\d{1,9})|(\.\d+))?")
_COLUMNS = 10


class Sentence(NamedTuple):
    words: Sequence[str]
    tags: bytes = b""
    """Each word's place in `TAGS`, where it is known."""


def sentences_of(texts: Iterable[str], unit: str) -> Iterator[Sentence]:
    normal = functools.cache(UNITS[unit])
    for text in texts:
        for part in turkish.SENTENCE_END.split(turkish.compose(text)):
            yield Sentence(list(map(normal, turkish.WHOLE_WORD.findall(part))))


@dataclass(frozen=True)
class Corpus:
    """Six bytes a word. Ids follow the words' order, so they don't depend on the input's."""

    vocabulary: list[str]
    counts: Integers
    ids: NDArray[np.int32]
    tags: NDArray[np.uint8]
    words_after: NDArray[np.uint8]
    """How many words follow each one in its sentence, up to the widest window."""

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> Self:
        seen: dict[str, int] = defaultdict(count().__next__)
        numbers, tags, words_after = array("i"), bytearray(), bytearray()
        countdown = bytes(range(MAX_WINDOW - 1, -1, -1))
        for words, own_tags in sentences:
            if size := len(words):
                numbers.extend(map(seen.__getitem__, words))
                tags += own_tags or bytes(size)
                words_after += countdown[-size:].rjust(size, bytes([MAX_WINDOW]))
        vocabulary = sorted(seen)
        renumbered = np.empty(len(seen), dtype=np.int32)
        renumbered[list(map(seen.__getitem__, vocabulary))] = np.arange(len(seen))
        ids = renumbered[np.asarray(numbers)]
        return cls(vocabulary, np.bincount(ids), ids, np.asarray(tags), np.asarray(words_after))

    def __len__(self) -> int:
        return len(self.ids)

    def keys(self, at: Integers, distance: int) -> Integers:
        """A number for the pair that starts at each position. Keys sort as their words do."""
        return self.ids[at].astype(np.int64) * len(self.vocabulary) + self.ids[at + distance]

    def words(self, key: int) -> tuple[str, str]:
        first, second = divmod(key, len(self.vocabulary))
        return self.vocabulary[first], self.vocabulary[second]


def corpus_files(path: Path) -> list[Path]:
    """The file itself, or those of a folder and its subfolders, if it has any."""
    if not path.is_dir():
        return [path] if path.suffix.lower() in SUFFIXES else []
    return sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in SUFFIXES
        and file.stem.lower() not in _NOT_CORPUS
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and file.is_file()
    )


def read_sentences(
    files: Iterable[Path], unit: str, own_lemmas: bool = True, encoding: str | None = None
) -> Iterator[Sentence]:
    """Without `own_lemmas`, CoNLL-U gets the lemmas that plain text would."""
    normal = functools.cache(UNITS[unit])
    listed = functools.cache(turkish.surface_form)

    def word(form: str, lemma: str) -> str:
        return listed(lemma) if unit == "lemma" and own_lemmas and lemma != "_" else normal(form)

    for path in files:
        if path.suffix.lower() == ".conllu":
            yield from _conllu(path, word, encoding)
        else:
            yield from sentences_of(_plain_lines(path, encoding), unit)


def _lines(path: Path, encoding: str | None) -> Iterator[str]:
    try:
        with path.open(encoding=encoding or "utf-8") as file:
            yield file.readline().removeprefix("\ufeff")
            yield from file
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(
            f"{path}: not {encoding or 'UTF-8'}; save it as UTF-8, or name its --encoding"
        ) from None


def _plain_lines(path: Path, encoding: str | None) -> Iterator[str]:
    for number, line in enumerate(_lines(path, encoding), 1):
        if "\0" in line:
            raise InputError(f"{path}: line {number}: not text; save it as UTF-8")
        if line.startswith("1\t") and line.count("\t") == _COLUMNS - 1 and "\t_" in line:
            raise InputError(f"{path}: line {number}: looks like CoNLL-U; name the file .conllu")
        yield line


def _conllu(
    path: Path, word: Callable[[str, str], str], encoding: str | None
) -> Iterator[Sentence]:
    """A multiword token is one word, with the lemma and the tag of its first part."""
    words: list[str] = []
    tags = bytearray()
    whole, previous, parts = "", 0, range(0)
    for number, line in enumerate(chain(_lines(path, encoding), [""]), 1):
        if line.startswith("#"):
            continue
        fields = line.rstrip("\n").split("\t")
        token = _TOKEN_ID.fullmatch(fields[0])
        if line.strip() and (not token or len(fields) < _COLUMNS or not all(fields[1:3])):
            raise InputError(
                f"{path}: line {number}: not CoNLL-U, which has ten filled columns between tabs"
            )
        if token and token[3]:  # an empty node stands for a word that nobody wrote
            continue
        # Numbering that starts again ends a sentence, even where the blank line is missing.
        if not token or int(token[1]) <= previous:
            yield Sentence(words, bytes(tags))
            words, tags, previous, parts = [], bytearray(), 0, range(0)
        if not token:
            continue
        if token[2]:
            whole, parts = fields[1], range(int(token[1]), int(token[2]) + 1)
            continue
        previous = int(token[1])
        form, lemma, tag = fields[1:4]
        is_word = turkish.WHOLE_WORD.search(form) if tag == "_" else tag != "PUNCT"
        if is_word and previous not in parts[1:]:
            words.append(word(whole if previous in parts else form, lemma))
            tags.append(_TAG_NUMBERS.get(tag, 0))
