"""A linear layer's gradients, and the quantisers that turn float weights back into codes."""

import math
from typing import Unpack

import numpy as np
from numpy.typing import DTypeLike

from ._dlpack import from_dlpack
from ._layout import Shape
from ._planning import Settings
from ._product import Operand, Options, Result, product
from ._quantizing import quantized
from ._sources import Source
from ._tensor import Tensor, reshaped
from ._weights import Weights


def _like(given: Operand, source: Source) -> list[Result]:
    tensors = [tensor for tensor in source.tensors if tensor is not None]
    return [tensor if isinstance(given, Tensor) else tensor.numpy() for tensor in tensors]


def _reshaped(x: Result, shape: Shape) -> Result:
    return reshaped(x, shape) if isinstance(x, Tensor) else np.reshape(x, shape)


def _as_rows(x: Result) -> Result:
    *leading, width = np.shape(x)
    return _reshaped(x, (math.prod(leading), width))


def linear_backward(
    dy: Operand, w: Weights, out_dtype: DTypeLike | None = None, **options: Unpack[Options]
) -> Result:
    """dx = dy @ W, for weights of any scheme. With q4gsw, this is linear_q4gsw_backward."""
    if not isinstance(w, Weights):
        raise TypeError(f"w is {type(w).__name__}; expected Weights. For an array, use matmul")
    return product(dy, w, None, Settings(out_dtype, backward=True), options)


def linear_dW(
    dy: Operand, x: Operand, out_dtype: DTypeLike | None = None, **options: Unpack[Options]
) -> Result:
    """dW[N, K] = dy.T @ x, summed over the leading axes of dy[..., N] and x[..., K]."""
    left, right = from_dlpack(dy, "dy"), from_dlpack(x, "x")
    if np.shape(left)[:-1] != np.shape(right)[:-1] or 0 in (np.ndim(left), np.ndim(right)):
        raise ValueError(
            f"dy has shape {np.shape(left)} and x {np.shape(right)}; only the last size may differ"
        )
    return product(_as_rows(left).T, _as_rows(right), None, Settings(out_dtype), options)


def q4gsw_requant(
    latent: Operand, scales: Operand, group_size: int, into: Weights | None = None
) -> Result:
    """The q4gsw codes of latent[N, K] at fixed scales. They also refresh `into`, on the GPU."""
    if not isinstance(into, Weights | None):
        raise TypeError(f"into is {type(into).__name__}; expected Weights")
    source = quantized(latent, "q4gsw", group_size, scales)
    if into is not None:
        into._update(source)
    return _like(latent, source)[0]


def quantize_q4gsw(w: Operand, group_size: int = 32) -> tuple[Result, Result]:
    """The codes [N, K/2] and scales [K/group_size, N] that are nearest to W[N, K]."""
    codes, scales = _like(w, quantized(w, "q4gsw", group_size))
    return codes, scales


def quantize_q8csw(w: Operand) -> tuple[Result, Result]:
    """The codes [N, K] and scales [N] that are nearest to W[N, K]."""
    codes, scales = _like(w, quantized(w, "q8csw", 0))
    return codes, _reshaped(scales, codes.shape[:-1])
