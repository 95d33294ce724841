"""Packs each MatMulNBits node of an ONNX file as it is stored, and compares with ONNX Runtime.

./dev run python examples/onnx_layers.py model.onnx
"""

import sys

import numpy as np
import onnx
import onnxruntime
from layer_check import Array, activations, agrees, exit_status, model_file

import anygemm as ag

INPUTS = ("codes", "scales", "zero_points", "g_idx", "bias")  # Those after the activations.
SIZES = ("N", "K", "bits", "block_size")


def run_onnx_runtime(x: Array, inputs: dict[str, Array], sizes: dict[str, int]) -> Array:
    """One such node, all in float32."""
    helper = onnx.helper
    names = [name if name in inputs else "" for name in INPUTS]
    node = helper.make_node("MatMulNBits", ["x", *names], ["y"], domain="com.microsoft", **sizes)
    ends = [[helper.make_tensor_value_info(end, onnx.TensorProto.FLOAT, None)] for end in "xy"]
    constants = [
        onnx.numpy_helper.from_array(array if array.dtype == np.uint8 else np.float32(array), name)
        for name, array in inputs.items()
    ]
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph([node], "layer", *ends, constants)
    model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return np.asarray(session.run(None, {"x": x})[0])


def check(node: onnx.NodeProto, constants: dict[str, onnx.TensorProto]) -> bool:
    sizes = {"bits": 4} | {each.name: each.i for each in node.attribute if each.name in SIZES}
    inputs = {
        role: onnx.numpy_helper.to_array(constants[name])
        for role, name in zip(INPUTS, node.input[1:], strict=False)
        if name
    }
    if "g_idx" in inputs:
        print(f"{node.name} is refused: g_idx is not supported")
        return False
    weights = ag.Weights.from_nbits(
        inputs["codes"],
        inputs["scales"],
        inputs.get("zero_points"),
        shape=(sizes["N"], sizes["K"]),
        block_size=sizes["block_size"],
        bits=sizes["bits"],
    )
    x = activations(weights)
    y = ag.linear(x, weights, inputs.get("bias"))
    return agrees(node.name, y, run_onnx_runtime(x, inputs, sizes))


def main() -> int:
    graph = onnx.load(model_file(__doc__)).graph
    constants = {constant.name: constant for constant in graph.initializer}
    matches = [check(node, constants) for node in graph.node if node.op_type == "MatMulNBits"]
    return exit_status(matches, "ONNX Runtime")


if __name__ == "__main__":
    sys.exit(main())
