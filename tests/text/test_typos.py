import pytest
from hypothesis import given
from hypothesis import strategies as st

from niyet import load_dataset
from niyet.text.diacritics import word_counts
from niyet.text.typos import TypoCorrector
from support.utterances import TEXTS

KNOWN = word_counts(TEXTS)


@pytest.fixture(scope="module")
def banking_words():
    """A few dozen words are too few to tell odd spelling from new spelling."""
    return word_counts(row.text for row in load_dataset("bnkd-synth").rows)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("kartımı iptql et!", "kartımı iptal et!"),
        ("bakye", "bakiye"),
        ("krewdi", "kredi"),
        ("kaapt", "kapat"),
        ("yarın zeytinyağı 5", "yarın zeytinyağı 5"),
    ],
)
def test_a_slip_is_read_as_the_known_word(banking_words, typed, meant):
    assert TypoCorrector(banking_words)(typed) == meant


def test_the_commoner_word_is_the_likelier_meant(banking_words):
    for meant, other in [("havale", "havala"), ("havala", "havale")]:
        assert TypoCorrector({**banking_words, meant: 900, other: 200})("havalq") == meant


def test_a_new_word_that_is_spelled_like_the_others_stays():
    stems = ["kart", "hesap", "para", "fatura", "banka"]
    counts = {stem + ending: 3 for stem in stems for ending in ("lar", "ları", "lara")}
    del counts["kartlara"]
    assert TypoCorrector(counts)("kartlara kartlarq") == "kartlara kartları"


@given(st.lists(st.sampled_from(sorted(KNOWN)) | st.text("aeiklprtq", min_size=1, max_size=7)))
def test_mending_leaves_known_words_and_invents_none(words):
    mended = TypoCorrector(KNOWN)(" ".join(words)).split()
    for typed, read in zip(words, mended, strict=True):
        assert read == typed or (read in KNOWN and typed not in KNOWN)
