"""Rounds float weights to q4gsw's or q8csw's own tensors, on the GPU."""

import operator

import numpy as np

from . import _native
from ._device import device
from ._dlpack import TensorLike
from ._layout import FLOATS
from ._sources import Source, as_matrices, quantized_source, round_up, stacked
from ._tensor import empty


def quantized(
    w: TensorLike, scheme: str, group_size: int, scales: TensorLike | None = None
) -> Source:
    """Without `scales`, it finds the smallest at which no weight is clipped, in w's type."""
    floats, matrix = stacked(as_matrices(w, "w", FLOATS))
    *batch, n, k = floats.shape
    if scheme == "q4gsw":
        codes = empty(np.dtype(np.uint8), (*batch, n, round_up(k, 2) // 2))
        groups = k // max(operator.index(group_size), 1)
    elif scheme == "q8csw":
        codes, groups, group_size = empty(np.dtype(np.int8), floats.shape), 1, 0
    else:
        raise ValueError(f"scheme is {scheme!r}; expected 'q4gsw' or 'q8csw'")
    given = empty(floats.dtype, (*batch, groups, n)) if scales is None else scales
    source = quantized_source(scheme, floats.shape, codes, given, group_size=group_size)
    buffers = (floats._buffer, *source.buffers)
    _native.quantize(device(), matrix, source.desc, buffers, scales is not None)
    return source
