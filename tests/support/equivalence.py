"""Checks that the packed network is the same model as Hugging Face's, on any device."""

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from niyet.models.families.finetune.model import FinetunedEncoder
from niyet.models.nn.adapters import adapter_for
from niyet.models.nn.encoder import load_weights
from niyet.models.nn.networks import PackedNetwork
from niyet.models.nn.packing import to_device
from niyet.models.nn.trainer import compact_embeddings
from support.trainer import stock_trainer
from support.utterances import context


def assert_same_logits_and_gradients(folder, device="cpu", tolerance=1e-4):
    """The reference is the plain padded model, on the CPU."""
    random = np.random.default_rng(0)
    sequences = [random.integers(2, 100, size=length) for length in (3, 17, 5, 33, 9, 2, 12, 12)]
    targets = [0, 1, 2, 0, 1, 2, 0, 1]

    def classifier():
        torch.manual_seed(0)
        return load_weights(AutoModelForSequenceClassification, folder, num_labels=3).eval()

    plain = classifier()
    tensors = [torch.from_numpy(sequence) for sequence in sequences]
    ids = torch.nn.utils.rnn.pad_sequence(tensors, True, plain.config.pad_token_id)
    mask = torch.nn.utils.rnn.pad_sequence([torch.ones_like(t) for t in tensors], True)
    expected = plain(input_ids=ids, attention_mask=mask, labels=torch.tensor(targets))
    expected.loss.backward()
    wanted = {name: parameter.grad for name, parameter in plain.named_parameters()}
    table = next(name for name in wanted if "word_embeddings" in name or "tok_embeddings" in name)
    wanted[table] = wanted[table][np.unique(np.concatenate(sequences))]

    packed = classifier()
    with compact_embeddings(packed, sequences) as renumbered:
        network = PackedNetwork(packed.to(device), adapter_for(packed))
        [batch] = to_device([network.collate(renumbered, targets, batch_size=10)], device)
        logits = network(batch)
        torch.nn.functional.cross_entropy(logits, batch.targets).backward()
        found = {name: parameter.grad.cpu() for name, parameter in packed.named_parameters()}
    assert batch.shape.rows < len(sequences)
    torch.testing.assert_close(logits[:8].cpu(), expected.logits, atol=tolerance, rtol=0)
    assert found.keys() == wanted.keys()
    scale = max(gradient.abs().max() for gradient in wanted.values())
    for name, gradient in wanted.items():
        allowed = tolerance * max(gradient.abs().max(), 1e-3 * scale) * 10
        assert (found[name] - gradient).abs().max() <= allowed, name


def loss_curves(folder, examples, labels, device, precision, epochs, rate):
    """Niyet's and Trainer's mean loss per epoch, from the same weights and the same batches."""
    model = FinetunedEncoder(
        checkpoint=str(folder),
        preset="thesis",
        casing="keep",
        epochs=epochs,
        learning_rate=rate,
        head_learning_rate=rate,
        warmup_steps=3,
        precision=precision,
    )
    model.fit(examples, context(labels=labels, device=device, warn=lambda message: None))

    class SameOrder(torch.utils.data.Sampler):
        shuffler = torch.Generator().manual_seed(0)

        def __len__(self):
            return len(examples)

        def __iter__(self):
            return iter(torch.randperm(len(examples), generator=self.shuffler).tolist())

    torch.manual_seed(0)
    trainer = stock_trainer(
        folder, examples, labels, model.params, device, precision, logging_strategy="epoch"
    )
    trainer._get_train_sampler = lambda *_: SameOrder()
    trainer.train()
    return model.history.losses, [log["loss"] for log in trainer.state.log_history if "loss" in log]
