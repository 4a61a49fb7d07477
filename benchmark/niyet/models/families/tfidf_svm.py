"""Word and character n-grams under a linear SVM."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, PositiveFloat, PositiveInt, model_validator
from sklearn.svm import LinearSVC

from niyet.collocations.lexicon import mine
from niyet.data.dataset import Example
from niyet.inference.heads import LinearHead, fit_linear
from niyet.inference.ngrams import NgramFeatures, NgramPredictor, restored_predictor
from niyet.inference.storage import read_description
from niyet.interface import Context, Probabilities
from niyet.models.families import FamilyParameters, FamilySpec
from niyet.text.normalizer import fit_normalizer

# From margins to logits. Temperature scaling gives 4 to 10 on MASSIVE and bnkd-synth.
_SCALE = 7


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
        # With an intercept or without weights, the largest intent takes the small ones' rows.
        svm = LinearSVC(
            C=self.params.c,
            fit_intercept=False,
            class_weight="balanced",
            dual=True,
            max_iter=5000,
            random_state=context.seed,
        )
        self.labels = list(context.labels)
        head = fit_linear(svm, vectors, context.targets(examples), len(self.labels))
        scaled = LinearHead(head.weights * _SCALE, head.bias * _SCALE)
        self.predictor = NgramPredictor(features, scaled)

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


FAMILY = FamilySpec(
    f"{__name__}:TfidfSvm",
    TfidfParameters,
    version=3,
    seconds_per_row=0.0007,
    usual_epochs=1,
    uses_device=False,
    exportable=True,
)
