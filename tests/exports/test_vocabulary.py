"""A cut vocabulary gives the tokens of the whole one, and no text crashes it."""

import functools
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

from niyet import Example
from niyet.exports.vocabulary import Alphabet, kept_ids, with_only
from niyet.inference.refusals import GibberishDetector
from niyet.text.normalizer import Normalizer
from support.utterances import TEXTS

RUSSIAN = ["привет как дела", "где моя карта", "сколько денег на счету"]
OTHERS = ["What's 12,50 ₺? 👍🏽 ❤️ %5", "Große Straße señor café", "你好 世界", "مرحبا بالعالم"]
CORPUS = [
    *TEXTS,
    *map(str.upper, TEXTS[:9]),
    *RUSSIAN * 9,
    *OTHERS * 9,
    "abcdefghijklmnopqrstuvwxyz",
]
TYPED = st.lists(
    st.sampled_from([*" ".join([*TEXTS[:30], OTHERS[0]]).lower().split(), "™", " "])
    | st.text("abcçdefgğhıijklmnoöpqrsştuüvwxyzâ0123456789.,'?!😀 ", max_size=6)
).map("".join)
KINDS = ["unigram", "wordpiece", "byte-level", "bpe"]


@functools.cache
def trained(kind):
    options = {"vocab_size": 700, "special_tokens": ["<s>", "<unk>"], "show_progress": False}
    if kind == "unigram":
        tokenizer = Tokenizer(models.Unigram())
        tokenizer.normalizer, tokenizer.pre_tokenizer = (
            normalizers.NFKC(),
            pre_tokenizers.Metaspace(),
        )
        trainer = trainers.UnigramTrainer(unk_token="<unk>", **options)
    elif kind == "byte-level":
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel()
        trainer = trainers.BpeTrainer(
            initial_alphabet=tokenizer.pre_tokenizer.alphabet(), **options
        )
    else:
        model = models.WordPiece if kind == "wordpiece" else models.BPE
        tokenizer = Tokenizer(model(unk_token="<unk>"))
        tokenizer.normalizer = normalizers.NFD()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        train = trainers.WordPieceTrainer if kind == "wordpiece" else trainers.BpeTrainer
        trainer = train(continuing_subword_prefix="##", **options)
    tokenizer.train_from_iterator(CORPUS, trainer)
    tokenizer.add_special_tokens(["<mask>"])
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    return tokenizer


def cut(kind, texts=TEXTS, normalizes=True, prefix=""):
    """A function that says whether a text keeps its tokens, and the fraction that is left."""
    whole = trained(kind)
    words = sorted(set().union(*Normalizer.fit([Example(t, "") for t in texts]).state().values()))
    alphabet = Alphabet.of(words if normalizes else [], GibberishDetector.of(texts).letter_runs)
    ids = kept_ids(whole, SimpleNamespace(lowercase=False, prefix=prefix, pad_id=1), alphabet)
    small = Tokenizer.from_str(with_only(whole, ids))
    assert ids[small.token_to_id("<mask>")] == whole.token_to_id("<mask>")

    def keeps(text):
        return ids[small.encode(text).ids].tolist() == whole.encode(text).ids

    return keeps, len(ids) / whole.get_vocab_size()


@pytest.mark.parametrize("kind", KINDS)
def test_turkish_and_english_keep_their_tokens_and_other_scripts_pass(kind):
    keeps, left = cut(kind)
    assert left < 0.97 and not keeps(RUSSIAN[0])

    @given(TYPED, st.text())
    def check(typed, anything):
        assert keeps(typed)
        keeps(anything)  # an id out of range would raise

    check()


@pytest.mark.parametrize("kind", KINDS)
def test_what_the_model_was_trained_on_is_kept(kind):
    keeps, _ = cut(kind, [*TEXTS, RUSSIAN[0]])
    assert all(map(keeps, RUSSIAN)), "the whole script, with letters that no training row has"
    rare = [*TEXTS, *(f"{a}{b}x" for a in "abcdefghijklm" for b in "abcdefghijklm"), "señor"]
    keeps, _ = cut(kind, rare, prefix="What's ")
    assert keeps("kart señor") and keeps("What's kart")
    keeps, _ = cut(kind, normalizes=False)
    assert keeps(TEXTS[0].upper()) and keeps(OTHERS[1])
