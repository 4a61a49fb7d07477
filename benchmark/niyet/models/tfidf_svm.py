"""Word and character n-grams under a linear SVM."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from niyet import turkish
from niyet.collocations.features import mine
from niyet.collocations.lexicon import Lexicon
from niyet.data.dataset import Example
from niyet.models.interface import Context, Probabilities
from niyet.models.linear import COLLOCATION_WEIGHT, LinearHead
from niyet.models.parameters import TfidfParameters
from niyet.models.storage import read_description, write_description
from niyet.text.normalizer import fit_normalizer, load_normalizer


class TfidfSvm:
    def __init__(self, **params: Any) -> None:
        self.params = TfidfParameters(**params)
        kinds = {
            "word": (self.params.word_ngrams, {"tokenizer": turkish.words, "token_pattern": None}),
            "char_wb": (self.params.char_ngrams, {}),
        }
        self.vectorizers = [
            TfidfVectorizer(
                analyzer=analyzer,
                ngram_range=ngrams,
                preprocessor=turkish.lower,
                sublinear_tf=True,
                dtype=np.float32,
                **options,
            )
            for analyzer, (ngrams, options) in kinds.items()
            if ngrams
        ]

    def fit(self, examples: Sequence[Example], context: Context) -> None:
        texts = [example.text for example in examples]
        self.normalizer = fit_normalizer(self.params.normalize, texts)
        # Collocations keep their diacritics, which lemmas and an outside corpus have too.
        spelled = list(map(self.normalizer, texts)) if self.params.collocations else []
        self.lexicon = mine(self.params.collocations, spelled, context.warn)
        folded = list(map(self.normalizer.folded, texts))
        features = self._joined([v.fit_transform(folded) for v in self.vectorizers], texts)
        svm = LinearSVC(C=self.params.c, dual=True, max_iter=5000, random_state=context.seed)
        self.labels = list(context.labels)
        self.head = LinearHead.fit(svm, features, examples, context, self._as_new)

    def _joined(self, blocks: list[Any], texts: Sequence[str]) -> Any:
        if self.lexicon:
            present = self.lexicon.presence(list(map(self.normalizer, texts)))
            blocks = [*blocks, sparse.csr_matrix(COLLOCATION_WEIGHT * present)]
        return sparse.hstack(blocks, format="csr")

    def _as_new(self, held: Any, trained: Any) -> Any:
        """A new text loses its unknown n-grams before it is normalised, which raises its scores."""
        known = held @ sparse.diags((trained.getnnz(axis=0) > 0).astype(np.float32))
        ends = np.cumsum([0, *(len(vectorizer.idf_) for vectorizer in self.vectorizers)])
        ngrams = [normalize(known[:, start:end]) for start, end in pairwise(ends)]
        return sparse.hstack([*ngrams, known[:, ends[-1] :]])

    def predict_proba(self, texts: Sequence[str]) -> Probabilities:
        folded = list(map(self.normalizer.folded, texts))
        features = self._joined([v.transform(folded) for v in self.vectorizers], texts)
        return self.head.probabilities(features)

    def save(self, folder: Path) -> None:
        ngrams = [
            {"terms": v.get_feature_names_out().tolist(), "idf": v.idf_.tolist()}
            for v in self.vectorizers
        ]
        write_description(
            folder,
            params=self.params.model_dump(),
            labels=self.labels,
            normalizer=self.normalizer.state(),
            ngrams=ngrams,
            collocations=asdict(self.lexicon),
        )
        self.head.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        description = read_description(folder)
        model = cls(**description["params"])
        for vectorizer, saved in zip(model.vectorizers, description["ngrams"], strict=True):
            vectorizer.set_params(vocabulary=saved["terms"])
            vectorizer.idf_ = np.array(saved["idf"], dtype=np.float32)
        model.labels = description["labels"]
        model.normalizer = load_normalizer(description.get("normalizer"))
        model.lexicon = Lexicon.from_saved(description.get("collocations"))
        model.head = LinearHead.load(folder)
        return model
