"""Times ONNX Runtime's MatMul on its WebGPU provider."""

import time
from typing import Any

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

_TYPES = {"f16": (np.float16, TensorProto.FLOAT16), "f32": (np.float32, TensorProto.FLOAT)}


def _seconds(scheme: str, m: int, n: int, k: int, calls: int) -> float:
    """The best time of a model that repeats the product, and gives back one element."""
    dtype, element = _TYPES[scheme]
    rng = np.random.default_rng(0)
    constants: dict[str, NDArray[Any]] = {
        "x": rng.standard_normal((m, k), np.float32).astype(dtype),
        "w": rng.standard_normal((k, n), np.float32).astype(dtype),
        "zeros": np.zeros(2, np.int64),
        "ones": np.ones(2, np.int64),
    }
    nodes = [helper.make_node("MatMul", ["x", "w"], [f"y{i}"]) for i in range(calls)]
    nodes += [
        helper.make_node("Slice", [f"y{i}", "zeros", "ones"], [f"s{i}"]) for i in (0, calls - 1)
    ]
    nodes.append(helper.make_node("Add", ["s0", f"s{calls - 1}"], ["out"]))
    graph = helper.make_graph(
        nodes,
        "products",
        [],
        [helper.make_tensor_value_info("out", element, [1, 1])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)

    options = ort.SessionOptions()
    # Otherwise it would fold the constants, and drop the products that nothing reads.
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    session = ort.InferenceSession(model.SerializeToString(), options, ["WebGpuExecutionProvider"])
    times: list[float] = []
    # A second of runs brings the GPU's clock up.
    while sum(times) < 1 or len(times) < 3:
        start = time.perf_counter()
        session.run(None, {})
        times.append(time.perf_counter() - start)
    return min(times)


def time_ort(scheme: str, m: int, n: int, k: int) -> float | None:
    """Microseconds for one product. Comparing two models leaves out all fixed costs."""
    if scheme not in _TYPES:
        return None
    few, many = 8, 40
    return 1e6 * (_seconds(scheme, m, n, k, many) - _seconds(scheme, m, n, k, few)) / (many - few)
