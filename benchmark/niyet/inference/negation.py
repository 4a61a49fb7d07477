"""Notices a request not to do something, which a model tends to read as the request to do it.

Complaints, such as `kartım gelmedi`, and `kartı istemiyorum` are left alone, since they mostly
belong to the intent that their other words suggest.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Self

from niyet.data.dataset import Example
from niyet.text import turkish
from niyet.text.cleaning import clean, unstretch

# Verb endings, ASCII-folded, by which the writer declines something.
_DECLINES = "|".join(
    [
        "m[ae]yin(?:iz)?",  # kapatmayın
        "m[ae]sin(?:l[ae]r)?",  # kapanmasın
        "m[ae]y[ae][ly]im",  # kapatmayalım
        "m(?:[ae]y[aei]|[iu]y?[iu]?)c[ae](?:gi)?[mz]",  # kapatmayacağım, kapatmıycam
        # kapatmak istemiyorum, kapatmayı düşünmüyorum
        "m[ae](?:k|yi|sini|nizi) (?:istemem|(?:istemi|dusunmu)yo(?:ru)?[mz])",
    ]
)
_DENIES = r"m[iu]yo\w*|m[ae](?:di|mis|z)\w*"  # kapanmıyor, kapanmadı
_STEM = r"\b(?:(\w+) (?:et|ettir|edil|ol|yap|yapil|yaptir)|(\w{2,}?))"
# The verb that says what is wanted comes last. An earlier one usually gives a reason.
_LAST_VERB = re.compile(rf"{_STEM}(?:{_DECLINES})(?: (?:lutfen|ltf|sakin|artik|asla|ya))*$")
# A bare -mA is a noun (kapatma) or a command (konuşma). At a row's end it may be the command.
_ANY_VERB = re.compile(rf"{_STEM}(?:{_DECLINES}|{_DENIES}|m[ae]$)\b")
# Chosen on the design half of the contrast pairs, and on scld-synth, invd-synth and MASSIVE's
# train part.
_STEM_LETTERS = 4
_LEAST_ROWS = 2


class NegationDetector:
    """Refuses a text that declines a verb which its intent's training rows only ever affirm."""

    def __init__(self, affirmed: Mapping[str, str]) -> None:
        self.affirmed = dict(affirmed)
        """For each intent, the beginnings that its rows' words share and none negates, with spaces
        between them. Saved models hold these, so a change to them needs a new format_version."""

    @classmethod
    def of(cls, rows: Iterable[Example]) -> Self:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        negated: dict[str, set[str]] = defaultdict(set)
        for intent, text in {(row.intent, _plain(row.text)) for row in rows}:
            ends = range(2, _STEM_LETTERS + 1)
            counts[intent].update({word[:end] for word in text.split() for end in ends})
            negated[intent].update(map(_stem, _ANY_VERB.finditer(text)))
        frequent = {i: {s for s, n in own.items() if n >= _LEAST_ROWS} for i, own in counts.items()}
        return cls({i: " ".join(sorted(frequent[i] - negated[i])) for i in sorted(frequent)})

    def refuses(self, text: str, intent: str) -> bool:
        verb = _LAST_VERB.search(_plain(text))
        return verb is not None and _stem(verb) in self.affirmed.get(intent, "").split()


def _stem(verb: re.Match[str]) -> str:
    """Of `iptal etmeyin`, whose verb is an auxiliary, it is that of `iptal`."""
    return (verb[1] or verb[2])[:_STEM_LETTERS]


def _plain(text: str) -> str:
    return " ".join(re.findall("[a-z]+", unstretch(turkish.folded(clean(text)))))
