"""Real checkpoints with random weights, built without a network."""

from collections import Counter

import torch
import transformers

from niyet.models.nn.encoder import quietly
from niyet.text import turkish
from support.utterances import TEXTS

PACKED = ["bert", "distilbert", "albert", "xlm-roberta", "roberta", "electra", "modernbert"]
# EmbeddingGemma's own settings, at a tiny size.
GEMMA = {
    "use_bidirectional_attention": True,
    "layer_types": ["sliding_attention", "full_attention"],
    "sliding_window": 512,
    "num_key_value_heads": 1,
    "head_dim": 8,
}
UNSEEN_WORD = "zürafa"
_LETTERS = "abcçdefgğhıijklmnoöpqrsştuüvwxyz0123456789'.,?!"
_TINY = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "max_position_embeddings": 140,
    "initializer_range": 0.1,
}
_DROPOUTS = {
    "modernbert": ["embedding_dropout", "attention_dropout", "mlp_dropout", "classifier_dropout"],
    "distilbert": ["dropout", "attention_dropout", "seq_classif_dropout"],
    "albert": ["hidden_dropout_prob", "attention_probs_dropout_prob", "classifier_dropout_prob"],
}

# The real architectures and vocabulary sizes of some built-in models.
_BASE = {"hidden_size": 768, "num_attention_heads": 12, "intermediate_size": 3072}
SHAPES = {
    "minilm": ("bert", {"vocab_size": 250037, "hidden_size": 384, "intermediate_size": 1536}),
    "distilmbert": ("distilbert", {"vocab_size": 119547}),
    "mbert": ("bert", {"vocab_size": 119547}),
    "bert": ("bert", {"vocab_size": 32000}),
    "distilbert": ("distilbert", {"vocab_size": 32000}),
    "albert": ("albert", {"vocab_size": 32000, **_BASE}),
}


def vocabulary(texts=TEXTS, cased=True, size=4000):
    """Common words whole, and the rest in pieces of up to four letters."""
    words = Counter(word for text in [*texts, UNSEEN_WORD] for word in turkish.words(text))
    pieces = Counter()
    for word, count in words.items():
        pieces[word] += count
        for start in range(0, len(word) * (len(words) > size), 4):
            pieces["##" * (start > 0) + word[start : start + 4]] += count
    letters = _LETTERS + ("ABCÇDEFGĞHIİJKLMNOÖPRSŞTUÜVYZ" if cased else "")
    tokens = ["[UNK]", "[PAD]", "[SEP]", "[CLS]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    tokens += [piece for piece, _ in pieces.most_common(size)]
    return {token: number for number, token in enumerate(dict.fromkeys(tokens))}


def build(folder, architecture="bert", dropout=0.1, vocab=None, tiny=True, **config):
    vocab = vocab or vocabulary()
    sizes = dict(_TINY) if tiny else {}
    if tiny:
        sizes["hidden_dim" if architecture == "distilbert" else "intermediate_size"] = 64
    names = _DROPOUTS.get(architecture, ["hidden_dropout_prob", "attention_probs_dropout_prob"])
    settings = {
        "vocab_size": len(vocab),
        "pad_token_id": 1,
        **sizes,
        **dict.fromkeys(names, dropout),
    }
    if architecture == "modernbert":
        ends = dict.fromkeys(["cls_token_id", "bos_token_id"], 3) | dict.fromkeys(
            ["sep_token_id", "eos_token_id"], 2
        )
        settings |= ends | {"local_attention": 8}
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(
        transformers.AutoConfig.for_model(architecture, **settings | config)
    )
    with quietly():
        model.save_pretrained(folder)
    transformers.BertTokenizer(vocab=vocab, do_lower_case=False).save_pretrained(folder)
    return folder


def with_random_weights(folder, name, texts, tiny=False):
    """One of `SHAPES`, for machines without the Hub, with a vocabulary that fits the texts."""
    architecture, config = SHAPES[name]
    return build(folder, architecture, vocab=vocabulary(texts), tiny=tiny, **{} if tiny else config)
