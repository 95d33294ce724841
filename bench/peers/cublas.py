"""Times cuBLAS through PyTorch. It is a reference, not a portable peer."""

import statistics

import torch

_FLOATS = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}
_CALLS = 64
_ROTATED_BYTES = 200 << 20


def time_cublas(scheme: str, m: int, n: int, k: int) -> float | None:
    """Microseconds for x @ W.T with fp32 sums, or None for a quantised scheme."""
    if scheme not in _FLOATS:
        return None
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False
    x = torch.randn(m, k, dtype=_FLOATS[scheme], device="cuda")
    copies = 1 if m > 64 else min(_ROTATED_BYTES // (n * k * x.element_size()) + 1, _CALLS)
    weights = [x.new_empty(n, k).normal_() for _ in range(copies)]
    y = x @ weights[0].T

    # A graph keeps Python's own time out of small products.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for call in range(_CALLS):
            torch.mm(x, weights[call % copies].T, out=y)

    def sample() -> float:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) * 1000 / _CALLS

    return statistics.median(sample() for _ in range(5))
