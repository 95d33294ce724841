"""Packs each matrix of a GGUF file as it is stored, and compares with the gguf package's decoding.

./dev run python examples/gguf_layers.py model.gguf
"""

import sys

import gguf
import ml_dtypes
import numpy as np
from layer_check import activations, agrees, exit_status, model_file

import anygemm as ag


def pack(tensor: gguf.ReaderTensor) -> ag.Weights:
    k, n = map(int, tensor.shape)  # GGUF lists the fastest axis first.
    match tensor.tensor_type.name:
        case "F32" | "F16":
            return ag.Weights.from_float(tensor.data)
        case "BF16":
            return ag.Weights.from_float(tensor.data.view(ml_dtypes.bfloat16))
    return ag.Weights.from_gguf(tensor.data, tensor.tensor_type, (n, k))


def check(tensor: gguf.ReaderTensor) -> bool:
    try:
        weights = pack(tensor)
    except ValueError as error:
        print(f"{tensor.name} is refused: {error}")
        return False
    x = activations(weights)
    floats = gguf.dequantize(tensor.data, tensor.tensor_type).astype(np.float64)
    return agrees(f"{tensor.name} {tensor.tensor_type.name}", ag.linear(x, weights), x @ floats.T)


def main() -> int:
    tensors = gguf.GGUFReader(model_file(__doc__)).tensors
    matrices = [each for each in tensors if len(each.shape) == 2 and "embd" not in each.name]
    return exit_status([check(matrix) for matrix in matrices], "gguf")


if __name__ == "__main__":
    sys.exit(main())
