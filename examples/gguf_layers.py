"""Packs each matrix of a GGUF file as it is stored, and compares with the gguf package's decoding.

./dev run python examples/gguf_layers.py model.gguf
"""

import sys

import gguf
import ml_dtypes
import numpy as np
from layer_check import Array, activations, agrees, exit_status, model_file

import anygemm as ag


def rows_of(tensor: gguf.ReaderTensor) -> Array:
    """A stack of experts is checked as one tall matrix."""
    return np.asarray(tensor.data).reshape(-1, tensor.data.shape[-1])


def pack(tensor: gguf.ReaderTensor) -> ag.Weights:
    k = int(tensor.shape[0])  # GGUF lists the fastest axis first.
    rows = rows_of(tensor)
    match tensor.tensor_type.name:
        case "F32" | "F16":
            return ag.Weights.from_float(rows)
        case "BF16":
            return ag.Weights.from_float(rows.view(ml_dtypes.bfloat16))
    return ag.Weights.from_gguf(rows, tensor.tensor_type, (len(rows), k))


def check(tensor: gguf.ReaderTensor) -> bool:
    try:
        weights = pack(tensor)
    except ValueError as error:
        print(f"{tensor.name} is refused: {error}")
        return False
    x = activations(weights)
    floats = gguf.dequantize(rows_of(tensor), tensor.tensor_type).astype(np.float64)
    return agrees(f"{tensor.name} {tensor.tensor_type.name}", ag.linear(x, weights), x @ floats.T)


def main() -> int:
    tensors = gguf.GGUFReader(model_file(__doc__)).tensors
    matrices = [each for each in tensors if len(each.shape) >= 2 and "embd" not in each.name]
    return exit_status([check(matrix) for matrix in matrices], "gguf")


if __name__ == "__main__":
    sys.exit(main())
