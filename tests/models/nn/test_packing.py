import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file

from niyet import NiyetError
from niyet.models.families.finetune.model import FinetunedEncoder
from niyet.models.nn import kernels, networks
from niyet.models.nn.adapters import adapter_for
from niyet.models.nn.kernels import dropout
from niyet.models.nn.networks import Network, PackedNetwork
from niyet.models.nn.packing import NO_TARGET, pack
from niyet.models.nn.trainer import default_epochs
from support.checkpoints import PACKED, UNSEEN_WORD, build
from support.equivalence import assert_same_logits_and_gradients, loss_curves
from support.trainer import stock_trainer, trainer_logits
from support.utterances import EXAMPLES, LABELS, TEXTS, context


def fitted(folder, **params):
    settings = {"epochs": 6, "learning_rate": 3e-3, "precision": "fp32", "batch_size": 16}
    model = FinetunedEncoder(checkpoint=str(folder), **settings | params)
    model.fit(EXAMPLES, context())
    return model


@pytest.mark.parametrize("architecture", PACKED)
def test_logits_and_gradients_equal_the_padded_models(checkpoint, architecture):
    assert_same_logits_and_gradients(checkpoint(architecture))


def test_albert_with_several_groups_of_shared_layers(tmp_path):
    config = {"num_hidden_layers": 4, "num_hidden_groups": 2, "inner_group_num": 2}
    assert_same_logits_and_gradients(build(tmp_path, "albert", **config))


@pytest.mark.parametrize("pooling", ["cls", "mean"])
def test_modernbert_with_global_and_local_layers_and_either_pooling(tmp_path, pooling):
    config = {"num_hidden_layers": 4, "classifier_pooling": pooling}
    assert_same_logits_and_gradients(build(tmp_path, "modernbert", **config))


def test_a_real_token_that_the_config_calls_padding_stays_untrained(tmp_path):
    # Multilingual MiniLM's config gives its first token's id as the padding id.
    folder = build(tmp_path, pad_token_id=3)
    before = load_file(folder / "model.safetensors")["embeddings.word_embeddings.weight"]
    assert torch.equal(
        fitted(folder, pooling="cls").model.get_input_embeddings().weight[3], before[3]
    )


@pytest.mark.parametrize("architecture", PACKED)
def test_training_ends_where_the_plain_path_ends(checkpoint, architecture):
    folder = checkpoint(architecture, dropout=0.0)
    tuned, plain = (
        fitted(folder, epochs=2, pooling="cls", tuned_path=path) for path in (True, False)
    )
    assert isinstance(tuned.network, PackedNetwork)
    assert type(plain.network) is Network
    np.testing.assert_allclose(tuned.predict_proba(TEXTS), plain.predict_proba(TEXTS), atol=1e-3)


@pytest.mark.parametrize("architecture", PACKED)
@pytest.mark.parametrize("lengths", [[1], [11], [3, 17, 33, 5]])
def test_answers_equal_the_padded_models_before_and_after_a_step(checkpoint, architecture, lengths):
    """Answering keeps a rearranged copy of the weights, which must not outlive a step."""
    model = fitted(checkpoint(architecture), epochs=1).model
    sequences, targets = [np.arange(2, 2 + length) for length in lengths], [0] * len(lengths)
    packed, padded = PackedNetwork(model, adapter_for(model)), Network(model)
    batch = packed.collate(sequences, targets, len(lengths))
    for _ in range(2):
        with torch.inference_mode():
            expected = padded(padded.collate(sequences, targets, len(lengths)))
            torch.testing.assert_close(packed(batch), expected, atol=1e-5, rtol=1e-4)
        packed(batch)[:, 0].sum().backward()
        torch.optim.Adam(model.parameters(), lr=0.01).step()


def test_the_loss_curve_is_trainers(checkpoint):
    ours, theirs = loss_curves(checkpoint(dropout=0.0), EXAMPLES, LABELS, "cpu", "fp32", 15, 4e-3)
    assert ours[-1] < 0.7 * ours[0]
    np.testing.assert_allclose(ours, theirs, rtol=1e-3)


def test_the_benchmarks_length_grouped_trainer_is_scored_on_the_right_rows(checkpoint):
    params = FinetunedEncoder(checkpoint="unused", batch_size=8, epochs=1, warmup_steps=0).params
    setup = (checkpoint(), EXAMPLES, LABELS, params, "cpu", "fp32")
    trainer = stock_trainer(*setup, train_sampling_strategy="group_by_length")
    together = trainer_logits(trainer, TEXTS[:12])
    alone = np.concatenate([trainer_logits(trainer, [text]) for text in TEXTS[:12]])
    np.testing.assert_allclose(together, alone, atol=1e-6)


@pytest.mark.parametrize("architecture", PACKED)
def test_dropout_falls_where_it_does_in_the_padded_model(tmp_path, monkeypatch, architecture):
    """Dropout is swapped for a fixed scaling by its rate, so a missing or extra one shows."""
    rates = {
        "distilbert": {"dropout": 0.2, "attention_dropout": 0.3},
        "modernbert": {"mlp_dropout": 0.2, "attention_dropout": 0.3},
    }.get(architecture, {"hidden_dropout_prob": 0.2, "attention_probs_dropout_prob": 0.3})
    folder = build(tmp_path, architecture)
    model = fitted(folder, epochs=1).model
    model.config.update(rates)
    model = type(model)._from_config(model.config, attn_implementation="eager").train()
    for module in (networks, kernels):
        monkeypatch.setattr(module, "dropout", lambda values, rate: values * (1 - rate))
    monkeypatch.setattr(torch.nn.functional, "dropout", lambda x, p, *_, **__: x * (1 - p))
    sequences = [np.arange(2, 9), np.arange(5, 25)]
    paths = PackedNetwork(model, adapter_for(model)), Network(model)
    packed, padded = (path(path.collate(sequences, [0, 0], 2)) for path in paths)
    torch.testing.assert_close(packed, padded)


def test_words_unseen_in_training_keep_their_pretrained_vectors(checkpoint):
    before = load_file(checkpoint() / "model.safetensors")["embeddings.word_embeddings.weight"]
    model = fitted(checkpoint(), pooling="cls", weight_decay=0.5)
    after = model.model.get_input_embeddings().weight
    unseen, seen = model.tokenizer.backend.convert_tokens_to_ids([UNSEEN_WORD, "bakiye"])
    assert after.shape == before.shape
    assert torch.equal(after[unseen], before[unseen])
    assert not torch.equal(after[seen], before[seen])


def test_training_leaves_the_checkpoint_as_it_was(checkpoint):
    before = (checkpoint() / "model.safetensors").read_bytes()
    first, second = fitted(checkpoint()), fitted(checkpoint())
    assert (checkpoint() / "model.safetensors").read_bytes() == before
    np.testing.assert_array_equal(first.predict_proba(TEXTS), second.predict_proba(TEXTS))


@pytest.mark.parametrize("architecture", ["deberta-v2", "convbert"])
def test_other_architectures_learn_on_the_plain_path(tmp_path, architecture):
    model = fitted(build(tmp_path, architecture, embedding_size=32), epochs=25)
    assert type(model.network) is Network
    assert (model.predict_proba(TEXTS).argmax(axis=1) == context().targets(EXAMPLES)).mean() > 0.9


def test_bf16_learns_on_a_cpu(checkpoint):
    model = fitted(checkpoint(), precision="bf16", epochs=15)
    assert (model.predict_proba(TEXTS).argmax(axis=1) == context().targets(EXAMPLES)).mean() > 0.9


def test_a_loss_that_turns_nan_is_explained(checkpoint):
    with pytest.raises(NiyetError, match=r"loss became nan.*learning_rate"):
        fitted(checkpoint(), learning_rate=1e30)


def test_low_training_accuracy_gets_a_warning(checkpoint):
    warnings = []
    model = FinetunedEncoder(checkpoint=str(checkpoint()), preset="thesis", epochs=1)
    model.fit(EXAMPLES, context(warn=warnings.append))
    assert "undertrained" in warnings[0]


@pytest.mark.parametrize(
    ("rows", "intents", "epochs"),
    [
        (300, 5, 15),
        (2400, 400, 29),
        (11_514, 60, 5),
        (100_000, 500, 5),
        (100_000, 5, 3),
        (8, 2, 30),
    ],
)
def test_default_epochs(rows, intents, epochs):
    assert default_epochs(rows, intents, 32) == epochs


@given(st.lists(st.integers(1, 70), min_size=1, max_size=40), st.integers(0, 3))
def test_packing_keeps_every_utterance_whole(lengths, spare):
    sequences = [np.arange(length) + 1000 * number for number, length in enumerate(lengths)]
    batch = pack(sequences, range(len(lengths)), 32, len(lengths) + spare)
    ids, positions, segment_ids = batch.grid.flatten(1).numpy()
    for number, (sequence, start) in enumerate(zip(sequences, batch.starts.tolist(), strict=False)):
        span = np.arange(start, start + len(sequence))
        assert start // batch.shape.width == span[-1] // batch.shape.width
        assert np.array_equal(np.flatnonzero(segment_ids == number + 1), span)
        assert np.array_equal(ids[span], sequence)
        assert np.array_equal(positions[span], np.arange(len(sequence)))
    assert batch.targets.tolist() == [*range(len(lengths)), *[NO_TARGET] * spare]


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_quick_dropout_drops_the_rate_in_every_lane_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    values = dropout(torch.ones(100_001, 4), rate)
    np.testing.assert_allclose((values == 0).float().mean(dim=0), rate, atol=0.006)
    assert values.mean().item() == pytest.approx(1, abs=0.01)
