"""DIET's CRF, losses and layers, against their definitions."""

import math
from itertools import pairwise, product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from niyet.models.families.diet.network import Crf, sampled_loss, similarity_loss
from niyet.models.families.diet.training import regularize
from niyet.models.families.diet.transformer import GlorotLinear, sinusoids


@given(
    st.lists(st.integers(1, 4), min_size=1, max_size=3), st.integers(0, 99), st.sampled_from([1, 8])
)
def test_the_crf_agrees_with_enumerating_every_path(lengths, seed, scale):
    torch.manual_seed(seed)
    crf = Crf(3).double()
    crf.transitions.data *= scale
    emissions = scale * torch.randn(len(lengths), max(lengths), 3, dtype=torch.float64)
    tags = torch.randint(3, emissions.shape[:2])

    def score(row, path):
        moves = sum(crf.transitions[a, b] for a, b in pairwise(path))
        return moves + sum(emissions[row, position, tag] for position, tag in enumerate(path))

    expected, best = [], []
    for row, length in enumerate(lengths):
        paths = list(product(range(3), repeat=length))
        scores = torch.stack([score(row, path) for path in paths])
        expected.append(scores.logsumexp(dim=0) - score(row, tags[row, :length].tolist()))
        best.append(list(paths[scores.argmax()]))
    found = crf.negative_log_likelihood(emissions, tags, torch.tensor(lengths))
    torch.testing.assert_close(found, torch.stack(expected))
    assert crf.decode(emissions, torch.tensor(lengths)) == best
    gradients = (
        torch.autograd.grad(total + 0 * crf.transitions.sum(), crf.transitions)[0]
        for total in (found.sum(), sum(expected))
    )
    torch.testing.assert_close(*gradients)


def softplus(x):
    return math.log(1 + math.exp(x))


@pytest.mark.parametrize("constrained", [True, False])
def test_the_similarity_loss_by_its_definition(constrained):
    text, label = torch.tensor([[1.0, 2.0]]), torch.tensor([[0.5, 1.0]])
    # The second draw of each kind has the example's own intent, and so must not count.
    other_labels = torch.tensor([[[1.0, -1.0], [9.0, 9.0]]])
    other_texts = torch.tensor([[[2.0, 0.5], [9.0, 9.0]]])
    own = torch.tensor([[False, True]])
    positive, text_label, label_text, text_text, label_label = 2.5, -1.0, 1.5, 3.0, -0.5
    negatives = [text_label, label_text, text_text, label_label]
    rivals = negatives[:2] if constrained else negatives
    expected = math.log(sum(map(math.exp, [positive, *rivals]))) - positive
    if constrained:
        expected += (softplus(-positive) + sum(map(softplus, negatives))) / 9
    found = similarity_loss(text, label, other_labels, other_texts, own, own, constrained)
    assert found.item() == pytest.approx(expected, rel=1e-5)


def test_sampling_never_takes_an_examples_own_intent_for_a_negative():
    torch.manual_seed(0)
    texts, labels = torch.randn(5, 4), torch.randn(1, 4)
    ids = torch.zeros(5, dtype=torch.long)
    assert sampled_loss(texts, labels[ids], labels, ids[:1], ids, 20, constrained=False) == 0


def test_l2_is_added_only_where_the_tasks_gradient_is_positive():
    weight = torch.tensor([1.0, 2.0, -3.0, 4.0], requires_grad=True)
    weight.grad = torch.tensor([0.5, -0.5, 0.1, 0.0])
    regularize([weight], 0.002)
    assert weight.grad.tolist() == pytest.approx([0.504, -0.5, 0.088, 0.0])


def test_a_sparse_layer_connects_every_unit_and_learns_only_its_connections():
    torch.manual_seed(0)
    layer = GlorotLinear(256, 1024, density=0.2)
    assert layer.mask.mean().item() == pytest.approx(0.2 + 0.8 / 256, abs=0.003)
    layer(torch.randn(3, 256)).square().sum().backward()
    assert torch.equal(layer.weight.grad != 0, layer.mask == 1)
    thin = GlorotLinear(8, 20, density=1e-9).mask
    assert thin.sum(dim=0).min() >= 1
    assert thin.sum(dim=1).min() >= 1


def test_positions_interleave_sines_and_cosines():
    expected = [math.sin(3), math.cos(3), math.sin(0.03), math.cos(0.03)]
    assert sinusoids(4, 4, "cpu")[3].tolist() == pytest.approx(expected)
