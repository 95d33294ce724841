"""How an array lies in a buffer, and the same in the C library's terms."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from . import _native

DType = np.dtype[Any]
Shape = tuple[int, ...]

# In the order of ag_type, which starts at 1.
FLOATS = [np.dtype(t) for t in (np.float32, np.float16, ml_dtypes.bfloat16)]
BYTES = [np.dtype(np.int8), np.dtype(np.uint8)]
TYPES = [*FLOATS, *BYTES, np.dtype(np.int32)]


def checked_dtype(dtype: DType, name: str, allowed: Sequence[DType] = TYPES) -> DType:
    if dtype not in allowed:
        hint = (
            "; convert it with .astype(np.float32)"
            if FLOATS[0] in allowed and name != "out_dtype"
            else ""
        )
        raise TypeError(f"{name} is {dtype}, not {' or '.join(map(str, allowed))}{hint}")
    return dtype


class Layout(NamedTuple):
    dtype: DType
    shape: Shape
    strides: Shape  # In elements.

    @staticmethod
    def dense(dtype: DType, shape: Shape) -> "Layout":
        return Layout(dtype, shape, tuple(math.prod(shape[i + 1 :]) for i in range(len(shape))))

    @property
    def nbytes(self) -> int:
        """From the first element to the end of the last."""
        last = sum((size - 1) * step for size, step in zip(self.shape, self.strides, strict=True))
        return (last + 1) * self.dtype.itemsize if all(self.shape) else 0

    @property
    def is_dense(self) -> bool:
        dense = Layout.dense(self.dtype, self.shape).strides
        return all(
            n == 1 or a == b for n, a, b in zip(self.shape, self.strides, dense, strict=True)
        )

    def transposed(self) -> "Layout":
        """With the last two axes swapped."""
        shape, strides = self.shape, self.strides
        return Layout(self.dtype, shape[:-2] + shape[:-3:-1], strides[:-2] + strides[:-3:-1])

    def first_axes_swapped(self) -> "Layout":
        shape, strides = self.shape, self.strides
        return Layout(self.dtype, shape[1::-1] + shape[2:], strides[1::-1] + strides[2:])

    def with_axis(self, position: int) -> "Layout":
        """With a new axis of size 1."""
        shape, strides = list(self.shape), list(self.strides)
        shape.insert(position, 1)
        strides.insert(position, 1)
        return Layout(self.dtype, tuple(shape), tuple(strides))

    def broadcast_to(self, shape: Shape, name: str) -> "Layout":
        missing = len(shape) - len(self.shape)
        if missing < 0 or any(
            own not in (1, n) for own, n in zip(self.shape, shape[missing:], strict=True)
        ):
            raise ValueError(f"{name} has shape {self.shape}, which does not broadcast to {shape}")
        axes = zip(self.shape, shape[missing:], self.strides, strict=True)
        strides = tuple(stride if own == size else 0 for own, size, stride in axes)
        return Layout(self.dtype, shape, (0,) * missing + strides)

    def matrix(self) -> _native.Matrix:
        *batch, row, column = self.strides
        return _native.Matrix(TYPES.index(self.dtype) + 1, row, column, batch)
