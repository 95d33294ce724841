"""A scheme's tensors, checked against the shapes that the library expects of them."""

import math
import operator
from typing import NamedTuple

import numpy as np

from . import _native
from ._dlpack import TensorLike
from ._layout import BYTES, FLOATS, Layout, Shape
from ._tensor import Tensor, as_tensor, cropped, reshaped


class Source(NamedTuple):
    desc: _native.WeightsDesc
    tensors: tuple[Tensor | None, ...]
    shape: Shape
    padded: bool = False
    """Whether the scheme's exporter pads scales and biases."""

    @property
    def buffers(self) -> tuple[_native.Buffer | None, ...]:
        return tuple(None if tensor is None else tensor._buffer for tensor in self.tensors)


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def unpadded(tensor: Tensor, width: int) -> Tensor:
    """ExecuTorch's exporter pads scales and biases to a multiple of 4."""
    return cropped(tensor, width) if tensor.shape[-1:] == (round_up(width, 4),) else tensor


def as_matrix(value: TensorLike, name: str) -> Tensor:
    tensor = as_tensor(value, name)
    if tensor.ndim != 2:
        raise ValueError(f"{name} has shape {tensor.shape}; expected a matrix")
    return tensor


def _fitted(tensor: Tensor, shape: Shape, name: str, whose: str) -> Tensor:
    """Takes a flattened tensor too, but not a matrix with other sides, which may be transposed."""
    count = math.prod(tensor.shape)
    rows = {math.prod(tensor.shape[:axes]) for axes in range(1, tensor.ndim)}
    turned = rows and shape[0] not in rows and 1 not in shape
    if count != math.prod(shape) or turned:
        unit = "bytes" if tensor.dtype in BYTES else "elements"
        raise ValueError(
            f"{name} has shape {tensor.shape}, {count} {unit}; "
            f"{whose} need {shape}, {math.prod(shape)} {unit}"
        )
    return reshaped(tensor, shape)


def quantized_source(
    scheme: str,
    shape: Shape,
    codes: TensorLike,
    scales: TensorLike | None = None,
    zero_points: TensorLike | None = None,
    group_size: int = 0,
) -> Source:
    sizes = [operator.index(size) for size in (*shape, group_size)]
    if len(sizes) != 3 or min(sizes) < 0 or max(sizes) >= 2**63:
        raise ValueError(f"expected a shape (N, K) and a group size, not {shape} and {group_size}")
    desc = _native.WeightsDesc(scheme, sizes[0], sizes[1], 1, sizes[2])
    whose = f"{scheme} weights {tuple(shape)}" + (
        f" in groups of {group_size}" if group_size else ""
    )
    padded = scheme in ("q4gsw", "q8csw")
    fields = {
        "values": ("codes", codes, BYTES[:1] if scheme == "q8csw" else BYTES[1:]),
        "scales": ("scales", scales, FLOATS),
        "zero_points": ("zero_points", zero_points, [BYTES[1], *FLOATS]),
    }
    tensors: dict[str, Tensor] = {}
    for field, (name, value, dtypes) in fields.items():
        if value is not None or field == "values":
            tensors[field] = as_tensor(np.asarray(None) if value is None else value, name, dtypes)
            setattr(desc, field, Layout.dense(tensors[field].dtype, (0, 0)).matrix())

    for (field, tensor), expected in zip(tensors.items(), desc.shapes(), strict=False):
        if field == "scales" and padded:
            tensor = unpadded(tensor, expected[1])
        tensors[field] = _fitted(tensor, expected, fields[field][0], whose)
        setattr(desc, field, tensors[field]._layout.matrix())
    return Source(desc, tuple(map(tensors.get, fields)), tuple(sizes[:2]), padded)


def q4gsw_source(codes: TensorLike, scales: TensorLike, group_size: int) -> Source:
    """K is the scales' if the codes fit it, since their rows may be padded."""
    group_size = operator.index(group_size)
    code_matrix, scale_matrix = as_matrix(codes, "codes"), as_tensor(scales, "scales")
    n, width = code_matrix.shape
    k = scale_matrix.shape[0] * group_size if scale_matrix.ndim == 2 else -1
    if k >= 0 and width in (round_up(k, 2) // 2, round_up(k, 8) // 2):
        code_matrix = cropped(code_matrix, round_up(k, 2) // 2)
    else:
        k = 2 * width
    return quantized_source("q4gsw", (n, k), code_matrix, scale_matrix, group_size=group_size)


def plain_source(w: TensorLike, integers: bool) -> Source:
    values = as_tensor(w, "w", BYTES if integers else FLOATS)
    dtype, shape, strides = values._layout
    if len(shape) < 2 or not all(shape[:-2]):
        raise ValueError(f"w has shape {shape}; expected [N, K], or a batch of them")
    if strides[:-2] != Layout.dense(dtype, shape).strides[:-2]:
        return plain_source(values.numpy().copy(), integers)  # Its batch is broadcast.
    *batch, n, k = shape
    desc = _native.WeightsDesc("plain", n, k, math.prod(batch), 0)
    desc.values = Layout(dtype, (1, n, k), (n * k, *strides[-2:])).matrix()
    return Source(desc, (values,), shape)
