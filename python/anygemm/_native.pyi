from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

version: str

_Buffers = tuple[Buffer | None, ...]

def view_bits(tensor: object, /) -> tuple[NDArray[Any], int]:
    """A DLPack host tensor as unsigned integers of the same width, and its DLDataTypeCode."""

class Device:
    @property
    def name(self) -> str: ...
    @property
    def notice(self) -> str: ...
    def save_cache(self) -> None: ...
    def finish(self) -> None: ...

class Buffer:
    def __init__(self, device: Device, size: int, /) -> None: ...
    def write(self, data: NDArray[np.uint8], /) -> None: ...
    def read(self, data: NDArray[np.uint8], /) -> None: ...

class Matrix:
    def __init__(
        self, type: int, row_stride: int, column_stride: int, batch_strides: Sequence[int], /
    ) -> None: ...

class WeightsDesc:
    values: Matrix
    scales: Matrix
    zero_points: Matrix
    gated: int
    storage: int
    def __init__(self, scheme: str, n: int, k: int, count: int, group_size: int, /) -> None: ...
    def shapes(self) -> list[tuple[int, int]]: ...

class Weights:
    """Its buffers are the values, the scales and the zero points."""

    def __init__(self, device: Device, desc: WeightsDesc, buffers: _Buffers, /) -> None: ...
    def update(self, desc: WeightsDesc, buffers: _Buffers, /) -> None: ...
    @property
    def size(self) -> int: ...
    @property
    def storage(self) -> int: ...

def quantize(
    device: Device, floats: Matrix, desc: WeightsDesc, buffers: _Buffers, keep_scales: bool, /
) -> None:
    """Its buffers are the floats, the values and the scales."""

class Affine:
    def __init__(self, scale: float, zero_point: int, /) -> None: ...

class Gemm:
    a: Matrix
    b: Matrix
    c: Matrix
    out: Matrix
    alpha: float
    beta: float
    activation: int
    flags: int
    backward: int
    quantize: int
    a_affine: Affine
    b_affine: Affine
    out_affine: Affine
    a_scales: Matrix
    a_zero_points: Matrix
    residual: Matrix
    expert_ids: Matrix
    def __init__(self, batch: Sequence[int], m: int, n: int, k: int, /) -> None: ...

class Plan:
    def __init__(self, device: Device, gemm: Gemm, weights: Weights | None, route: str) -> None: ...
    @property
    def route(self) -> str: ...
    def explain(self) -> str: ...
    def run(self, weights: Weights | None, buffers: _Buffers) -> None:
        """Its buffers are out, a, b, c, the residual, the ids, and a's scales and zero points."""
