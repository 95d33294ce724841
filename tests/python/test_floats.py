import gc
import math

import ml_dtypes
import numpy as np
import pytest
from tolerance import assert_close

import anygemm as ag


def normal(rng, *shape, dtype=np.float32):
    return rng.standard_normal(shape).astype(dtype)


def exact(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((70,), (70,)),
        ((7,), (7, 5)),
        ((3, 7), (7,)),
        ((7,), (2, 7, 5)),
        ((2, 3, 7), (7,)),
        ((2, 1, 3, 7), (4, 7, 5)),
        ((0, 7), (7, 5)),
        ((3, 0), (0, 5)),
        ((0, 3, 7), (7, 5)),
    ],
)
def test_matmul_follows_numpy(rng, left, right):
    a, b = normal(rng, *left), normal(rng, *right)
    assert_close(ag.matmul(a, b), exact(a, b))


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x.mT,
        lambda x: x[::-1, ::2],
        lambda x: x.transpose(2, 0, 1),
        lambda x: x.astype(">f4"),
        lambda x: np.broadcast_to(x[0], x.shape),
        lambda x: np.broadcast_to(x[:, :1], x.shape),
    ],
)
def test_any_view_will_do(rng, view):
    a = view(normal(rng, 6, 6, 6))
    assert_close(ag.matmul(a, a.mT), exact(a, a.mT))
    assert_close(ag.linear(a, ag.Weights.from_float(a)), exact(a, a.mT))
    np.testing.assert_array_equal(ag.Tensor(a).numpy(), a)


@pytest.mark.parametrize(
    ("left", "right", "result"),
    [
        (np.float16, np.float16, np.float16),
        (ml_dtypes.bfloat16, ml_dtypes.bfloat16, ml_dtypes.bfloat16),
        (np.float32, np.float16, np.float32),
        (np.float16, ml_dtypes.bfloat16, np.float32),
    ],
)
def test_result_type(rng, left, right, result):
    a, b = normal(rng, 8, 16, dtype=left), normal(rng, 16, 8, dtype=right)
    assert ag.matmul(a, b).dtype == result
    assert_close(ag.matmul(a, b), exact(a, b))
    assert ag.matmul(a, b, out_dtype=np.float32).dtype == np.float32
    assert ag.linear(a, ag.Weights.from_float(b.T)).dtype == left


@pytest.mark.parametrize("shape", [(), (1,), (5,), (1, 5), (3, 1), (3, 5)])
def test_addmm_broadcasts_c(rng, shape):
    a, b, c = normal(rng, 3, 7), normal(rng, 7, 5), normal(rng, *shape)
    assert_close(ag.addmm(c, a, b, beta=0.5, alpha=-2), 0.5 * c - 2 * exact(a, b))
    assert_close(ag.addmm(c * np.float32("nan"), a, b, beta=0, alpha=3), 3 * exact(a, b))


@pytest.mark.parametrize(
    ("activation", "function"),
    [
        ("relu", lambda y: max(y, 0)),
        ("gelu", lambda y: y * math.erfc(-y / math.sqrt(2)) / 2),
        (
            "gelu_tanh",
            lambda y: y * (1 + math.tanh((2 / math.pi) ** 0.5 * (y + 0.044715 * y**3))) / 2,
        ),
        ("silu", lambda y: y * (1 + math.tanh(y / 2)) / 2),
    ],
)
def test_activations_hold_far_from_zero(activation, function):
    x = np.array([-3e4, -200, -9, -1, -1e-3, 0, 0.5, 4, 200, 3e4], np.float32)
    y = ag.linear(x[:, None], np.ones((1, 1), np.float32), activation=activation)
    np.testing.assert_allclose(y[:, 0], [function(float(v)) for v in x], rtol=2e-6, atol=3e-7)


def test_tensors_stay_on_the_gpu_and_outlive_their_sources(rng, route):
    x, w, bias = (normal(rng, *shape, dtype=np.float16) for shape in [(2, 3, 40), (24, 40), (24,)])
    y = ag.linear(ag.Tensor(x), ag.Weights.from_float(ag.Tensor(w)), ag.Tensor(bias), route=route)
    gc.collect()
    assert isinstance(y, ag.Tensor)
    assert (y.shape, y.dtype) == ((2, 3, 24), np.float16)
    assert_close(y, exact(x, w.T) + bias)
    assert_close(ag.bmm(y, y.mT, route=route), exact(y.numpy(), y.numpy().mT))


def test_matmul_with_packed_weights_is_linear(rng):
    x, w = normal(rng, 5, 40), ag.Weights.from_float(normal(rng, 24, 40))
    np.testing.assert_array_equal(ag.matmul(x, w), ag.linear(x, w))


def test_float32_reaches_the_matrix_units_only_on_request(rng):
    a = normal(rng, 64, 64)
    with pytest.raises(ValueError, match="not allowed"):
        ag.matmul(a, a, route="matrix")
    y = ag.matmul(a, a, route="matrix", allow_f16_operands=True)
    assert_close(y, exact(a.astype(np.float16), a.astype(np.float16)))


def test_nan_stays_in_its_row(rng, route):
    x = normal(rng, 5, 37, dtype=np.float16)
    x[2, 36] = np.nan
    y = ag.linear(
        x,
        ag.Weights.from_float(normal(rng, 9, 37, dtype=np.float16)),
        activation="relu",
        route=route,
    )
    np.testing.assert_array_equal(np.isnan(y), np.broadcast_to(np.arange(5)[:, None] == 2, y.shape))


ONES = np.ones((3, 4), np.float32)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (
            lambda: ag.matmul(ONES.astype(np.float64), ONES.T),
            TypeError,
            r"float64.*astype\(np.float32\)",
        ),
        (lambda: ag.matmul(ONES, ONES.T, out_dtype=np.float64), TypeError, "out_dtype is float64"),
        (lambda: ag.matmul(ONES, "b"), TypeError, "b is <U1"),
        (lambda: ag.matmul(np.ma.masked_equal(ONES, 1), ONES.T), TypeError, "mask"),
        (lambda: ag.matmul(ONES, ONES.T, fast=True), TypeError, "fast"),
        (lambda: ag.matmul(ONES, ONES), ValueError, r"\(3, 4\) and \(3, 4\)"),
        (lambda: ag.matmul(np.float32(1), ONES), ValueError, "scalar"),
        (lambda: ag.matmul(np.stack([ONES] * 2), np.stack([ONES.T] * 3)), ValueError, "batch"),
        (lambda: ag.mm(ONES[0], ONES.T), ValueError, "two matrices"),
        (lambda: ag.bmm(ONES[None], np.stack([ONES.T] * 2)), ValueError, "equally long"),
        (lambda: ag.linear(ONES, ONES, ONES[0]), ValueError, r"bias or c has shape \(4,\)"),
        (lambda: ag.linear(ONES, ONES, activation="tanh"), ValueError, "'tanh'"),
        (lambda: ag.linear(ONES, ONES, route="quick"), ValueError, "unknown route 'quick'"),
        (lambda: ag.Weights.from_float(ONES[0]), ValueError, r"\[N, K\]"),
    ],
)
def test_bad_arguments_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call()
