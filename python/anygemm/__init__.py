"""Matrix multiplication for any GPU.

Host arrays in, NumPy's or any library's with DLPack, give a NumPy array out. `Tensor`s in give a
`Tensor`, which stays on the GPU.
"""

from ._device import device_name, synchronize
from ._experts import grouped_linear
from ._native import version as __version__
from ._operators import Explanation, addmm, bmm, explain, linear, matmul, mm
from ._tensor import Tensor
from ._training import linear_backward, linear_dW, q4gsw_requant, quantize_q4gsw, quantize_q8csw
from ._weights import Weights

__all__ = [
    "Explanation",
    "Tensor",
    "Weights",
    "__version__",
    "addmm",
    "bmm",
    "device_name",
    "explain",
    "grouped_linear",
    "linear",
    "linear_backward",
    "linear_dW",
    "matmul",
    "mm",
    "q4gsw_requant",
    "quantize_q4gsw",
    "quantize_q8csw",
    "synchronize",
]
