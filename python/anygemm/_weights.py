"""Constant weights, packed once."""

from enum import Enum
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._device import device
from ._dlpack import HostArray, TensorLike
from ._layout import FLOATS, DType, Layout, Shape
from ._planning import planner
from ._quantizing import quantized
from ._sources import Source, as_matrices, plain_source, q4gsw_source, quantized_source
from ._tensor import as_tensor

_GGUF_TYPES = ["Q4_0", "Q8_0", "Q4_K", "Q5_K", "Q6_K", "MXFP4"]
_STORAGES = ["buffer", "image"]  # In the order of ag_storage.


class Packing(TypedDict, total=False):
    """Keywords that every constructor of `Weights` takes."""

    gated: bool
    """The last batch axis holds a gate Wg and then a Wu. Each pair becomes one matrix of weights,
    whose product is activation(x @ Wg.T) * (x @ Wu.T)."""
    storage: str
    """With "image", they go into a 2D image if the device has one that is large enough."""


class Weights:
    """W[N, K] on the GPU, in the layout that kernels read fastest. Quantised ones stay quantised.

    Each source may be a host array or a `Tensor`, and is not needed afterwards. Leading axes
    make a batch of matrices, such as the experts of `grouped_linear`.
    """

    __slots__ = ("_gated", "_handle", "_operand", "_padded", "_plan")
    __array_priority__ = 1  # Makes NumPy leave `array @ weights` to us.

    def __init__(
        self,
        source: Source,
        dtype: DType = FLOATS[0],
        *,
        gated: bool = False,
        storage: str = "buffer",
    ) -> None:
        if not isinstance(source, Source):
            raise TypeError("use Weights.from_float, or another of the from_ methods")
        if storage not in _STORAGES:
            raise ValueError(f"storage is {storage!r}; expected one of {_STORAGES}")
        *batch, n, k = source.shape
        if gated:
            if batch[-1:] != [2]:
                raise ValueError(
                    f"gated weights are [..., 2, N, K], gate and then up, not {source.shape}"
                )
            batch.pop()
        self._gated = bool(gated)
        source.desc.gated, source.desc.storage = int(self._gated), _STORAGES.index(storage)
        strides = Layout.dense(dtype, tuple(batch)).strides
        self._handle = _native.Weights(device(), source.desc, source.buffers)
        self._operand = Layout(dtype, (*batch, k, n), (*strides, 0, 0))
        self._padded = source.padded
        self._plan = planner(self._handle, self._gated)

    def _update(self, source: Source) -> None:
        source.desc.gated, source.desc.storage = int(self._gated), self._handle.storage
        self._handle.update(source.desc, source.buffers)

    @staticmethod
    def from_float(w: TensorLike, **packing: Unpack[Packing]) -> "Weights":
        """Packs W[..., N, K]. For a [K, N] source, pass its transpose, which costs no copy."""
        return Weights(plain_source(w, integers=False), **packing)

    @staticmethod
    def from_int(w: TensorLike, **packing: Unpack[Packing]) -> "Weights":
        """The same for int8 or uint8 with no scales, for integer products."""
        values = as_tensor(w, "w")
        return Weights(plain_source(values, integers=True), values.dtype, **packing)

    @staticmethod
    def from_q4gsw(
        codes: TensorLike, scales: TensorLike, group_size: int, **packing: Unpack[Packing]
    ) -> "Weights":
        """uint8 [N, K/2] with even k in the low nibble, and scales [K/group_size, N]."""
        return Weights(q4gsw_source(codes, scales, group_size), **packing)

    @staticmethod
    def from_q8csw(codes: TensorLike, scales: TensorLike, **packing: Unpack[Packing]) -> "Weights":
        """int8 [N, K] and scales [N]. These are also the weights of _weight_int8pack_mm."""
        matrix = as_matrices(codes, "codes")
        return Weights(quantized_source("q8csw", matrix.shape, matrix, scales), **packing)

    @staticmethod
    def from_qcs4w(codes: TensorLike, scales: TensorLike, **packing: Unpack[Packing]) -> "Weights":
        """uint8 [N, K/2] with even k in the high nibble, and scales [N]."""
        matrix = as_matrices(codes, "codes")
        *rows, width = matrix.shape
        return Weights(quantized_source("qcs4w", (*rows, 2 * width), matrix, scales), **packing)

    @staticmethod
    def from_nbits(
        codes: TensorLike,
        scales: TensorLike,
        zero_points: TensorLike | None = None,
        *,
        shape: Shape,
        block_size: int,
        bits: int = 4,
        **packing: Unpack[Packing],
    ) -> "Weights":
        """The inputs and attributes of ONNX Runtime's MatMulNBits. The shape is (..., N, K)."""
        if bits not in (4, 8):
            raise ValueError(f"bits is {bits}; expected 4 or 8")
        return Weights(
            quantized_source(f"nbits{bits}", shape, codes, scales, zero_points, block_size),
            **packing,
        )

    @staticmethod
    def from_gguf(
        raw: TensorLike | bytes, ggml_type: str | Enum, shape: Shape, **packing: Unpack[Packing]
    ) -> "Weights":
        """A GGUF tensor's bytes. The shape is (..., N, K), which GGUF itself lists in reverse."""
        name = ggml_type.name if isinstance(ggml_type, Enum) else str(ggml_type).upper()
        if name not in _GGUF_TYPES:
            raise ValueError(f"the GGUF type is {name!r}; expected one of {_GGUF_TYPES}")
        data = (
            np.frombuffer(raw, np.uint8) if isinstance(raw, bytes | bytearray | memoryview) else raw
        )
        return Weights(quantized_source(name, shape, data), **packing)

    @staticmethod
    def quantize(
        w: TensorLike, scheme: str = "q4gsw", group_size: int = 32, **packing: Unpack[Packing]
    ) -> "Weights":
        """Rounds float W[..., N, K] to "q4gsw" or "q8csw", and packs it."""
        return Weights(quantized(w, scheme, group_size), **packing)

    @property
    def shape(self) -> Shape:
        """(..., N, K). Gated weights lack their source's axis of two."""
        return self._operand.transposed().shape

    @property
    def gated(self) -> bool:
        return self._gated

    @property
    def storage(self) -> str:
        """Where they are: "buffer" or "image"."""
        return _STORAGES[self._handle.storage]

    @property
    def nbytes(self) -> int:
        """The GPU memory that they take."""
        return self._handle.size

    def __rmatmul__(self, x: HostArray) -> NDArray[Any]:
        return (as_tensor(x, "a") @ self).numpy()

    def __repr__(self) -> str:
        gated = ", gated=True" if self._gated else ""
        return f"anygemm.Weights(shape={self.shape}, nbytes={self.nbytes}{gated})"
