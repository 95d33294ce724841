from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

version: str

class Device:
    @property
    def name(self) -> str: ...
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
    n: int
    k: int
    count: int
    values: Matrix

class Weights:
    def __init__(self, device: Device, desc: WeightsDesc, values: Buffer, /) -> None: ...
    @property
    def size(self) -> int: ...

class Gemm:
    a: Matrix
    b: Matrix
    c: Matrix
    out: Matrix
    alpha: float
    beta: float
    activation: int
    flags: int
    def __init__(self, batch: Sequence[int], m: int, n: int, k: int, /) -> None: ...

class Plan:
    def __init__(self, device: Device, gemm: Gemm, weights: Weights | None, route: str) -> None: ...
    @property
    def route(self) -> str: ...
    def explain(self) -> str: ...
    def run(
        self, a: Buffer, b: Buffer | None, weights: Weights | None, c: Buffer | None, out: Buffer
    ) -> None: ...
