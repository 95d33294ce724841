"""From NumPy's rules for shapes and types to a plan."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from . import _native
from ._device import device
from ._layout import BYTES, FLOATS, DType, Layout, checked_dtype

# In the order of ag_activation.
_ACTIVATIONS = [None, "relu", "gelu", "gelu_tanh", "silu"]
_QUANTIZE_FIXED, _QUANTIZE_PER_ROW, _QUANTIZE_GIVEN_ROWS = 1, 2, 3


class Rows(NamedTuple):
    """A scale and a zero point for each row of a."""

    scales: Layout
    zero_points: Layout


class Settings(NamedTuple):
    """All that decides a plan, besides the operands' layouts."""

    out_dtype: DTypeLike | None = None
    activation: str | None = None
    alpha: float = 1.0
    beta: float = 1.0
    backward: bool = False
    allow_f16_operands: bool = False
    allow_f16_sums: bool = False
    route: str = "auto"
    a_quant: str | tuple[float, int] | Rows | None = None
    b_quant: tuple[float, int] | None = None
    out_quant: tuple[float, int] | None = None


class Call(NamedTuple):
    plan: _native.Plan
    out: Layout
    out_bytes: int


def _out_dtype(a: DType, b: DType, packed: bool, fused: bool, settings: Settings) -> DType:
    if settings.out_dtype is not None:
        return checked_dtype(np.dtype(settings.out_dtype), "out_dtype")
    if settings.out_quant is not None:
        return a if a in BYTES else np.dtype(np.int8)
    if a in FLOATS:
        return a if packed or b not in FLOATS or a == b else np.dtype(np.float32)
    scales = [q[0] for q in (settings.a_quant, settings.b_quant) if q] + [settings.alpha]
    bare = b in BYTES and not fused and settings.activation in (None, "none") and set(scales) == {1}
    return np.dtype(np.int32 if bare else np.float32)


def _describe_epilogue(gemm: _native.Gemm, out: DType, settings: Settings) -> None:
    activation = None if settings.activation == "none" else settings.activation
    if activation not in _ACTIVATIONS:
        raise ValueError(f"activation is {settings.activation!r}; expected one of {_ACTIVATIONS}")
    if (settings.out_quant is not None) != (out in BYTES):
        raise ValueError(f"out_dtype is {out}: int8 and uint8 need out_quant, and others take none")
    gemm.activation = _ACTIVATIONS.index(activation)
    gemm.alpha, gemm.beta = settings.alpha, settings.beta
    gemm.out_affine = _native.Affine(*settings.out_quant or (1, 0))


def _describe_a_quant(
    gemm: _native.Gemm, a: Layout, by_rows: Callable[[Layout], _native.Matrix], settings: Settings
) -> None:
    def column(layout: Layout) -> _native.Matrix:
        if layout.shape[-1:] != (1,) or len(layout.shape) < len(a.shape):
            layout = layout.with_axis(len(layout.shape))
        return by_rows(layout.broadcast_to((*a.shape[:-1], 1), "a_quant"))

    gemm.a_affine = _native.Affine(1, 0)
    match settings.a_quant:
        case "per_row":
            gemm.quantize = _QUANTIZE_PER_ROW
        case Rows(scales, zero_points):
            gemm.quantize = _QUANTIZE_GIVEN_ROWS
            gemm.a_scales, gemm.a_zero_points = column(scales), column(zero_points)
        case (float(scale), int(zero_point)):
            gemm.quantize = _QUANTIZE_FIXED if a.dtype in FLOATS else 0
            gemm.a_affine = _native.Affine(scale, zero_point)
        case str(name):
            raise ValueError(f"a_quant is {name!r}; expected 'per_row' or (scale, zero_point)")


def _plan_product(
    weights: _native.Weights | None,
    gated: bool,
    a: Layout,
    b: Layout,
    c: Layout | None,
    residual: Layout | None,
    ids: Layout | None,
    settings: Settings,
) -> Call:
    shapes = f"cannot multiply shapes {a.shape} and {b.shape}"
    if not a.shape or not b.shape:
        raise ValueError(f"{shapes}: an operand is a scalar")
    checked_dtype(a.dtype, "a", FLOATS + BYTES)
    checked_dtype(b.dtype, "b", FLOATS + BYTES)
    rows, columns = a.shape[-2:-1], b.shape[1:][-1:]  # Empty for a vector.
    a, b = a if rows else a.with_axis(0), b if columns else b.with_axis(1)
    (m, k), (depth, n) = a.shape[-2:], b.shape[-2:]
    if k != depth:
        raise ValueError(f"{shapes}: the inner sizes are {k} and {depth}")
    if ids is None:
        try:
            batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
        except ValueError:
            raise ValueError(f"{shapes}: the batch sizes do not broadcast") from None
        leading = batch + rows
    else:
        m, batch, leading = ids.shape[0], ids.shape[1:], ids.shape
        b = Layout(b.dtype, b.shape[1:], b.strides[1:])  # The ids choose among its matrices.
    fused = gated or any(layout is not None for layout in (c, residual, ids))
    dtype = _out_dtype(a.dtype, b.dtype, weights is not None, fused, settings)
    out = Layout.dense(dtype, leading + columns)

    def by_rows(layout: Layout) -> _native.Matrix:
        if ids is not None and len(layout.shape) == 3:
            layout = layout.first_axes_swapped()  # [M, top, ...] is a batch of top matrices.
        return layout.broadcast_to((*batch, m, layout.shape[-1]), "a").matrix()

    def like_out(layout: Layout) -> _native.Matrix:
        layout = layout if rows else layout.with_axis(len(batch))
        return by_rows(layout if columns else layout.with_axis(len(batch) + 1))

    gemm = _native.Gemm(batch, m, n, k)
    gemm.a = by_rows(a)
    gemm.b = b.broadcast_to((*batch, k, n), "b").matrix()
    gemm.out = like_out(out)
    if c is not None:
        gemm.c = like_out(c.broadcast_to(out.shape, "the bias or c"))
    if residual is not None:
        gemm.residual = like_out(residual.broadcast_to(out.shape, "residual"))
    if ids is not None:
        gemm.expert_ids = by_rows(ids.with_axis(len(ids.shape)))
    gemm.backward = int(settings.backward)
    gemm.flags = bool(settings.allow_f16_operands) | bool(settings.allow_f16_sums) << 1
    gemm.b_affine = _native.Affine(*settings.b_quant or (1, 0))
    _describe_a_quant(gemm, a, by_rows, settings)
    _describe_epilogue(gemm, dtype, settings)
    return Call(_native.Plan(device(), gemm, weights, str(settings.route)), out, out.nbytes)


def planner(weights: _native.Weights | None, gated: bool = False) -> Callable[..., Call]:
    """Plans from the layouts of a, b, c, a residual and expert ids, and remembers recent plans.

    With weights, b has batch strides in whole matrices. Each set of weights has its own planner,
    so that no cache keeps weights alive.
    """
    return functools.lru_cache(maxsize=1024)(functools.partial(_plan_product, weights, gated))
