"""Residuals, gated weights, batches of weights and grouped products, against NumPy."""

import gguf
import numpy as np
import pytest
from tolerance import assert_close

import anygemm as ag

E, M, TOP, N, K = 3, 9, 2, 22, 64
SCHEMES = ["float", "q4gsw", "Q8_0"]


def normal(rng, *shape):
    return rng.standard_normal(shape).astype(np.float16)


def silu(y):
    return y * (1 + np.tanh(y / 2)) / 2


def gate(x, pair):
    return silu(x @ pair[0].T) * (x @ pair[1].T)


def random_weights(rng, scheme, *batch, **packing):
    """Also gives their values. float16 holds those exactly, so no route rounds them."""
    codes = rng.integers(0, 16, (*batch, N, K), np.uint8)
    scales = (2.0 ** rng.integers(-6, -3, (*batch, N, K // 32))).astype(np.float16)
    w = (codes - 8.0) * scales.repeat(32, axis=-1)
    if scheme == "float":
        return ag.Weights.from_float(w.astype(np.float16), **packing), w
    if scheme == "q4gsw":
        nibbles = codes[..., ::2] | codes[..., 1::2] << 4
        return ag.Weights.from_q4gsw(nibbles, scales.mT, 32, **packing), w
    blocks = (codes - 8).reshape(*scales.shape, 32)
    raw = np.concatenate([scales[..., None].view(np.uint8), blocks], axis=-1).reshape(*batch, N, -1)
    decoded = gguf.dequantize(raw, gguf.GGMLQuantizationType[scheme]).astype(np.float64)
    return ag.Weights.from_gguf(raw, scheme, w.shape, **packing), decoded


@pytest.mark.parametrize("shape", [(), (N,), (M, 1), (2, M, N)])
def test_the_residual_broadcasts_and_follows_the_activation(rng, shape):
    x, w, bias, residual = (normal(rng, *s) for s in [(2, M, K), (N, K), (N,), shape])
    expected = np.maximum(x @ w.T.astype(np.float64) + bias, 0) + residual
    assert_close(ag.linear(x, w, bias, "relu", residual=residual), expected)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_gated_block(rng, scheme, route):
    x, residual = normal(rng, M, K), normal(rng, M, N)
    weights, w = random_weights(rng, scheme, 2, gated=True)
    assert (weights.shape, weights.gated) == ((N, K), True)
    y = ag.linear(x, weights, activation="silu", residual=ag.Tensor(residual), route=route)
    assert_close(y, gate(x, w) + residual)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_mixture_of_experts(rng, scheme, route):
    x, ids = normal(rng, M, K), rng.integers(0, E, (M, TOP))
    weights, w = random_weights(rng, scheme, E, 2, gated=True)
    y = ag.grouped_linear(x, weights, ids, "silu", route=route)
    assert_close(y, [[gate(x[i], w[e]) for e in ids[i]] for i in range(M)])

    h, residual = normal(rng, M, TOP, K), normal(rng, M, 1, N)
    weights, w = random_weights(rng, scheme, E)
    on_gpu = ag.Tensor(ids.astype(np.int32))
    y = ag.grouped_linear(ag.Tensor(h), weights, on_gpu, residual=residual, route=route)
    assert isinstance(y, ag.Tensor)
    assert_close(y, np.einsum("mtk,mtnk->mtn", h, w[ids]) + residual)


def test_stray_ids_on_the_gpu_give_rows_of_nan(rng, route):
    x, (weights, w) = normal(rng, 4, K), random_weights(rng, "float", E)
    y = ag.grouped_linear(x, weights, ag.Tensor(np.array([2, -1, 0, E], np.int32)), route=route)
    assert np.isnan(y[1::2]).all()
    assert_close(y[::2], [w[2] @ x[0], w[0] @ x[2]])


def test_grouped_operands_may_be_views_or_empty(rng):
    x, ids = normal(rng, M, K, TOP).mT, rng.integers(0, E, (TOP, M), np.uint8).T
    weights, w = random_weights(rng, "float", E)
    assert_close(ag.grouped_linear(x, weights, ids), np.einsum("mtk,mtnk->mtn", x, w[ids]))
    assert ag.grouped_linear(x[:0], weights, ids[:0]).shape == (0, TOP, N)


@pytest.mark.parametrize("rows", [(M,), (M, TOP)])
def test_each_grouped_row_keeps_its_own_scale(rng, rows):
    scales = (2.0 ** rng.integers(-6, 0, rows)).astype(np.float32)
    x = (rng.integers(-100, 100, (*rows, K)) * scales[..., None]).astype(np.float16)
    ids, (weights, w) = rng.integers(0, E, (M, TOP)), random_weights(rng, "q4gsw", E)
    y = ag.grouped_linear(x, weights, ids, a_quant=(scales, 0))
    assert_close(y, (w[ids] @ x.reshape(M, -1, K, 1))[..., 0])


def test_fused_integer_products_are_float(rng):
    x, w = rng.integers(-4, 4, (M, K), np.int8), rng.integers(-4, 4, (2, N, K), np.int8)
    sums, ids = x.astype(np.float32) @ w.mT, rng.integers(0, 2, M)
    for y, expected in [
        (ag.linear(x, w[0], residual=0.5), sums[0] + 0.5),
        (ag.linear(x, ag.Weights.from_int(w, gated=True)), sums[0] * sums[1]),
        (ag.grouped_linear(x, ag.Weights.from_int(w), ids), sums[ids, np.arange(M)]),
    ]:
        np.testing.assert_array_equal(y, expected, strict=True)


@pytest.mark.parametrize(
    "pack",
    [
        lambda q, s, **more: ag.Weights.from_q8csw(q.view(np.int8), s[..., 0], **more),
        lambda q, s, **more: ag.Weights.from_qcs4w(q[..., :15], s[..., 0], **more),
        lambda q, s, **more: ag.Weights.from_nbits(
            q[..., :16], s[..., 0], q[..., 16] & 15, shape=q.shape, block_size=32, **more
        ),
        lambda q, s, **more: ag.Weights.quantize(s, "q4gsw", 10, **more),
        lambda q, s, **more: ag.Weights.quantize(s, "q8csw", **more),
        lambda q, s, **more: ag.Weights.from_q8csw(*ag.quantize_q8csw(ag.Tensor(s)), **more),
    ],
)
def test_a_batch_packs_as_its_matrices_do(rng, pack):
    shape = (E, 2, 5, 30)  # Odd sizes, so that matrices start in the middle of a word.
    codes, floats = rng.integers(0, 256, shape, np.uint8), normal(rng, *shape)
    identity = np.eye(30, dtype=np.float32)
    alone = np.array(
        [[identity @ pack(codes[e, i], floats[e, i]) for i in (0, 1)] for e in range(E)]
    )
    np.testing.assert_array_equal(identity @ pack(codes, floats), alone)
    assert_close(identity @ pack(codes, floats, gated=True), alone.prod(axis=1, dtype=np.float64))


def test_a_partly_broadcast_batch(rng):
    x, w = normal(rng, M, K), np.broadcast_to(normal(rng, 2, N, K), (E, 2, N, K))
    assert_close(x @ ag.Weights.from_float(w), x.astype(np.float64) @ w.mT)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_weights_in_an_image(rng, scheme, on_webgpu):
    x, (weights, w) = normal(rng, M, K), random_weights(rng, scheme, storage="image")
    assert weights.storage == ("buffer" if on_webgpu else "image")
    assert_close(x @ weights, x @ w.T)


def test_requant_refreshes_gated_weights_in_an_image(rng):
    x, (weights, _) = (
        normal(rng, M, K),
        random_weights(rng, "q4gsw", 2, gated=True, storage="image"),
    )
    latent = rng.integers(-8, 8, (2, N, K)) / 32
    scales = np.full((2, K // 32, N), 1 / 32, np.float16)
    ag.q4gsw_requant(latent.astype(np.float32), scales, 32, into=weights)
    assert_close(ag.linear(x, weights, activation="silu"), gate(x, latent))


def test_new_values_reuse_the_plan(rng):
    weights, _ = random_weights(rng, "float", E)
    for _ in range(3):
        ag.grouped_linear(normal(rng, M, K), weights, rng.integers(0, E, M), residual=1.0)
    assert weights._plan.cache_info().misses == 1


X, W = np.ones((2, 4), np.float32), np.ones((3, 2, 5, 4), np.float32)


def grouped(ids, x=X, w=W[:, 0]):
    return ag.grouped_linear(x, ag.Weights.from_float(w), ids)


def gated():
    return ag.Weights.from_float(W[0], gated=True)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: ag.Weights.from_float(W[:, 0], gated=True), ValueError, r"2, N, K.*\(3, 5, 4\)"),
        (lambda: ag.Weights.quantize(X, "q8csw", gated=True), ValueError, "gated weights are"),
        (lambda: ag.Weights.from_float(X, storage="texture"), ValueError, "storage is 'texture'"),
        (lambda: ag.Weights.from_float(X, gate=True), TypeError, "'gate'"),
        (lambda: ag.Weights.from_gguf(b"", "Q8_0", (0, 1, 32)), ValueError, r"\(0, 1, 32\)"),
        (
            lambda: ag.Weights.from_q8csw(W[0].astype(np.int8), W[0, :, :, 0].T),
            ValueError,
            r"scales has shape \(5, 2\)",
        ),
        (lambda: ag.linear(X, gated(), 1.0), ValueError, "no bias"),
        (lambda: ag.linear_backward(W[0, 0].T, gated()), ValueError, "no backward pass"),
        (lambda: ag.linear(X, X, residual=X), ValueError, r"residual has shape \(2, 4\)"),
        (lambda: ag.linear(X, X, residual=np.ones(2)), TypeError, "residual is float64"),
        (lambda: ag.grouped_linear(X, W[:, 0], [0, 1]), TypeError, "expected Weights"),
        (lambda: grouped([0, 1], w=X), ValueError, r"experts \[E, N, K\]"),
        (lambda: grouped([0, 3]), ValueError, "has 3, and the experts are 0 to 2"),
        (lambda: grouped([0, -1]), ValueError, "has -1"),
        (lambda: grouped([0, 2**32]), ValueError, "has 4294967296"),
        (lambda: grouped([0.0, 1.0]), TypeError, "expert_ids is float64"),
        (lambda: grouped(ag.Tensor(np.zeros(2, np.uint8))), TypeError, "uint8, not int32"),
        (lambda: grouped(0), ValueError, r"expert_ids has shape \(\)"),
        (lambda: grouped([0, 1, 2]), ValueError, r"x has shape \(2, 4\).*\(3,\)"),
        (lambda: grouped([[0], [1]], x=W[0]), ValueError, r"x has shape \(2, 5, 4\)"),
    ],
)
def test_bad_arguments_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call()
