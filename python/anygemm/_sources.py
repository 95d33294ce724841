"""A scheme's tensors, checked against the shapes that the library expects of them."""

import itertools
import math
import operator
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from . import _native
from ._dlpack import TensorLike
from ._layout import BYTES, FLOATS, TYPES, DType, Layout, Shape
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


def as_matrices(value: TensorLike, name: str, allowed: Sequence[DType] = TYPES) -> Tensor:
    tensor = as_tensor(value, name, allowed)
    if tensor.ndim < 2 or not all(tensor.shape[:-2]):
        raise ValueError(f"{name} has shape {tensor.shape}; expected [N, K], or a batch of them")
    return tensor


def stacked(tensor: Tensor) -> tuple[Tensor, _native.Matrix]:
    """A batch as the library takes it: with one stride. One that is partly broadcast is copied."""
    dtype, shape, strides = tensor._layout
    axes = [(size, step) for size, step in zip(shape[:-2], strides, strict=False) if size > 1]
    if any(outer != size * inner for (_, outer), (size, inner) in itertools.pairwise(axes)):
        return stacked(Tensor(tensor.numpy().copy()))
    step = axes[-1][1] if axes else 0
    return tensor, Layout(
        dtype, (math.prod(shape[:-2]), *shape[-2:]), (step, *strides[-2:])
    ).matrix()


def _is_turned(given: Shape, shape: Shape) -> bool:
    """Whether the axes are in another order, and not just merged or split."""
    batch, (rows, columns) = shape[:-2], shape[-2:]
    if given[: len(batch)] != batch:
        return len(given) > 1 and given != (math.prod(batch) * rows, columns)
    own = given[len(batch) :]
    heights = {math.prod(own[:axes]) for axes in range(1, len(own))}
    return bool(heights) and rows not in heights and 1 not in (rows, columns)


def _fitted(tensor: Tensor, shape: Shape, name: str, whose: str) -> Tensor:
    """Takes a flattened tensor too, but not a matrix with other sides, which may be transposed."""
    count = math.prod(tensor.shape)
    if count != math.prod(shape) or _is_turned(tensor.shape, shape):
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
    if (
        len(sizes) < 3
        or min(sizes) < 0
        or not 0 < math.prod(sizes[:-3]) < 2**63
        or max(sizes) >= 2**63
    ):
        raise ValueError(
            f"expected a shape (..., N, K) and a group size, not {shape} and {group_size}"
        )
    *batch, n, k, group_size = sizes
    desc = _native.WeightsDesc(scheme, n, k, math.prod(batch), group_size)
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
        tensors[field], matrix = stacked(
            _fitted(tensor, (*batch, *expected), fields[field][0], whose)
        )
        setattr(desc, field, matrix)
    return Source(desc, tuple(map(tensors.get, fields)), (*batch, n, k), padded)


def q4gsw_source(codes: TensorLike, scales: TensorLike, group_size: int) -> Source:
    """K is the scales' if the codes fit it, since their rows may be padded."""
    group_size = operator.index(group_size)
    code_matrix, scale_matrix = as_matrices(codes, "codes"), as_tensor(scales, "scales")
    *batch, n, width = code_matrix.shape
    k = scale_matrix.shape[-2] * group_size if scale_matrix.ndim == code_matrix.ndim else -1
    if k >= 0 and width in (round_up(k, 2) // 2, round_up(k, 8) // 2):
        code_matrix = cropped(code_matrix, round_up(k, 2) // 2)
    else:
        k = 2 * width
    return quantized_source(
        "q4gsw", (*batch, n, k), code_matrix, scale_matrix, group_size=group_size
    )


def plain_source(w: TensorLike, integers: bool) -> Source:
    values, matrix = stacked(as_matrices(w, "w", BYTES if integers else FLOATS))
    *batch, n, k = values.shape
    desc = _native.WeightsDesc("plain", n, k, math.prod(batch), 0)
    desc.values = matrix
    return Source(desc, (values,), values.shape)
