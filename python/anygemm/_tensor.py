"""Arrays on the GPU."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._device import device
from ._dlpack import HostArray, TensorLike, from_dlpack
from ._layout import TYPES, DType, Layout, Shape, checked_dtype

if TYPE_CHECKING:
    from ._weights import Weights


class Tensor:
    """An array on the GPU. `Tensor(array)` copies one there, and `numpy()` copies it back."""

    __slots__ = ("_buffer", "_layout")
    __array_priority__ = 1  # Makes NumPy leave `array @ tensor` to us.
    _buffer: _native.Buffer
    _layout: Layout

    def __init__(self, array: TensorLike) -> None:
        source = as_tensor(array, "array")
        self._buffer, self._layout = source._buffer, source._layout

    @property
    def shape(self) -> Shape:
        return self._layout.shape

    @property
    def ndim(self) -> int:
        return len(self._layout.shape)

    @property
    def dtype(self) -> DType:
        return self._layout.dtype

    @property
    def mT(self) -> "Tensor":
        """A view with the last two axes swapped."""
        return view(self._buffer, self._layout.transposed())

    @property
    def T(self) -> "Tensor":
        """The transpose of a matrix, as a view."""
        if self.ndim > 2:
            raise ValueError(f"T is for matrices, and the shape is {self.shape}: use mT")
        return self.mT

    def numpy(self) -> NDArray[Any]:
        """Waits for the calls that write this tensor, and copies it to the host."""
        device()  # In a forked child it raises, where reading would hang.
        dtype, shape, strides = self._layout
        data = np.empty(self._layout.nbytes, np.uint8)
        self._buffer.read(data)
        array = np.ndarray(shape, dtype, data, strides=[s * dtype.itemsize for s in strides])
        return array.copy() if 0 in strides else array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a tensor is on the GPU, so reading it makes a copy")
        return np.asarray(self.numpy(), dtype)

    def __matmul__(self, other: "HostArray | Tensor | Weights") -> "Tensor":
        from ._operators import matmul  # It imports this module.

        return matmul(self, other)

    def __rmatmul__(self, other: HostArray) -> "Tensor":
        return as_tensor(other, "a") @ self

    def __repr__(self) -> str:
        return f"anygemm.Tensor(shape={self.shape}, dtype={self.dtype})"


def view(buffer: _native.Buffer, layout: Layout) -> Tensor:
    tensor = Tensor.__new__(Tensor)
    tensor._buffer, tensor._layout = buffer, layout
    return tensor


def empty(dtype: DType, shape: Shape) -> Tensor:
    layout = Layout.dense(dtype, shape)
    return view(_native.Buffer(device(), layout.nbytes), layout)


def reshaped(tensor: Tensor, shape: Shape) -> Tensor:
    """A view, where the elements are in row-major order; otherwise a copy by way of the host."""
    if tensor.shape == shape:
        return tensor
    if not tensor._layout.is_dense:
        return Tensor(np.ascontiguousarray(tensor.numpy()).reshape(shape))
    return view(tensor._buffer, Layout.dense(tensor.dtype, shape))


def cropped(tensor: Tensor, width: int) -> Tensor:
    """A view of the first `width` elements along the last axis."""
    return view(tensor._buffer, tensor._layout._replace(shape=(*tensor.shape[:-1], width)))


def as_tensor(value: TensorLike, name: str, allowed: Sequence[DType] = TYPES) -> Tensor:
    """Uploads an array. Transposes and broadcast batches cost no copy on the host."""
    if isinstance(value, Tensor):
        if allowed is not TYPES:
            checked_dtype(value.dtype, name, allowed)
        return value
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError(f"{name} is a masked array, and its mask would be lost: use filled()")
    array = np.asarray(from_dlpack(value, name))
    dtype = checked_dtype(array.dtype.newbyteorder("="), name, allowed)
    if array.ndim > 1 and array.mT.flags.c_contiguous and not array.flags.c_contiguous:
        return as_tensor(array.mT, name).mT

    distinct = tuple(slice(None if stride else 1) for stride in array.strides[:-2])
    stored = np.asarray(array[distinct], dtype, order="C")
    buffer = _native.Buffer(device(), stored.nbytes)
    buffer.write(stored.reshape(-1).view(np.uint8))
    return view(buffer, Layout.dense(dtype, stored.shape).broadcast_to(array.shape, name))
