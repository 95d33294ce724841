"""The forward operators."""

from typing import NamedTuple, Unpack, overload

import numpy as np
from numpy.typing import DTypeLike

from ._dlpack import HostArray, from_dlpack, shape_of
from ._planning import Settings
from ._product import Array, Operand, Options, Result, as_addend, prepare, product
from ._sources import unpadded
from ._tensor import Tensor
from ._weights import Weights


class Explanation(NamedTuple):
    route: str
    text: str

    def __str__(self) -> str:
        return self.text


def _require_rank(rank: int, operator: str, a: Operand, b: Operand | Weights) -> None:
    shapes = shape_of(a, "a"), shape_of(b, "b")
    if any(len(shape) != rank for shape in shapes) or shapes[0][:-2] != shapes[1][:-2]:
        expected = "two matrices" if rank == 2 else "two equally long batches of matrices"
        raise ValueError(f"{operator} takes {expected}, not {shapes[0]} and {shapes[1]}")


@overload
def matmul(  # type: ignore[overload-overlap]
    a: HostArray,
    b: HostArray | Weights,
    out_dtype: DTypeLike | None = None,
    **options: Unpack[Options],
) -> Array: ...
@overload
def matmul(
    a: Operand, b: Operand | Weights, out_dtype: DTypeLike | None = None, **options: Unpack[Options]
) -> Tensor: ...
def matmul(
    a: Operand, b: Operand | Weights, out_dtype: DTypeLike | None = None, **options: Unpack[Options]
) -> Result:
    """a @ b by NumPy's rules. With packed weights W[N, K] as b, it is a @ W.T, like `linear`."""
    return product(a, b, None, Settings(out_dtype), options)


def mm(
    a: Operand, b: Operand | Weights, out_dtype: DTypeLike | None = None, **options: Unpack[Options]
) -> Result:
    """`matmul` of two matrices."""
    _require_rank(2, "mm", a, b)
    return matmul(a, b, out_dtype, **options)


def bmm(
    a: Operand, b: Operand | Weights, out_dtype: DTypeLike | None = None, **options: Unpack[Options]
) -> Result:
    """`matmul` of two batches of matrices, with no broadcasting."""
    _require_rank(3, "bmm", a, b)
    return matmul(a, b, out_dtype, **options)


def addmm(
    c: Operand | float,
    a: Operand,
    b: Operand | Weights,
    beta: float = 1.0,
    alpha: float = 1.0,
    *,
    activation: str | None = None,
    out_dtype: DTypeLike | None = None,
    **options: Unpack[Options],
) -> Result:
    """beta * c + alpha * (a @ b) by PyTorch's rules: with beta 0, NaN in c does not count."""
    _require_rank(2, "addmm", a, b)
    return product(
        a, b, as_addend(c, "c"), Settings(out_dtype, activation, float(alpha), float(beta)), options
    )


@overload
def linear(  # type: ignore[overload-overlap]
    x: HostArray,
    w: HostArray | Weights,
    bias: Operand | float | None = None,
    activation: str | None = None,
    out_dtype: DTypeLike | None = None,
    residual: Operand | float | None = None,
    **options: Unpack[Options],
) -> Array: ...
@overload
def linear(
    x: Operand,
    w: Operand | Weights,
    bias: Operand | float | None = None,
    activation: str | None = None,
    out_dtype: DTypeLike | None = None,
    residual: Operand | float | None = None,
    **options: Unpack[Options],
) -> Tensor: ...
def linear(
    x: Operand,
    w: Operand | Weights,
    bias: Operand | float | None = None,
    activation: str | None = None,
    out_dtype: DTypeLike | None = None,
    residual: Operand | float | None = None,
    **options: Unpack[Options],
) -> Result:
    """activation(x @ W.T + bias) + residual, for x[..., K] and W[N, K].

    The activation is "relu", "gelu", "gelu_tanh" or "silu". W may be a plain array or tensor,
    but `Weights` are faster. Gated ones give activation(x @ Wg.T) * (x @ Wu.T) + residual.
    """
    addend = as_addend(bias, "bias")
    if isinstance(w, Weights):
        if addend is not None:
            if w._gated:
                raise ValueError("gated weights take no bias; a residual is added after the gate")
            if (n := w._operand.shape[-1]) % 4 and w._padded:
                addend = unpadded(addend, n)
    else:
        if len(shape := shape_of(w, "w")) < 2:
            raise ValueError(f"w has shape {shape}; expected Weights, or an array [N, K]")
        w = w.mT if isinstance(w, Tensor) else np.swapaxes(from_dlpack(w, "w"), -1, -2)
    return product(
        x, w, addend, Settings(out_dtype, activation), options, as_addend(residual, "residual")
    )


def explain(a: Operand, b: Operand | Weights, **options: Unpack[Options]) -> Explanation:
    """How `matmul` would run, and why the other routes lost."""
    plan = prepare(a, b, None, Settings(), options).call.plan
    return Explanation(plan.route, plan.explain())
