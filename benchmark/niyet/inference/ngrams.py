"""TF-IDF vectors of word and character n-grams, beside a column per collocation."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from niyet.collocations.lexicon import Lexicon
from niyet.inference.heads import COLLOCATION_WEIGHT
from niyet.text import turkish
from niyet.text.normalizer import Normalizer, load_normalizer

Sizes = tuple[int, int] | None


class NgramFeatures:
    def __init__(self, words: Sizes, chars: Sizes, normalizer: Normalizer, lexicon: Lexicon):
        self.normalizer, self.lexicon = normalizer, lexicon
        kinds = {
            "word": (words, {"tokenizer": turkish.words, "token_pattern": None}),
            "char_wb": (chars, {}),
        }
        common = {"preprocessor": turkish.lower, "sublinear_tf": True, "dtype": np.float32}
        self.vectorizers = [
            TfidfVectorizer(analyzer=analyzer, ngram_range=sizes, **common, **options)
            for analyzer, (sizes, options) in kinds.items()
            if sizes
        ]

    def transform(self, texts: Sequence[str], fit: bool = False) -> Any:
        folded = list(map(self.normalizer.folded, texts))
        blocks = [v.fit_transform(folded) if fit else v.transform(folded) for v in self.vectorizers]
        if self.lexicon:
            present = self.lexicon.presence(list(map(self.normalizer, texts)))
            blocks.append(sparse.csr_matrix(COLLOCATION_WEIGHT * present))
        return sparse.hstack(blocks, format="csr")

    def as_new(self, held: Any, trained: Any) -> Any:
        """A new text loses its unknown n-grams before it is normalised, which raises its scores."""
        known = held @ sparse.diags((trained.getnnz(axis=0) > 0).astype(np.float32))
        ends = np.cumsum([0, *(len(vectorizer.idf_) for vectorizer in self.vectorizers)])
        ngrams = [normalize(known[:, start:end]) for start, end in pairwise(ends)]
        return sparse.hstack([*ngrams, known[:, ends[-1] :]])

    def state(self) -> dict[str, Any]:
        return {
            "normalizer": self.normalizer.state(),
            "ngrams": [
                {"terms": v.get_feature_names_out().tolist(), "idf": v.idf_.tolist()}
                for v in self.vectorizers
            ],
            "collocations": asdict(self.lexicon),
        }

    @classmethod
    def load(cls, words: Sizes, chars: Sizes, saved: Mapping[str, Any]) -> Self:
        lexicon = Lexicon.from_saved(saved.get("collocations"))
        features = cls(words, chars, load_normalizer(saved.get("normalizer")), lexicon)
        for vectorizer, ngrams in zip(features.vectorizers, saved["ngrams"], strict=True):
            vectorizer.set_params(vocabulary=ngrams["terms"])
            vectorizer.idf_ = np.array(ngrams["idf"], dtype=np.float32)
        return features
