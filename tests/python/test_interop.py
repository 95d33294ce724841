"""Other libraries' tensors, the @ operator, and other Python threads."""

import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
import torch
from tolerance import assert_close

import anygemm as ag


class OnlyDLPack:
    def __init__(self, tensor):
        self.__dlpack__, self.__dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__


@pytest.mark.parametrize("name", ["float32", "float16", "bfloat16", "int8", "uint8", "int32"])
@pytest.mark.parametrize(
    "view",
    [
        lambda x: x,
        lambda x: x.mT,
        lambda x: x[1:, ::2, 1:],
        lambda x: x[0].expand(2, 3, 4),
        lambda x: x[1, 2, 3],
        lambda x: x[:0],
    ],
)
def test_a_dlpack_tensor_keeps_its_type_and_values(name, view):
    source = view(torch.arange(24).reshape(2, 3, 4).to(getattr(torch, name)))
    array = ag.Tensor(source).numpy()
    assert (array.dtype, array.shape) == (np.dtype(name), source.shape)
    assert array.tolist() == source.tolist()


def test_an_export_that_only_the_call_holds_stays_alive():
    class Computed:
        def __dlpack__(self, **options):
            return np.full(10_000_000, 3, np.float32).__dlpack__(**options)  # Unmapped once freed.

    assert (ag.Tensor(Computed()).numpy() == 3).all()


def test_every_operator_takes_what_has_only_dlpack(rng):
    shapes = {"x": (4, 32), "w": (8, 32), "bias": (8,), "dy": (4, 8), "wt": (32, 8), "s": (4,)}
    floats = {name: rng.uniform(0.1, 1, shape).astype("f") for name, shape in shapes.items()}
    arrays = {name: value.astype(ml_dtypes.bfloat16) for name, value in floats.items()}
    foreign = {name: OnlyDLPack(torch.tensor(value).bfloat16()) for name, value in floats.items()}

    def results(x, w, bias, dy, wt, s):
        q8 = ag.Weights.quantize(w, "q8csw")
        return [
            ag.linear(x, w, bias),
            ag.addmm(bias, x, wt),
            x @ ag.Weights.from_float(w),
            ag.linear(x, q8, a_quant=(s, 0)),
            ag.linear_backward(dy, q8),
            ag.linear_dW(dy, x),
            *ag.quantize_q4gsw(w),
        ]

    for ours, expected in zip(results(**foreign), results(**arrays), strict=True):
        np.testing.assert_array_equal(ours, expected, strict=True)


@pytest.mark.parametrize(
    ("tensor", "words"),
    [
        (torch.ones(2, 2, dtype=torch.float64), "a is float64"),
        (torch.ones(2, 2, dtype=torch.bool), "a has type torch.bool"),
        (torch.ones(2, 2, dtype=torch.complex128), "a has type torch.complex128"),
        (torch.ones(2, 2, device="meta"), "device meta"),
        (torch.ones(2, 2).to_sparse(), "expected a dense tensor"),
    ],
)
def test_other_dlpack_tensors_are_refused_by_name(tensor, words):
    with pytest.raises(TypeError, match=words):
        ag.matmul(tensor, np.ones((2, 2), "f"))


def test_the_at_operator_is_matmul(rng):
    a, b = rng.standard_normal((3, 8), "f"), rng.standard_normal((8, 5), "f")
    left, right, packed = ag.Tensor(a), ag.Tensor(b), ag.Weights.from_float(b.T)
    on_gpu = [left @ right, left @ b, a @ right, torch.tensor(a) @ right, left @ packed]
    assert [type(y) for y in (*on_gpu, a @ packed)] == [ag.Tensor] * 5 + [np.ndarray]
    for y in (*on_gpu, a @ packed):
        assert_close(y, a.astype(np.float64) @ b)
    with pytest.raises(ValueError, match="inner sizes are 8 and 3"):
        left @ left


def test_other_threads_run_during_each_native_call_that_can_wait():
    """No switch of threads is forced, so the counter moves only while a call has let go."""
    script = """
import os, sys, threading, time, numpy as np
from anygemm import _native, _device, Tensor, Weights, matmul, synchronize
ticks = 0
def count():
    global ticks
    while True:
        time.sleep(1e-5)
        ticks += 1
sys.setswitchinterval(1e6)
threading.Thread(target=count, daemon=True).start()
def watch(name, call, prepare=lambda: None):
    for _ in range(200):
        prepare()
        before = ticks
        call()
        if ticks > before:
            return print(name)
watch("open", _native.Device)
data = np.zeros(1 << 24, np.uint8)
buffer = _native.Buffer(_device.device(), data.size)
watch("write", lambda: buffer.write(data))
watch("read", lambda: buffer.read(data))
a = Tensor(np.ones((256, 256), "f"))
watch("multiply", lambda: matmul(a, a))
watch("synchronize", synchronize, lambda: matmul(a, a))
watch("pack", lambda: Weights.from_float(a))
sys.stdout.flush()
os._exit(0)
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.split() == ["open", "write", "read", "multiply", "synchronize", "pack"]
