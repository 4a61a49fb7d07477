"""A lexicon as regular expressions, for programs that take no other feature."""

from collections import defaultdict
from collections.abc import Sequence

from niyet.collocations.lexicon import Lexicon, Pattern
from niyet.collocations.query import UNITS
from niyet.text import turkish


def as_expressions(lexicon: Lexicon, texts: Sequence[str]) -> list[str]:
    """One per collocation. No expression can lemmatise, so a lemma is its forms in `texts`."""
    forms: dict[str, set[str]] = defaultdict(set)
    for text in texts if lexicon.unit == "lemma" else ():
        for word in turkish.WHOLE_WORD.findall(turkish.compose(text)):
            forms[UNITS[lexicon.unit](word)].add(turkish.surface_form(word))

    def any_form(word: str) -> str:
        spellings = map(turkish.in_any_case, sorted({word, *forms[word]}))
        return f"(?:{'|'.join(spellings)}){turkish.WORD_END}"

    def expression(pattern: Pattern) -> str:
        skipped = f"(?:{turkish.WHOLE_WORD.pattern}{turkish.WORD_END}{turkish.WORD_GAP})"
        between = "|".join(f"{skipped}{{{d - 1}}}" if d > 1 else "" for d in pattern.distances)
        first, second = any_form(pattern.w1), any_form(pattern.w2)
        return f"{turkish.WORD_START}{first}{turkish.WORD_GAP}(?:{between}){second}"

    return list(map(expression, lexicon.patterns))
