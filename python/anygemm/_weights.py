"""Constant weights, packed once."""

from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._device import device
from ._dlpack import HostArray, TensorLike
from ._layout import FLOATS, DType, Layout, Shape
from ._planning import planner
from ._quantizing import quantized
from ._sources import Source, as_matrix, plain_source, q4gsw_source, quantized_source
from ._tensor import as_tensor

_GGUF_TYPES = ["Q4_0", "Q8_0", "Q4_K", "Q5_K", "Q6_K", "MXFP4"]


class Weights:
    """W[N, K] on the GPU, in the layout that kernels read fastest. Quantised ones stay quantised.

    Each source may be a host array or a `Tensor`, and is not needed afterwards.
    """

    __slots__ = ("_handle", "_operand", "_padded", "_plan")
    __array_priority__ = 1  # Makes NumPy leave `array @ weights` to us.

    def __init__(self, source: Source, dtype: DType = FLOATS[0]) -> None:
        if not isinstance(source, Source):
            raise TypeError("use Weights.from_float, or another of the from_ methods")
        *batch, n, k = source.shape
        strides = Layout.dense(dtype, tuple(batch)).strides
        self._handle = _native.Weights(device(), source.desc, source.buffers)
        self._operand = Layout(dtype, (*batch, k, n), (*strides, 0, 0))
        self._padded = source.padded
        self._plan = planner(self._handle)

    @staticmethod
    def from_float(w: TensorLike) -> "Weights":
        """Packs W[..., N, K]. For a [K, N] source, pass its transpose, which costs no copy."""
        return Weights(plain_source(w, integers=False))

    @staticmethod
    def from_int(w: TensorLike) -> "Weights":
        """The same for int8 or uint8 with no scales, for integer products."""
        values = as_tensor(w, "w")
        return Weights(plain_source(values, integers=True), values.dtype)

    @staticmethod
    def from_q4gsw(codes: TensorLike, scales: TensorLike, group_size: int) -> "Weights":
        """uint8 [N, K/2] with even k in the low nibble, and scales [K/group_size, N]."""
        return Weights(q4gsw_source(codes, scales, group_size))

    @staticmethod
    def from_q8csw(codes: TensorLike, scales: TensorLike) -> "Weights":
        """int8 [N, K] and scales [N]. These are also the weights of _weight_int8pack_mm."""
        matrix = as_matrix(codes, "codes")
        return Weights(quantized_source("q8csw", matrix.shape, matrix, scales))

    @staticmethod
    def from_qcs4w(codes: TensorLike, scales: TensorLike) -> "Weights":
        """uint8 [N, K/2] with even k in the high nibble, and scales [N]."""
        matrix = as_matrix(codes, "codes")
        n, width = matrix.shape
        return Weights(quantized_source("qcs4w", (n, 2 * width), matrix, scales))

    @staticmethod
    def from_nbits(
        codes: TensorLike,
        scales: TensorLike,
        zero_points: TensorLike | None = None,
        *,
        shape: Shape,
        block_size: int,
        bits: int = 4,
    ) -> "Weights":
        """The inputs and attributes of ONNX Runtime's MatMulNBits. The shape is (N, K)."""
        if bits not in (4, 8):
            raise ValueError(f"bits is {bits}; expected 4 or 8")
        return Weights(
            quantized_source(f"nbits{bits}", shape, codes, scales, zero_points, block_size)
        )

    @staticmethod
    def from_gguf(raw: TensorLike | bytes, ggml_type: str | Enum, shape: Shape) -> "Weights":
        """A GGUF tensor's bytes. The shape is (N, K), which GGUF itself lists as (K, N)."""
        name = ggml_type.name if isinstance(ggml_type, Enum) else str(ggml_type).upper()
        if name not in _GGUF_TYPES:
            raise ValueError(f"the GGUF type is {name!r}; expected one of {_GGUF_TYPES}")
        data = (
            np.frombuffer(raw, np.uint8) if isinstance(raw, bytes | bytearray | memoryview) else raw
        )
        return Weights(quantized_source(name, shape, data))

    @staticmethod
    def quantize(w: TensorLike, scheme: str = "q4gsw", group_size: int = 32) -> "Weights":
        """Rounds float W[N, K] to "q4gsw" or "q8csw", and packs it."""
        return Weights(quantized(w, scheme, group_size))

    @property
    def shape(self) -> Shape:
        return self._operand.transposed().shape

    @property
    def nbytes(self) -> int:
        """The GPU memory that they take."""
        return self._handle.size

    def __rmatmul__(self, x: HostArray) -> NDArray[Any]:
        return (as_tensor(x, "a") @ self).numpy()

    def __repr__(self) -> str:
        return f"anygemm.Weights(shape={self.shape}, nbytes={self.nbytes})"
