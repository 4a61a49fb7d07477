import json
import unicodedata

import pytest
import transformers
from tokenizers import Tokenizer, normalizers, pre_tokenizers, trainers
from tokenizers.models import BPE

from niyet import UnavailableError
from niyet.inference.storage import write_description
from niyet.models.families.finetune.model import FinetunedEncoder
from niyet.models.nn.parameters import EncoderParameters
from niyet.models.nn.tokenization import load_tokenizer
from niyet.text import turkish
from support.checkpoints import build, vocabulary
from support.utterances import EXAMPLES, LABELS, TEXTS, context

SHOUTED, QUIET = "ÇOCUK ŞANLIURFA'DAN", "çocuk şanlıurfa'dan"


def tokenizer(folder, **params):
    return load_tokenizer(folder, EncoderParameters(**{"checkpoint": ""} | params))


def pieces(folder, text, **params):
    loaded = tokenizer(folder, **params)
    return loaded.backend.convert_ids_to_tokens(loaded([text])[0])[1:-1]


@pytest.fixture(params=["bert", "albert"])
def uncased(request, tmp_path):
    """A Turkish vocabulary behind a tokenizer that lowercases and strips accents by default."""
    vocab = vocabulary(cased=False)
    folder = build(tmp_path / "uncased", request.param, vocab=vocab, vocab_size=400)
    if request.param == "bert":
        transformers.BertTokenizer(vocab=vocab).save_pretrained(folder)
    else:
        special = ["<pad>", "<unk>", "[CLS]", "[SEP]", "[MASK]"]
        words = [token for token in vocab if not token.startswith(("[", "#"))]
        scored = [(p, -1.0) for p in [*special, "▁", *words, *(f"▁{word}" for word in words)]]
        transformers.AlbertTokenizer(vocab=scored).save_pretrained(folder)
    return folder


@pytest.mark.parametrize("casing", ["auto", "lower"])
def test_an_uncased_model_gets_turkish_lower_case_also_after_reload(uncased, casing, tmp_path):
    stock = transformers.AutoTokenizer.from_pretrained(uncased)
    assert stock(SHOUTED)["input_ids"] != stock(QUIET)["input_ids"]
    found = [piece.lstrip("▁") for piece in pieces(uncased, SHOUTED, casing=casing)]
    assert found == ["çocuk", "şanlıurfa", "'", "dan"]
    model = FinetunedEncoder(checkpoint=str(uncased), casing=casing, epochs=1)
    model.fit(EXAMPLES, context())
    model.save(tmp_path / "saved")
    reloaded = FinetunedEncoder.load(tmp_path / "saved").tokenizer
    texts = [SHOUTED, QUIET, unicodedata.normalize("NFD", SHOUTED)]
    assert list(map(list, reloaded(texts))) == [list(model.tokenizer([QUIET])[0])] * 3
    config = transformers.AutoConfig.from_pretrained(tmp_path / "saved")
    assert list(config.id2label.values()) == LABELS


@pytest.mark.parametrize("casing", ["auto", "keep"])
def test_a_cased_checkpoint_without_a_tokenizer_config_stays_cased(tmp_path, casing):
    folder = build(tmp_path / "cased")
    for file in folder.glob("tokenizer*"):
        file.unlink()
    (folder / "vocab.txt").write_text("\n".join(vocabulary()), encoding="utf-8")
    assert "Ç" not in transformers.AutoTokenizer.from_pretrained(folder).tokenize("Ç")
    assert pieces(folder, "Ç çocuk", casing=casing) == ["Ç", "çocuk"]


def test_accents_survive_a_tokenizer_that_strips_them_without_lowercasing(uncased):
    options = {"do_lower_case": False, "strip_accents": True}
    transformers.AutoTokenizer.from_pretrained(uncased, **options).save_pretrained(uncased)
    assert pieces(uncased, "ÇOCUK")[0].lstrip("▁") == "çocuk"


def test_an_english_vocabulary_keeps_its_accent_stripping(tmp_path):
    vocab = {
        t: n for n, t in enumerate(["[UNK]", "[PAD]", "[SEP]", "[CLS]", "[MASK]", "cocuk", "kart"])
    }
    transformers.BertTokenizer(vocab=vocab).save_pretrained(build(tmp_path))
    assert pieces(tmp_path, "ÇOCUK") == ["cocuk"]


def test_prefix_truncation_and_typed_special_tokens(checkpoint):
    assert pieces(checkpoint(), "kart", prefix="bakiye ") == ["bakiye", "kart"]
    assert "[SEP]" not in pieces(checkpoint(), "kart [SEP] kart")
    assert len(tokenizer(checkpoint(), max_length=9999)(["kart " * 500])[0]) == 138


def test_a_checkpoint_without_a_tokenizer_is_not_given_an_empty_one(tmp_path):
    for file in build(tmp_path).glob("tokenizer*"):
        file.unlink()
    with pytest.raises(UnavailableError, match="no tokenizer"):
        tokenizer(tmp_path)


def read(folder, text, **params):
    """The text as the encoder gets it."""
    loaded = tokenizer(folder, **params)
    tokens = loaded.backend.convert_ids_to_tokens(loaded([text])[0], skip_special_tokens=True)
    return loaded.backend.convert_tokens_to_string(tokens).replace(" ##", "").strip()


def berturk_uncased(folder):
    """A vocab.txt with accents, and a config that only asks for lower case."""
    for file in build(folder).glob("tokenizer*"):
        file.unlink()
    (folder / "vocab.txt").write_text("\n".join(vocabulary(cased=False)), encoding="utf-8")
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": true, "max_len": 512}')
    return folder


def byte_level(folder, cased=False):
    texts = [*map(turkish.lower, TEXTS), *(map(turkish.upper, TEXTS) if cased else ())]
    trained = Tokenizer(BPE())
    trained.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = trainers.BpeTrainer(
        special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    trained.train_from_iterator(texts, trainer)
    for file in build(folder, "roberta", vocab_size=1000).glob("tokenizer*"):
        file.unlink()
    trained.model.save(str(folder))
    return folder


def generic(folder, normalizer=None, cased=False):
    """A tokenizer.json that no class rebuilds from its flags."""
    own = transformers.BertTokenizer(vocab=vocabulary(cased=cased)).backend_tokenizer
    own.normalizer = normalizer or normalizers.BertNormalizer()
    special = {"unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=own, **special)
    wrapped.save_pretrained(build(folder))
    return folder


def saved(folder, target, **params):
    tokenizer(folder, **params).save(target)
    (target / "config.json").write_bytes((folder / "config.json").read_bytes())
    write_description(target)
    return target


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({"checkpoint": "dbmdz/bert-base-turkish-uncased"}, "cocuk ısık"),
        ({"checkpoint": "dbmdz/bert-base-turkish-128k-uncased"}, "cocuk ısık"),
        ({"checkpoint": "dbmdz/bert-base-turkish-uncased", "strip_accents": False}, "çocuk ışık"),
        ({"checkpoint": "dbmdz/convbert-base-turkish-mc4-uncased"}, "çocuk ışık"),
        ({"checkpoint": "loodos/bert-base-turkish-uncased"}, "çocuk ışık"),
        ({"strip_accents": True}, "cocuk ısık"),
    ],
)
def test_accents_are_stripped_as_in_pretraining_also_once_saved(tmp_path, params, expected):
    folder = berturk_uncased(tmp_path / "own")
    assert read(folder, "ÇOCUK IŞIK", **params) == expected
    assert read(saved(folder, tmp_path / "saved", **params), "ÇOCUK IŞIK") == expected


def test_a_model_that_was_tuned_from_berturk_uncased_strips_them_too(tmp_path):
    config = berturk_uncased(tmp_path) / "config.json"
    parent = {"_name_or_path": "dbmdz/bert-base-turkish-uncased"}
    config.write_text(json.dumps(json.loads(config.read_text()) | parent))
    assert read(tmp_path, "ÇOCUK") == "cocuk"


@pytest.mark.parametrize(
    ("cased", "params", "expected"),
    [
        (False, {}, "çocuk ışık"),
        (True, {}, "ÇOCUK IŞIK"),
        (False, {"strip_accents": True}, "cocuk ısık"),
    ],
)
def test_a_byte_level_vocabulary_is_read_as_text(tmp_path, cased, params, expected):
    folder = byte_level(tmp_path / "own", cased)
    assert read(folder, "ÇOCUK IŞIK", **params) == expected
    assert read(saved(folder, tmp_path / "saved", **params), "ÇOCUK IŞIK") == expected


STRIPPING = [normalizers.NFD(), normalizers.Lowercase(), normalizers.StripAccents()]


@pytest.mark.parametrize(
    "normalizer",
    [normalizers.BertNormalizer(), normalizers.Sequence(STRIPPING), normalizers.NFC()],
    ids=["bert", "sequence", "nfc"],
)
@pytest.mark.parametrize(
    ("cased", "params", "expected"),
    [(False, {}, "çocuk"), (True, {}, "Çocuk"), (True, {"strip_accents": True}, "Cocuk")],
)
def test_a_generic_tokenizer_json_obeys(tmp_path, normalizer, cased, params, expected):
    folder = generic(tmp_path / "own", normalizer, cased)
    assert read(folder, "Çocuk", **params) == expected
    assert read(saved(folder, tmp_path / "saved", **params), "Çocuk") == expected
    _, [spans] = tokenizer(folder, **params).with_spans(["çöğüş kart"])
    assert max(spans[:, 1]) == len("çöğüş kart")


def test_a_saved_model_does_not_detect_its_casing_again(tmp_path, monkeypatch):
    folder = saved(byte_level(tmp_path / "own"), tmp_path / "saved")
    monkeypatch.setattr("niyet.models.nn.tokenization._detect", None)
    assert read(folder, "ÇOCUK") == "çocuk"


@pytest.mark.parametrize("within", ["", "encoder"])
@pytest.mark.parametrize(
    ("make", "expected"), [(byte_level, "ÇOCUK"), (generic, "cocuk"), (berturk_uncased, "çocuk")]
)
def test_a_model_saved_without_its_casing_reads_as_it_was_trained(tmp_path, make, expected, within):
    write_description(tmp_path)
    assert read(make(tmp_path / within), "ÇOCUK") == expected


def test_a_prefix_is_lowercased_with_the_text(tmp_path):
    assert read(berturk_uncased(tmp_path), "ILIK", prefix="Instruct ") == "instruct ılık"


def test_a_sentence_models_own_lowercasing_is_followed(tmp_path):
    (build(tmp_path) / "sentence_bert_config.json").write_text('{"do_lower_case": true}')
    assert read(tmp_path, "IŞIK") == "ışık"
