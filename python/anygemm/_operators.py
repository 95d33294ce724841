"""The operators. Each is a case of activation(alpha * a @ b + beta * c)."""

from typing import Any, NamedTuple, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._device import device
from ._planning import Settings, plan_cache
from ._tensor import Tensor, as_tensor, view
from ._weights import Weights

Array = NDArray[Any]
Operand = Array | Tensor

_plan_live = plan_cache(None)


class Options(TypedDict, total=False):
    """Keywords that every operator takes."""

    allow_f16_operands: bool
    """float32 operands may be rounded to float16, to reach the matrix units."""
    allow_f16_sums: bool
    """Products of float16 may be summed in float16."""
    route: str
    """Forces "matrix", "tiled" or "skinny"."""


class Explanation(NamedTuple):
    route: str
    text: str

    def __str__(self) -> str:
        return self.text


def _addend(c: ArrayLike | None, name: str) -> Tensor | None:
    if c is None:
        return None
    return as_tensor(np.float32(c) if isinstance(c, int | float) else c, name)


def _product(a: Operand, b: Operand | Weights, c: Tensor | None, settings: Settings) -> Operand:
    left = as_tensor(a, "a")
    c_layout, c_buffer = (None, None) if c is None else (c._layout, c._buffer)
    if isinstance(b, Weights):
        call = b._plan(left._layout, b._operand, c_layout, settings)
        b_buffer, weights = None, b._handle
    else:
        right = as_tensor(b, "b")
        call = _plan_live(left._layout, right._layout, c_layout, settings)
        b_buffer, weights = right._buffer, None
    out = view(_native.Buffer(device(), call.out_bytes), call.out)
    call.plan.run(left._buffer, b_buffer, weights, c_buffer, out._buffer)
    return out if a is left or isinstance(b, Tensor) else out.numpy()


def _require_rank(rank: int, operator: str, a: Operand, b: Operand | Weights) -> None:
    shapes = np.shape(a), b.shape if isinstance(b, Weights) else np.shape(b)
    if any(len(shape) != rank for shape in shapes) or shapes[0][:-2] != shapes[1][:-2]:
        expected = "two matrices" if rank == 2 else "two equally long batches of matrices"
        raise ValueError(f"{operator} takes {expected}, not {shapes[0]} and {shapes[1]}")


@overload
def matmul(
    a: Array, b: Array | Weights, out_dtype: DTypeLike | None = None, **options: Unpack[Options]
) -> Array: ...
@overload
def matmul(
    a: Operand, b: Operand | Weights, out_dtype: DTypeLike | None = None, **options: Unpack[Options]
) -> Tensor: ...
def matmul(
    a: Operand, b: Operand | Weights, out_dtype: DTypeLike | None = None, **options: Unpack[Options]
) -> Operand:
    """a @ b by NumPy's rules. With packed weights W[N, K] as b, it is a @ W.T, like `linear`."""
    return _product(a, b, None, Settings(out_dtype, **options))


def mm(
    a: Operand, b: Operand | Weights, out_dtype: DTypeLike | None = None, **options: Unpack[Options]
) -> Operand:
    """`matmul` of two matrices."""
    _require_rank(2, "mm", a, b)
    return matmul(a, b, out_dtype, **options)


def bmm(
    a: Operand, b: Operand | Weights, out_dtype: DTypeLike | None = None, **options: Unpack[Options]
) -> Operand:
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
) -> Operand:
    """beta * c + alpha * (a @ b) by PyTorch's rules: with beta 0, NaN in c does not count."""
    _require_rank(2, "addmm", a, b)
    return _product(a, b, _addend(c, "c"), Settings(out_dtype, activation, alpha, beta, **options))


@overload
def linear(
    x: Array,
    w: Array | Weights,
    bias: Operand | float | None = None,
    activation: str | None = None,
    out_dtype: DTypeLike | None = None,
    **options: Unpack[Options],
) -> Array: ...
@overload
def linear(
    x: Operand,
    w: Operand | Weights,
    bias: Operand | float | None = None,
    activation: str | None = None,
    out_dtype: DTypeLike | None = None,
    **options: Unpack[Options],
) -> Tensor: ...
def linear(
    x: Operand,
    w: Operand | Weights,
    bias: Operand | float | None = None,
    activation: str | None = None,
    out_dtype: DTypeLike | None = None,
    **options: Unpack[Options],
) -> Operand:
    """activation(x @ W.T + bias), for x[..., K] and W[N, K].

    The activation is "relu", "gelu", "gelu_tanh" or "silu". W may be a plain array or tensor,
    but `Weights` are faster.
    """
    if not isinstance(w, Weights):
        if np.ndim(w) < 2:
            raise ValueError(f"w has shape {np.shape(w)}; expected Weights, or an array [N, K]")
        w = w.mT if isinstance(w, Tensor) else np.swapaxes(w, -1, -2)
    return _product(x, w, _addend(bias, "bias"), Settings(out_dtype, activation, **options))


def explain(a: Operand, b: Operand | Weights, **options: Unpack[Options]) -> Explanation:
    """How `matmul` would run, and why the other routes lost."""
    left, settings = as_tensor(a, "a")._layout, Settings(**options)
    if isinstance(b, Weights):
        call = b._plan(left, b._operand, None, settings)
    else:
        call = _plan_live(left, as_tensor(b, "b")._layout, None, settings)
    return Explanation(call.plan.route, call.plan.explain())
