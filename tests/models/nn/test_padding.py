"""An answer never depends on the texts beside it."""

import numpy as np
import pytest
import torch
import transformers

from niyet.inference.pooled import Pooler
from niyet.models.families.finetune.model import FinetunedEncoder
from niyet.models.nn.encoder import TorchEncoder
from niyet.models.nn.networks import Network
from niyet.models.nn.packing import MASKS_PADDING
from niyet.models.nn.parameters import EncoderParameters
from support.checkpoints import GEMMA, build
from support.utterances import EXAMPLES, context

# ConvBERT's convolutions and FNet's Fourier transform both reach into the padding.
UNMASKED = ["convbert", "fnet"]
MIXED = ["kartımı iptal et lütfen hemen şimdi", "kart", "bakiye ne kadar", "iptal", "kart iptal"]
_SETTINGS = {
    "deberta-v2": {"conv_kernel_size": 3},
    "gemma3_text": GEMMA,
    "qwen3": {"num_key_value_heads": 4},
    "modernbert": dict.fromkeys(
        ["bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"], 2
    ),
}


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
@pytest.mark.parametrize("architecture", [*UNMASKED, *MASKS_PADDING])
def test_a_vector_is_the_same_alone_and_in_a_batch(tmp_path, architecture):
    folder = build(tmp_path, architecture, **_SETTINGS.get(architecture, {}))
    encoder = TorchEncoder.open(folder, EncoderParameters(checkpoint=""), "cpu")
    mean = Pooler(["mean"])
    alone = [encoder.pooled([text], mean)[0] for text in MIXED]
    np.testing.assert_allclose(encoder.pooled(MIXED, mean), alone, atol=1e-5)
    np.testing.assert_allclose(encoder.cached(MIXED, mean), alone, atol=1e-5)


@pytest.mark.parametrize("architecture", UNMASKED)
def test_so_is_a_fine_tuned_answer(checkpoint, architecture):
    model = FinetunedEncoder(checkpoint=str(checkpoint(architecture)), epochs=1)
    model.fit(EXAMPLES, context(warn=lambda message: None))
    alone = np.vstack([model.predict_proba([text]) for text in MIXED])
    np.testing.assert_allclose(model.predict_proba(MIXED), alone, atol=1e-5)


@pytest.mark.parametrize("architecture", UNMASKED)
def test_and_so_are_the_gradients_in_training(checkpoint, architecture):
    folder = checkpoint(architecture, dropout=0.0)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder).train()
    network, weights = Network(model), model.get_input_embeddings().weight
    sequences = [np.arange(5, 5 + length) for length in (9, 2, 5, 2)]
    together = network(network.collate(sequences, [0] * 4, 4))
    alone = torch.cat([model(torch.from_numpy(ids)[None]).logits for ids in sequences])
    torch.testing.assert_close(together, alone)
    gradients = [torch.autograd.grad(x.square().sum(), weights)[0] for x in (together, alone)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)
