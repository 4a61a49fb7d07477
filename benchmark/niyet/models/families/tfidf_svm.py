"""Word and character n-grams under a linear SVM."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, PositiveFloat, PositiveInt, model_validator
from scipy import sparse
from sklearn.svm import LinearSVC

from niyet.collocations.lexicon import mine
from niyet.data.dataset import Example
from niyet.inference.dual_head import DualHead
from niyet.inference.heads import NEVER, LinearHead, fit_linear
from niyet.inference.ngrams import NgramFeatures, NgramPredictor, restored_predictor
from niyet.inference.storage import read_description
from niyet.interface import Context, Probabilities
from niyet.models.families import FamilyParameters, FamilySpec
from niyet.text.normalizer import fit_normalizer

# From margins to logits. Temperature scaling gives 4 to 10 on MASSIVE and bnkd-synth.
_SCALE = 7
_MOST_WEIGHTS = 2**23  # 32 MB, which are cheap to keep whole
_FAINT = 2.0**-20  # its square is lost beside a row's length of 1


def _ascending(span: tuple[int, int]) -> tuple[int, int]:
    if span[0] > span[1]:
        raise ValueError(f"should be [shortest, longest], not {list(span)}")
    return span


NgramRange = Annotated[tuple[PositiveInt, PositiveInt], AfterValidator(_ascending)]


class TfidfParameters(FamilyParameters):
    normalize: bool = True  #: Apply the normaliser.
    word_ngrams: NgramRange | None = (1, 2)  #: Shortest and longest, or null for none.
    char_ngrams: NgramRange | None = (2, 5)  #: Shortest and longest, within words.
    c: PositiveFloat = 1.0  #: Higher fits the training rows more closely.

    @model_validator(mode="after")
    def _has_features(self) -> "TfidfParameters":
        if not (self.word_ngrams or self.char_ngrams):
            raise ValueError("needs word_ngrams, char_ngrams or both")
        return self


class TfidfSvm:
    def __init__(self, **params: Any) -> None:
        self.params = TfidfParameters(**params)

    def fit(self, examples: Sequence[Example], context: Context) -> None:
        texts = [example.text for example in examples]
        normalizer = fit_normalizer(self.params.normalize, examples)
        # Collocations keep their diacritics, which lemmas and an outside corpus have too.
        spelled = list(map(normalizer, texts)) if self.params.collocations else []
        lexicon = mine(self.params.collocations, spelled, context.warn)
        sizes = self.params.word_ngrams, self.params.char_ngrams
        features = NgramFeatures(*sizes, normalizer, lexicon)
        vectors = features.transform(texts, fit=True)
        self.labels = list(context.labels)
        head = _fit_head(vectors, context.targets(examples), self.params.c, context)
        self.predictor = NgramPredictor(features, head)

    def predict_proba(self, texts: Sequence[str]) -> Probabilities:
        return self.predictor.predict_proba(texts)

    def save(self, folder: Path) -> None:
        self.predictor.save(folder, params=self.params.model_dump(), labels=self.labels)

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = read_description(folder)
        model = cls(**saved["params"])
        model.labels, model.predictor = saved["labels"], restored_predictor(folder, saved)
        return model


def _fit_head(
    vectors: Any, targets: NDArray[np.int64], c: float, context: Context
) -> LinearHead | DualHead:
    """Each intent against the rest, a group of them at a time so that their weights stay few.

    scikit-learn doesn't give the dual coefficients. So each row gets a faint feature of its own,
    whose weight is that row's coefficient times the feature.
    """
    (rows, ngrams), width = vectors.shape, len(context.labels)
    marked = sparse.hstack([vectors, _FAINT * sparse.identity(rows)], "csr", np.float64)
    seen, counts = np.unique(targets, return_counts=True)
    # With an intercept or without weights, the largest intent takes the small ones' rows.
    balanced = dict(zip(seen, rows / len(seen) / counts, strict=True))
    coefficients = np.zeros((rows, width), np.float32)
    # liblinear solves two classes as one problem, so a group needs two intents besides the rest.
    groups = min(-(-len(seen) * ngrams // _MOST_WEIGHTS), len(seen) // 2)
    for group in np.array_split(seen, max(groups, 1)):
        own = np.where(np.isin(targets, group), np.searchsorted(group, targets), len(group))
        svm = LinearSVC(
            C=c,
            fit_intercept=False,
            class_weight=dict(enumerate(map(balanced.get, group))),
            dual=True,
            max_iter=5000,
            random_state=context.seed,
        )
        weights = fit_linear(svm, marked, own, len(group) + 1).weights
        coefficients[:, group] = weights[ngrams:, :-1] * (_SCALE / _FAINT)
    bias = np.where(np.isin(np.arange(width), seen), 0, NEVER).astype(np.float32)
    vectors = vectors.astype(np.float32)
    if ngrams * width > max(_MOST_WEIGHTS, coefficients.size + 2 * vectors.nnz):
        return DualHead(vectors, coefficients, bias)
    return LinearHead(vectors.T @ coefficients, bias)


FAMILY = FamilySpec(
    f"{__name__}:TfidfSvm",
    TfidfParameters,
    version=3,
    seconds_per_row=0.0007,
    usual_epochs=1,
    uses_device=False,
    exportable=True,
)
