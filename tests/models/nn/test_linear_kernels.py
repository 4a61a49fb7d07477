import pytest
import torch

from niyet.models.nn import linear_kernels


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("frozen", [None, "states", "weight"])
def test_numpys_products_give_torchs_outputs_and_gradients(monkeypatch, bias, frozen):
    monkeypatch.setattr(linear_kernels, "openblas_is_faster", lambda: True)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    torch.manual_seed(0)
    layer = torch.nn.Linear(24, 40, bias=bias)
    layer.weight.requires_grad_(frozen != "weight")
    states = torch.randn(17, 48)[:, ::2].requires_grad_(frozen != "states")
    trained = [one for one in (states, *layer.parameters()) if one.requires_grad]
    expected = layer(states)

    monkeypatch.delattr(torch.nn.functional, "linear")
    found = linear_kernels.linear(layer, states)
    torch.testing.assert_close(found, expected)
    for loss in (torch.sum, lambda product: product.sin().sum()):
        ours, torchs = (
            torch.autograd.grad(loss(one), trained, retain_graph=True) for one in (found, expected)
        )
        torch.testing.assert_close(ours, torchs)
