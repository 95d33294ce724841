"""Runs a PyTorch model's linear layers on anygemm.

Every other layer stays in PyTorch, on the CPU. So each call of a swapped layer copies its input to
the GPU, waits, and copies its output back.
"""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import torch

from . import Tensor, Weights, linear, linear_backward, linear_dW

__all__ = ["Linear", "swap_linears"]


def _to_torch(result: Any) -> torch.Tensor:
    array = np.asarray(result)
    # As integers, since PyTorch does not know NumPy's bfloat16.
    return torch.from_numpy(array.view(f"i{array.itemsize}")).view(getattr(torch, array.dtype.name))


class _Product(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(
        context: Any,
        x: torch.Tensor,
        weight: torch.Tensor,
        bias: torch.Tensor | None,
        layer: "Linear",
    ) -> torch.Tensor:
        context.layer, context.packed = layer, layer.packed()
        context.save_for_backward(x if weight.requires_grad else None)
        y = linear(x.detach(), context.packed, None if bias is None else bias.detach())
        return _to_torch(y)

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator]
    def backward(context: Any, dy: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        needs_dx, needs_dw, needs_dbias, _ = context.needs_input_grad
        rows = dy.detach().reshape(-1, dy.shape[-1])
        uploaded = Tensor(rows)
        dx = dw = dbias = None
        if needs_dx:
            dx = _to_torch(linear_backward(uploaded, context.packed))
            dx = dx.reshape(*dy.shape[:-1], dx.shape[-1])
        if needs_dw:
            x = context.saved_tensors[0].detach()
            dw = _to_torch(linear_dW(uploaded, x.reshape(-1, x.shape[-1]), np.float32))
            context.layer.refresh()  # A fused optimiser's step leaves no other trace.
        if needs_dbias:
            dbias = rows.sum(0)
        return dx, dw, dbias, None


class _Packed(NamedTuple):
    weights: Weights
    source: torch.Tensor  # Held, so that no other tensor can take its address.
    version: tuple[int, int]


class Linear(torch.nn.Module):  # type: ignore[misc]
    """Stands in for an `nn.Linear` or a transformers `Conv1D`, and shares its parameters.

    With a `scheme`, "q8csw" or "q4gsw", the GPU's copy of the weights is quantised, and they get no
    gradient.
    """

    def __init__(
        self, layer: torch.nn.Module, scheme: str | None = None, group_size: int = 32
    ) -> None:
        super().__init__()
        if not _is_linear(layer):
            raise TypeError(f"layer is {type(layer).__name__}; expected nn.Linear or Conv1D")
        self.weight = layer.weight
        self.register_parameter("bias", layer.bias)
        self.scheme, self.group_size = scheme, group_size
        self._transposed = not isinstance(layer, torch.nn.Linear)
        self._packed: _Packed | None = None
        self.out_features, self.in_features = self.packed().shape
        self.train(layer.training)

    def _matrix(self) -> torch.Tensor:
        return self.weight.T if self._transposed else self.weight

    def packed(self) -> Weights:
        """The GPU's copy of the weights, which is made again once they have changed."""
        version = self.weight.data_ptr(), 0 if self.weight.is_inference() else self.weight._version
        if self._packed is None or self._packed.version != version:
            matrix = self._matrix().detach()
            if self.scheme is None:
                weights = Weights.from_float(matrix)
            else:
                weights = Weights.quantize(matrix, self.scheme, self.group_size)
            self._packed = _Packed(weights, matrix, version)
        return self._packed.weights

    def refresh(self) -> None:
        """Call this after a write through `weight.data`, which PyTorch does not count."""
        self._packed = None

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        weight = self._matrix() if self.scheme is None else self._matrix().detach()
        return _Product.apply(x, weight, self.bias, self)

    def extra_repr(self) -> str:
        return f"{self.in_features}, {self.out_features}, scheme={self.scheme}"

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_packed": None}  # GPU memory cannot be pickled.


def _is_linear(module: torch.nn.Module) -> bool:
    """Not subclasses, which may compute something else. By name, so as not to need transformers."""
    kind = type(module)
    return kind is torch.nn.Linear or (
        kind.__name__ == "Conv1D" and kind.__module__.startswith("transformers.")
    )


def swap_linears(
    model: torch.nn.Module,
    scheme: str | None = None,
    group_size: int = 32,
    *,
    skip: Collection[str] = (),
) -> list[str]:
    """Replaces the linear layers inside `model`, but for those named in `skip`. Gives their names.

    If one is refused, none is replaced.
    """
    modules = model.named_modules(remove_duplicate=False)
    layers = {name: module for name, module in modules if name and _is_linear(module)}
    if not layers:
        raise ValueError("the model holds no nn.Linear or Conv1D; for a lone layer, use Linear")
    if unknown := set(skip) - layers.keys():
        raise ValueError(f"skip has {min(unknown)!r}, which is not the name of a linear layer")
    swapped = {}
    for name, layer in layers.items():
        try:
            if name not in skip:
                swapped[name] = Linear(layer, scheme, group_size)
        except (TypeError, ValueError) as error:
            raise type(error)(f"layer {name}: {error}") from None
    for name, replacement in swapped.items():
        model.set_submodule(name, replacement)
    return list(swapped)
