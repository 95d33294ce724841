"""anygemm.torch, against PyTorch's own layers in float64."""

import copy
import subprocess
import sys

import numpy as np
import pytest
import torch
from tolerance import assert_close
from torch import nn
from transformers.pytorch_utils import Conv1D

import anygemm as ag
from anygemm.torch import Linear, swap_linears


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def network():
    return nn.Sequential(
        nn.Linear(32, 64),
        nn.ReLU(inplace=True),
        nn.Sequential(Conv1D(32, 64)),
        nn.Linear(32, 5, bias=False),
    )


def output_and_gradients(model, x, dy):
    x = x.clone().requires_grad_()
    y = model(x)
    y.backward(dy)
    tensors = [y, x.grad, *(parameter.grad for parameter in model.parameters())]
    return [tensor.detach().double().numpy() for tensor in tensors]


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
@pytest.mark.parametrize("make", [lambda: nn.Linear(32, 8), lambda: Conv1D(8, 32)])
@pytest.mark.parametrize("leading", [(), (2, 3)])
def test_a_layer_has_pytorch_s_output_and_gradients(dtype, make, leading):
    kind = getattr(torch, dtype)
    layer, x, dy = make().to(kind), *(torch.randn(*leading, n).to(kind) for n in (32, 8))
    expected = output_and_gradients(copy.deepcopy(layer).double(), x.double(), dy.double())
    for ours, theirs in zip(output_and_gradients(Linear(layer), x, dy), expected, strict=True):
        assert_close(ours, theirs, dtype=np.dtype(dtype))


@pytest.mark.parametrize("fused", [False, True])
def test_a_swapped_model_trains_as_the_original_does(fused):
    original, x = network(), torch.randn(6, 32)
    model = copy.deepcopy(original)
    assert swap_linears(model) == ["0", "2.0", "3"]
    for each in (model, original):
        optimizer = torch.optim.SGD(each.parameters(), 0.1, fused=fused)
        for _ in range(3):
            optimizer.zero_grad()
            (each(x) - 1).square().mean().backward()
            optimizer.step()
    torch.testing.assert_close(model.state_dict(), original.state_dict())
    torch.testing.assert_close(model(x), original(x))


def test_the_gpu_s_copy_follows_the_parameters():
    model, other, x = network(), network(), torch.randn(6, 32)
    swap_linears(model)
    assert model[0].packed() is model[0].packed()
    model.load_state_dict(other.state_dict())
    torch.testing.assert_close(copy.deepcopy(model)(x), other(x))
    torch.testing.assert_close(model(x), other(x))
    model[3].weight.data.zero_()
    model[3].refresh()
    assert not model(x).any()
    assert model.half()(x.half()).dtype == torch.float16


def test_a_model_made_in_inference_mode_runs():
    with torch.inference_mode():
        model, x = network(), torch.randn(6, 32)
        expected = model(x)
        swap_linears(model)
        torch.testing.assert_close(model(x), expected)


@pytest.mark.parametrize("scheme", ["q8csw", "q4gsw"])
def test_quantised_weights_are_frozen_and_pass_gradients_on(scheme):
    layer, x, dy = Linear(nn.Linear(64, 8), scheme), torch.randn(3, 64), torch.randn(3, 8)
    rounded = ag.linear(np.eye(64, dtype="f"), ag.Weights.quantize(layer.weight, scheme))
    y = layer(x.requires_grad_())
    y.backward(dy)
    torch.testing.assert_close(y, x @ torch.tensor(rounded) + layer.bias)
    torch.testing.assert_close(x.grad, dy @ torch.tensor(rounded).T)
    assert layer.weight.grad is None


def test_skipped_layers_and_subclasses_stay():
    model = network().append(nn.MultiheadAttention(4, 1))
    assert swap_linears(model, skip=["3"]) == ["0", "2.0"]
    assert type(model[3]) is nn.Linear


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda model: swap_linears(model, "q3"), ValueError, "scheme is 'q3'"),
        (lambda model: swap_linears(model, skip=["head"]), ValueError, "'head'"),
        (lambda model: swap_linears(model[0]), ValueError, "use Linear"),
        (lambda model: swap_linears(model.append(nn.Linear(5, 5)), "q4gsw"), ValueError, "layer 4"),
        (lambda model: swap_linears(model.double()), TypeError, "layer 0: w is float64"),
        (lambda model: Linear(model[1]), TypeError, "layer is ReLU"),
    ],
)
def test_a_refusal_names_its_cause_and_swaps_nothing(call, error, words):
    model = network()
    with pytest.raises(error, match=words):
        call(model)
    assert not any(isinstance(module, Linear) for module in model.modules())


def test_anygemm_itself_does_not_import_torch():
    script = "import sys, anygemm; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
