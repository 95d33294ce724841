"""From NumPy's rules for shapes and types to a plan."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from . import _native
from ._device import device
from ._layout import DType, Layout, checked_dtype

# In the order of ag_activation.
_ACTIVATIONS = [None, "relu", "gelu", "gelu_tanh", "silu"]


class Settings(NamedTuple):
    """All that decides a plan, besides the layouts."""

    out_dtype: DTypeLike | None = None
    activation: str | None = None
    alpha: float = 1.0
    beta: float = 1.0
    allow_f16_operands: bool = False
    allow_f16_sums: bool = False
    route: str = "auto"


class Call(NamedTuple):
    plan: _native.Plan
    out: Layout
    out_bytes: int


def promoted(*dtypes: DType) -> DType:
    """float32 holds any mix of the three float types."""
    return dtypes[0] if len(set(dtypes)) == 1 else np.dtype(np.float32)


def _out_dtype(a: Layout, b: Layout, packed: bool, settings: Settings) -> DType:
    if settings.out_dtype is not None:
        return checked_dtype(np.dtype(settings.out_dtype), "out_dtype")
    return a.dtype if packed else promoted(a.dtype, b.dtype)


def _describe(gemm: _native.Gemm, settings: Settings) -> None:
    if settings.activation not in _ACTIVATIONS:
        raise ValueError(f"activation is {settings.activation!r}; expected one of {_ACTIVATIONS}")
    gemm.activation = _ACTIVATIONS.index(settings.activation)
    gemm.alpha, gemm.beta = settings.alpha, settings.beta
    gemm.flags = bool(settings.allow_f16_operands) | bool(settings.allow_f16_sums) << 1


def plan_product(
    weights: _native.Weights | None, a: Layout, b: Layout, c: Layout | None, settings: Settings
) -> Call:
    """Plans a @ b + c. With weights, b is their transpose, with batch strides in matrices."""
    shapes = f"cannot multiply shapes {a.shape} and {b.shape}"
    if not a.shape or not b.shape:
        raise ValueError(f"{shapes}: an operand is a scalar")
    rows, columns = a.shape[-2:-1], b.shape[1:][-1:]  # Empty for a vector.
    a, b = a if rows else a.with_axis(0), b if columns else b.with_axis(1)
    (m, k), (depth, n) = a.shape[-2:], b.shape[-2:]
    if k != depth:
        raise ValueError(f"{shapes}: the inner sizes are {k} and {depth}")
    try:
        batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    except ValueError:
        raise ValueError(f"{shapes}: the batch sizes do not broadcast") from None
    out = Layout.dense(_out_dtype(a, b, weights is not None, settings), batch + rows + columns)

    def like_out(layout: Layout) -> _native.Matrix:
        layout = layout if rows else layout.with_axis(len(batch))
        return (layout if columns else layout.with_axis(len(batch) + 1)).matrix()

    gemm = _native.Gemm(batch, m, n, k)
    gemm.a = a.broadcast_to((*batch, m, k), "a").matrix()
    gemm.b = b.broadcast_to((*batch, k, n), "b").matrix()
    gemm.out = like_out(out)
    if c is not None:
        gemm.c = like_out(c.broadcast_to(out.shape, "the bias or c"))
    _describe(gemm, settings)
    return Call(_native.Plan(device(), gemm, weights, settings.route), out, out.nbytes)


def plan_cache(weights: _native.Weights | None) -> "functools._lru_cache_wrapper[Call]":
    """Each set of weights has its own, so that no cache keeps weights alive."""
    return functools.lru_cache(maxsize=1024)(functools.partial(plan_product, weights))
