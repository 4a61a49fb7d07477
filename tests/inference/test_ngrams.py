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
def test_without_unknown_ngrams_the_vectors_are_scikit_learns(words, chars):
    common = {"preprocessor": turkish.lower, "sublinear_tf": True, "dtype": np.float32}
    theirs = [
        TfidfVectorizer(ngram_range=words, tokenizer=turkish.words, token_pattern=None, **common),
        TfidfVectorizer(ngram_range=chars, analyzer="char_wb", **common),
    ]
    fitted = NgramFeatures(words, chars, Unchanged(), Lexicon())
    expected = sparse.hstack([one.fit_transform(TRAINED) for one in theirs])
    np.testing.assert_array_equal(fitted.transform(TRAINED, fit=True).toarray(), expected.toarray())
    state = fitted.state()
    for ngrams in state["ngrams"]:
        del ngrams["unknown_idf"]  # as in format 2
    loaded = NgramFeatures.load(words, chars, state)

    @given(st.lists(st.lists(PARTS).map(" ".join), min_size=1, max_size=3))
    def check(texts):
        expected = sparse.hstack([one.transform(texts) for one in theirs]).toarray()
        np.testing.assert_allclose(loaded.transform(texts).toarray(), expected, atol=1e-6)

    check()


def test_unknown_words_weaken_the_known_one():
    fitted = NgramFeatures((1, 1), None, Unchanged(), Lexicon())
    fitted.transform(["kaç", "selam"], fit=True)
    loaded = NgramFeatures.load((1, 1), None, fitted.state())
    assert loaded.transform(["kaç", "maç kaç bitti acaba"]).toarray()[:, 0].tolist() == [1, 0.5]
