"""The settings of a collocation search."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from niyet.config import Section
from niyet.errors import suggest
from niyet.text import turkish

Method = Literal[
    "frequency",
    "pmi",
    "t-test",
    "chi-square",
    "log-likelihood",
    "mean-variance",
    "smadja",
    "tendency",
]
Unit = Literal["surface", "lemma"]

METHODS: tuple[Method, ...] = get_args(Method)
ADJACENT_METHODS = METHODS[:5]
HYPOTHESIS_TESTS = METHODS[2:5]
DEFAULT_METHOD: Method = "log-likelihood"
WINDOWS: dict[Method, int] = {"mean-variance": 5, "smadja": 10}
MAX_WINDOW = 50
"""It bounds the histogram, which has a column for each distance."""
FEATURES_VERSION = 1
"""In the key of a job with collocations: raise it with any change to which ones are found."""
PAPER_ALPHA = 0.005
PAPER_POOL = 200
UNITS: dict[str, Callable[[str], str]] = {"surface": turkish.surface_form, "lemma": turkish.lemma}
# Universal Dependencies' parts of speech, less PUNCT. The first stands for none.
TAGS = (
    *("_", "ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON"),
    *("PROPN", "SCONJ", "SYM", "VERB", "X"),
)


def _tag_pairs(given: Any) -> Any:
    """From "ADJ+NOUN,NOUN+VERB", or from a list of such strings or of pairs."""
    items = given if isinstance(given, list | tuple) else [given]
    written = ",".join(
        "+".join(map(str, item)) if isinstance(item, list | tuple) else str(item) for item in items
    )
    patterns = [p.upper().replace("+", " ").split() for p in written.split(",") if p.strip()]
    for pattern in patterns:
        if len(pattern) != 2:
            raise ValueError(f"should be two tags, as in ADJ+NOUN, not '{'+'.join(pattern)}'")
        for tag in pattern:
            if tag not in TAGS[1:]:
                raise ValueError(f"unknown tag '{tag}'; {suggest(tag, TAGS[1:])}")
    return patterns


class Query(Section):
    method: Method = DEFAULT_METHOD  #: How pairs are scored.
    unit: Unit = "surface"  #: Count word forms, or lemmas.
    top: Annotated[int, Field(ge=0)] = 0
    """0 for all."""
    min_count: PositiveInt | None = None  #: Keep pairs that are seen so often.
    #: The most words apart, for `mean-variance` (5) and `smadja` (10).
    window: Annotated[int, Field(ge=1, le=MAX_WINDOW)] | None = None
    #: Keep pairs significant at this level.
    alpha: Annotated[float, Field(gt=0, le=1)] | None = None
    #: Keep T(w1) > this > T(w1 w2), where T is a count over the distinct words that follow.
    tendency: Annotated[float, Field(ge=0)] | None = None
    #: Keep pairs with tags such as `ADJ+NOUN` in half their occurrences. Needs CoNLL-U.
    pos: Annotated[tuple[tuple[str, str], ...], BeforeValidator(_tag_pairs)] = ()
    min_strength: float = 1.0  #: Smadja's least k.
    min_spread: float = 10.0  #: Smadja's least U.

    @property
    def reach(self) -> int:
        """How far after w1 the method looks for w2."""
        return self.window or WINDOWS[self.method] if self.method in WINDOWS else 1

    @property
    def least_count(self) -> int:
        if self.method == "mean-variance":
            return max(self.min_count or 0, 2)  # one distance has no sample deviation
        return self.min_count or (5 if self.method == "smadja" else 1)


class FeatureQuery(Query):
    """A model's `collocations` parameter."""

    top: Annotated[int, Field(ge=0)] = 500  #: Pairs to keep; 0 for all.
    min_count: PositiveInt = 2  #: Keep pairs that are seen so often.
    corpus: Annotated[str, Field(min_length=1)] | None = None  #: A corpus to mine, not the rows.

    @model_validator(mode="after")
    def _tags_have_a_source(self) -> Self:
        if self.pos and not self.corpus:
            raise ValueError("pos needs a CoNLL-U corpus; training rows have no parts of speech")
        return self
