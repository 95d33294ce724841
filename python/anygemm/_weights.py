"""Constant weights, packed once."""

import math

from numpy.typing import ArrayLike

from . import _native
from ._device import device
from ._layout import DType, Layout, Shape
from ._planning import plan_cache
from ._tensor import as_tensor


class Weights:
    """W[N, K], or a batch of them, on the GPU in the layout that kernels read fastest."""

    __slots__ = ("_handle", "_operand", "_plan")

    def __init__(self, handle: _native.Weights, dtype: DType, shape: Shape) -> None:
        """Use one of the from_ methods."""
        *batch, n, k = shape
        self._handle = handle
        self._operand = Layout(dtype, (*batch, k, n), (*Layout.dense(dtype, shape[:-2]).strides, 0, 0))
        self._plan = plan_cache(handle)

    @staticmethod
    def from_float(w: ArrayLike) -> "Weights":
        """Packs W[..., N, K]. For a [K, N] source, pass its transpose, which costs no copy."""
        values = as_tensor(w, "w")
        if values.ndim < 2 or not all(values.shape[:-2]):
            raise ValueError(f"w has shape {values.shape}; expected [N, K], or a batch of them")
        *batch, n, k = values.shape
        dtype, _, strides = values._layout
        if strides[:-2] != Layout.dense(dtype, values.shape).strides[:-2]:
            return Weights.from_float(values.numpy().copy())  # Its batch is broadcast.
        desc = _native.WeightsDesc()
        desc.n, desc.k, desc.count = n, k, math.prod(batch)
        desc.values = Layout(dtype, (desc.count, n, k), (n * k, *strides[-2:])).matrix()
        return Weights(_native.Weights(device(), desc, values._buffer), dtype, values.shape)

    @property
    def shape(self) -> Shape:
        return self._operand.transposed().shape

    @property
    def nbytes(self) -> int:
        """The GPU memory that they take."""
        return self._handle.size

    def __repr__(self) -> str:
        return f"anygemm.Weights(shape={self.shape}, nbytes={self.nbytes})"
