"""activation(alpha * a @ b + beta * c) + residual, of which every operator is a case."""

import operator
from typing import Any, NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._device import device
from ._dlpack import HostArray, TensorLike, from_dlpack, shape_of
from ._layout import FLOATS
from ._planning import Call, Rows, Settings, planner
from ._tensor import Tensor, as_tensor, view
from ._weights import Weights

Array = NDArray[Any]
Operand = HostArray | Tensor
Result = Array | Tensor

_plan_live = planner(None)


class Options(TypedDict, total=False):
    """Keywords that every operator takes. A byte q stands for scale * (q - zero_point)."""

    allow_f16_operands: bool
    """float32 operands may be rounded to float16, to reach the matrix units."""
    allow_f16_sums: bool
    """Products of float16 may be summed in float16."""
    route: str
    """Forces "matrix", "tiled" or "skinny"."""
    a_quant: str | tuple[float, int] | tuple[Operand, Operand]
    """(scale, zero_point) of the first operand. If that is float, it is rounded to int8 with them;
    they may then be arrays with one entry for each row, or "per_row" to have those found."""
    b_quant: tuple[float, int]
    """(scale, zero_point) of an int8 or uint8 second operand."""
    out_quant: tuple[float, int]
    """(scale, zero_point) to round the result to int8 or uint8 with."""


class Product(NamedTuple):
    call: Call
    weights: _native.Weights | None
    inputs: tuple[_native.Buffer | None, ...]

    def run(self) -> Tensor:
        out = _native.Buffer(device(), self.call.out_bytes)
        self.call.plan.run(self.weights, (out, *self.inputs))
        return view(out, self.call.out)


def as_addend(value: TensorLike | None, name: str) -> Tensor | None:
    if value is None:
        return None
    return as_tensor(np.float32(value) if isinstance(value, int | float) else value, name, FLOATS)


def _scalars(name: str, pair: Any) -> tuple[float, int]:
    try:
        scale, zero_point = (np.asarray(from_dlpack(value, name)).item() for value in pair)
        whole = operator.index(round(zero_point))
    except (TypeError, ValueError, OverflowError):
        raise TypeError(
            f"{name} is {pair!r}; expected (scale, zero_point), one number each"
        ) from None
    if whole != zero_point or abs(whole) > 255:
        raise ValueError(f"{name} has zero point {zero_point}, which is not the value of a byte")
    if not 0 < scale < np.inf:
        raise ValueError(f"{name} has scale {scale}; expected a positive, finite number")
    return float(scale), whole


def _row_tensors(scales: Any, zeros: Any) -> list[Tensor]:
    """Checks the values that are on the host. On the GPU, zero points are rounded and clamped."""
    scales, zeros = from_dlpack(scales, "a_quant"), from_dlpack(zeros, "a_quant")
    if not isinstance(scales, Tensor):
        scales = np.asarray(scales, np.float32 if isinstance(scales, int | float) else None)
        if not np.all(scales > 0):
            raise ValueError(f"a_quant has the scale {np.min(scales)}; expected positive ones")
    if not isinstance(zeros, Tensor):
        if not np.isin(zeros, np.arange(-128, 128)).all():
            raise ValueError("a_quant has zero points that are not whole numbers in int8's range")
        zeros = np.asarray(zeros).astype(np.int8)
    return [as_tensor(scales, "a_quant's scale"), as_tensor(zeros, "a_quant's zero point")]


def _with_options(settings: Settings, options: Options, a: Tensor) -> tuple[Settings, list[Tensor]]:
    """Also gives the tensors that hold each row's scale and zero point, if there are any."""
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if unknown := given.keys() - Options.__optional_keys__:
        raise TypeError(f"unexpected keyword {min(unknown)!r}")
    rows = []
    for name in given.keys() & {"a_quant", "b_quant", "out_quant"}:
        match name, given[name]:
            case "a_quant", str():
                pass
            case "a_quant", (scales, zeros) if a._layout.dtype in FLOATS and (
                shape_of(scales, name) or shape_of(zeros, name)
            ):
                rows = _row_tensors(scales, zeros)
                given[name] = Rows(rows[0]._layout, rows[1]._layout)
            case _, pair:
                given[name] = _scalars(name, pair)
    return settings._replace(**given), rows


def prepare(
    a: Operand,
    b: Operand | Weights,
    c: Tensor | None,
    settings: Settings,
    options: Options,
    residual: Tensor | None = None,
    ids: Tensor | None = None,
) -> Product:
    left = as_tensor(a, "a")
    rows: tuple[_native.Buffer, ...] = ()
    if options:
        settings, tensors = _with_options(settings, options, left)
        rows = tuple(tensor._buffer for tensor in tensors)
    c_layout, c_buffer = (None, None) if c is None else (c._layout, c._buffer)
    r_layout, r_buffer = (None, None) if residual is None else (residual._layout, residual._buffer)
    ids_layout, ids_buffer = (None, None) if ids is None else (ids._layout, ids._buffer)
    if isinstance(b, Weights):
        operand = b._operand.transposed() if settings.backward else b._operand
        call = b._plan(left._layout, operand, c_layout, r_layout, ids_layout, settings)
        return Product(call, b._handle, (left._buffer, None, c_buffer, r_buffer, ids_buffer, *rows))
    right = as_tensor(b, "b")
    call = _plan_live(left._layout, right._layout, c_layout, r_layout, ids_layout, settings)
    return Product(call, None, (left._buffer, right._buffer, c_buffer, r_buffer, ids_buffer, *rows))


def product(
    a: Operand,
    b: Operand | Weights,
    c: Tensor | None,
    settings: Settings,
    options: Options,
    residual: Tensor | None = None,
) -> Result:
    out = prepare(a, b, c, settings, options, residual).run()
    return out if isinstance(a, Tensor) or isinstance(b, Tensor) else out.numpy()
