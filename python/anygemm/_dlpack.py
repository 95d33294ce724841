"""Other libraries' host tensors, seen as NumPy arrays."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._layout import Shape

_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat"}  # By DLDataTypeCode.


class HostArray(Protocol):
    @property
    def __dlpack__(self) -> Callable[..., Any]: ...


TensorLike = ArrayLike | HostArray


def from_dlpack(value: Any, name: str) -> Any:
    """A view of a DLPack tensor, with no copy. Anything else is returned as it is."""
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack__"):
        return value
    try:
        bits, code = _native.view_bits(value)
        return bits.view(f"{_KINDS[code]}{8 * bits.itemsize}")
    except (TypeError, ValueError, KeyError):
        found = [getattr(value, field, "unknown") for field in ("dtype", "device")]
        raise TypeError(
            f"{name} has type {found[0]} and device {found[1]}; "
            "expected a dense tensor of floats or integers in host memory"
        ) from None


def shape_of(value: object, name: str) -> Shape:
    return np.shape(from_dlpack(value, name))
