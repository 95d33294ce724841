"""The grouped product of a mixture of experts."""

from typing import Unpack, overload

import numpy as np
from numpy.typing import DTypeLike

from ._dlpack import HostArray, TensorLike, from_dlpack
from ._planning import Settings
from ._product import Array, Operand, Options, Result, as_addend, prepare
from ._tensor import Tensor, as_tensor
from ._weights import Weights

_ID_TYPES = [np.dtype(np.int32)]


def _as_ids(ids: TensorLike, experts: int) -> Tensor:
    """Checks only the values that are on the host, since reading the others would wait."""
    if not isinstance(ids, Tensor):
        host = np.asanyarray(from_dlpack(ids, "expert_ids"))
        if host.dtype.kind not in "iu":
            raise TypeError(f"expert_ids is {host.dtype}; expected integers")
        if (strays := host[(host < 0) | (host >= experts)]).size:
            raise ValueError(f"expert_ids has {strays[0]}, and the experts are 0 to {experts - 1}")
        ids = host.astype(np.int32, copy=False)
    return as_tensor(ids, "expert_ids", _ID_TYPES)


@overload
def grouped_linear(  # type: ignore[overload-overlap]
    x: HostArray,
    w: Weights,
    expert_ids: TensorLike,
    activation: str | None = None,
    out_dtype: DTypeLike | None = None,
    residual: Operand | float | None = None,
    **options: Unpack[Options],
) -> Array: ...
@overload
def grouped_linear(
    x: Operand,
    w: Weights,
    expert_ids: TensorLike,
    activation: str | None = None,
    out_dtype: DTypeLike | None = None,
    residual: Operand | float | None = None,
    **options: Unpack[Options],
) -> Tensor: ...
def grouped_linear(
    x: Operand,
    w: Weights,
    expert_ids: TensorLike,
    activation: str | None = None,
    out_dtype: DTypeLike | None = None,
    residual: Operand | float | None = None,
    **options: Unpack[Options],
) -> Result:
    """`linear`, where each row of x takes the matrices of W[E, N, K] that its ids name.

    Ids [M] give [M, N], and ids [M, top] give [M, top, N]. x is [M, K], or [M, top, K] with a row
    for each id. In a `Tensor` of ids, one that names no expert gives a row of NaN.
    """
    if not isinstance(w, Weights):
        raise TypeError(f"w is {type(w).__name__}; expected Weights that hold the experts")
    if len(shape := w.shape) != 3:
        raise ValueError(f"w has shape {shape}; expected experts [E, N, K]")
    ids, rows = _as_ids(expert_ids, shape[0]), as_tensor(x, "x")
    if ids.ndim not in (1, 2):
        raise ValueError(f"expert_ids has shape {ids.shape}; expected [M] or [M, top]")
    if rows.shape not in ((ids.shape[0], shape[2]), (*ids.shape, shape[2])):
        raise ValueError(
            f"x has shape {rows.shape}; with expert_ids {ids.shape} and experts {shape}, "
            "expected [M, K], or [M, top, K] for ids [M, top]"
        )
    if rows.ndim == 3 and rows._layout.strides[-1] != 1:
        # Only the top axis is contiguous, and to the kernels that is the batch.
        rows = Tensor(rows.numpy().copy())
    settings = Settings(out_dtype, activation)
    out = prepare(rows, w, None, settings, options, as_addend(residual, "residual"), ids).run()
    return out if isinstance(x, Tensor) else out.numpy()
