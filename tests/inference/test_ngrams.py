import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from niyet.collocations.lexicon import Lexicon
from niyet.inference.ngrams import NgramFeatures
from niyet.text import turkish
from niyet.text.normalizer import Unchanged
from support.utterances import TEXTS

TRAINED = [*TEXTS, "a o ve 5 ? 😀", "IŞIK  İçin\tne ne ne"]
PARTS = st.sampled_from([*" ".join(TRAINED).split(), " ", "\n", "\xa0", "'"]) | st.text(max_size=3)


@pytest.mark.parametrize(("words", "chars"), [((1, 2), (2, 5)), ((2, 3), (4, 6)), ((1, 1), (1, 1))])
def test_the_vectors_are_scikit_learns_to_the_last_bit(words, chars):
    common = {"preprocessor": turkish.lower, "sublinear_tf": True, "dtype": np.float32}
    theirs = [
        TfidfVectorizer(ngram_range=words, tokenizer=turkish.words, token_pattern=None, **common),
        TfidfVectorizer(ngram_range=chars, analyzer="char_wb", **common),
    ]
    fitted = NgramFeatures(words, chars, Unchanged(), Lexicon())
    expected = sparse.hstack([one.fit_transform(TRAINED) for one in theirs])
    np.testing.assert_array_equal(fitted.transform(TRAINED, fit=True).toarray(), expected.toarray())
    loaded = NgramFeatures.load(words, chars, fitted.state())

    @given(st.lists(st.lists(PARTS).map(" ".join), min_size=1, max_size=3))
    def check(texts):
        expected = sparse.hstack([one.transform(texts) for one in theirs]).toarray()
        np.testing.assert_array_equal(loaded.transform(texts).toarray(), expected, strict=True)

    check()
