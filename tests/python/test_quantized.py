"""Quantised products, against other projects' implementations wherever there is one."""

import gguf
import ml_dtypes
import numpy as np
import onnxruntime
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper
from tolerance import assert_close

import anygemm as ag

M, N, K = 5, 22, 512


def activations(rng, k=K):
    return rng.standard_normal((M, k)).astype(np.float16)


def random_bytes(rng, *shape, dtype=np.uint8):
    return rng.integers(0, 256, shape, np.uint8).view(dtype)


def random_scales(rng, *shape):
    return rng.uniform(0.01, 0.02, shape).astype(np.float16).astype(np.float32)


def random_q4gsw(rng, group=32):
    codes, scales = random_bytes(rng, N, K // 2), random_scales(rng, K // group, N)
    q = np.stack([codes & 15, codes >> 4], axis=-1).reshape(N, K) - 8.0
    return ag.Weights.from_q4gsw(codes, scales, group), q * scales.T.repeat(group, axis=1)


def assert_linear(x, weights, expected, route, **options):
    """Matrix units take weights in float16, which costs up to four roundings."""
    y = ag.linear(x, weights, out_dtype=np.float32, route=route, **options)
    assert_close(y, expected, 4, np.float16 if route == "matrix" else np.float32)


@pytest.mark.parametrize("name", ["Q4_0", "Q8_0", "Q4_K", "Q5_K", "Q6_K", "MXFP4"])
def test_gguf_agrees_with_its_own_package(rng, name, route):
    kind = gguf.GGMLQuantizationType[name]
    values, size = gguf.GGML_QUANT_SIZES[kind]
    blocks = random_bytes(rng, N * K // values, size)
    factors = rng.uniform(-0.01, 0.01, (len(blocks), 2)).astype(np.float16).view(np.uint8)
    if name == "MXFP4":
        blocks[:, 0] = rng.integers(100, 106, len(blocks))  # Far below float16's range.
    elif name == "Q6_K":
        blocks[:, -2:] = factors[:, :2]
    else:
        blocks[:, :4] = factors
    raw, x = blocks.reshape(N, -1), activations(rng)
    expected = x.astype(np.float64) @ gguf.dequantize(raw, kind).T
    assert_linear(x, ag.Weights.from_gguf(raw.tobytes(), kind, (N, K)), expected, route)


def run_onnx_runtime(x, inputs, **attributes):
    node = helper.make_node(
        "MatMulNBits", ["x", *inputs], ["y"], domain="com.microsoft", **attributes
    )
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in "xy"]
    constants = [numpy_helper.from_array(value, name) for name, value in inputs.items()]
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(
        helper.make_graph([node], "g", *ends, constants), opset_imports=opsets, ir_version=10
    )
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": x})[0]


@pytest.mark.parametrize(
    ("bits", "zeros"), [(4, None), (4, "packed"), (4, "float"), (8, None), (8, "packed")]
)
def test_nbits_agrees_with_onnx_runtime(rng, bits, zeros, route):
    k, block, blocks = 77, 32, 3  # The last block is partial, and a zero-point nibble is spare.
    inputs = {
        "codes": random_bytes(rng, N, blocks, block * bits // 8),
        "scales": random_scales(rng, N * blocks),
    }
    if zeros == "packed":
        inputs["zeros"] = random_bytes(rng, N * -(-blocks * bits // 8))
    elif zeros == "float":
        inputs["zeros"] = rng.uniform(0, 15, N * blocks).astype(np.float32)
    x = activations(rng, k)
    expected = run_onnx_runtime(x.astype(np.float32), inputs, K=k, N=N, bits=bits, block_size=block)
    weights = ag.Weights.from_nbits(*inputs.values(), shape=(N, k), block_size=block, bits=bits)
    assert_linear(x, weights, expected, route)


def test_q8csw_agrees_with_pytorch(rng, route):
    x, codes, scales = (
        activations(rng),
        random_bytes(rng, 24, K, dtype=np.int8),
        random_scales(rng, 24),
    )
    expected = torch._weight_int8pack_mm(
        torch.tensor(x).float(), torch.tensor(codes), torch.tensor(scales)
    )
    assert_linear(x, ag.Weights.from_q8csw(codes, scales), expected, route)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16])
def test_nibbles_come_in_each_scheme_s_order(dtype):
    codes, half, identity = (
        np.array([[0xA1, 0x0F]], np.uint8),
        np.full(1, 0.5, dtype),
        np.eye(4, dtype=dtype),
    )
    low_first = ag.linear(identity, ag.Weights.from_q4gsw(codes, half[None], 4))
    high_first = ag.linear(identity, ag.Weights.from_qcs4w(codes, half))
    assert low_first[:, 0].tolist() == [-3.5, 1, 3.5, -4]
    assert high_first[:, 0].tolist() == [1, -3.5, -4, 3.5]


def test_the_exporter_s_padding_is_accepted():
    codes = np.array([[0xA1, 0x0F, 0x88, 0x88]], np.uint8)
    scales, bias = np.array([[0.5, 0, 0, 0]], np.float32), np.array([1, 0, 0, 0], np.float32)
    y = ag.linear(np.eye(4, dtype=np.float32), ag.Weights.from_q4gsw(codes, scales, 4), bias)
    assert y.tolist() == [[-2.5], [2], [4.5], [-3]]


def test_worked_examples_of_int8_activations():
    q4 = ag.Weights.from_q4gsw(
        np.array([[0xA1, 0x0F]], np.uint8), np.full((1, 1), 0.5, np.float32), 4
    )
    y = ag.linear(np.array([-1, 0, 0.5, 4.1], np.float32), q4, a_quant="per_row")
    assert y.tolist() == pytest.approx([-11.15], rel=1e-6)

    q8 = ag.Weights.from_q8csw(np.array([[3, -4]], np.int8), np.full(1, 0.25, np.float32))
    y = ag.linear(np.array([10, -20], np.int8), q8, -1.0, a_quant=(0.5, 2), out_quant=(2, -3))
    assert (y.dtype, y.tolist()) == (np.int8, [3])  # 6.5 rounds to even.


def test_unsigned_bytes_stay_unsigned_and_take_onnx_s_one_element_arrays():
    a, b = np.array([17], np.uint8), np.array([4], np.int8)
    a_quant = (np.ones(1, "f"), np.array([7], np.uint8))
    y = ag.matmul(a, b, a_quant=a_quant, b_quant=(1, -3), out_quant=(1, 100))
    assert (y.dtype, y.tolist()) == (np.uint8, 170)


def test_given_rows_agree_with_pytorch_s_quantiser(rng, byte_route):
    x, (weights, w) = activations(rng), random_q4gsw(rng)
    scales, zeros = random_scales(rng, M), rng.integers(-20, 20, M)
    rounded = torch.fake_quantize_per_channel_affine(
        torch.tensor(x).float(), torch.tensor(scales), torch.tensor(zeros).int(), 0, -128, 127
    )
    y = ag.linear(x, weights, out_dtype=np.float32, a_quant=(scales, zeros), route=byte_route)
    assert_close(y, rounded.double().numpy() @ w.T, 4)


@pytest.mark.parametrize("zero", [-128, 127])
def test_zero_points_cancel_exactly_in_every_group(rng, byte_route, zero):
    w = rng.random((8, 4096 + 32), np.float32)  # All positive, so a row's sum is large.
    weights, x = ag.Weights.quantize(w), np.zeros((2, w.shape[1]), np.float32)
    x[1, 5] = 0.25 if zero < 0 else -0.25
    y = ag.linear(x, weights, a_quant=(np.full(2, 0.25, np.float32), zero), route=byte_route)
    assert (y[0] == 0).all()
    assert_close(y, ag.linear(x, weights))


def test_tiny_float16_weights_are_not_clipped():
    codes, scales = ag.quantize_q8csw(np.array([[3e-6], [1e-5], [0]], np.float16))
    decoded = codes[:, 0] * scales.astype(np.float64)
    np.testing.assert_allclose(decoded, [3e-6, 1e-5, 0], rtol=0, atol=2**-23)


def test_zero_rows_give_the_bias_and_nan_stays_in_its_row(rng, route):
    x, (weights, _) = activations(rng), random_q4gsw(rng)
    x[0], x[1, 7], x[2, 7] = 0, np.nan, np.inf
    y = ag.linear(x, weights, 1.5, a_quant="per_row", route=route)
    assert (y[0] == 1.5).all()
    assert np.isnan(y[1:3]).all()
    assert np.isfinite(y[3:]).all()


@pytest.mark.parametrize("left", [np.int8, np.uint8])
@pytest.mark.parametrize("right", [np.int8, np.uint8])
def test_integer_products_are_exact(rng, left, right, route):
    a, b = random_bytes(rng, 9, 70, dtype=left), random_bytes(rng, 70, 21, dtype=right)
    y = ag.matmul(a, b, route=route)
    assert y.dtype == np.int32
    np.testing.assert_array_equal(y, a.astype(int) @ b.astype(int))
    y = ag.matmul(a, ag.Weights.from_int(b.T), a_quant=(1, 5), b_quant=(1, 99), route=route)
    np.testing.assert_array_equal(y, (a.astype(int) - 5) @ (b.astype(int) - 99))


def test_scaled_integer_products_are_float(rng):
    a, b = random_bytes(rng, 9, 70), random_bytes(rng, 70, 21, dtype=np.int8)
    y = ag.matmul(a, b, a_quant=(0.5, 128), b_quant=(0.25, 0))
    assert y.dtype == np.float32
    np.testing.assert_array_equal(y, (a - 128.0) @ b / 8)


def test_gradients_agree_with_autograd(rng):
    weights, w = random_q4gsw(rng)
    x, dy = (rng.standard_normal((2, 3, size), np.float32) for size in (K, N))
    leaves = [torch.tensor(value, dtype=torch.float64, requires_grad=True) for value in (x, w)]
    torch.nn.functional.linear(*leaves).backward(torch.tensor(dy).double())
    assert_close(ag.linear_backward(dy, weights), leaves[0].grad, 2)
    assert_close(ag.linear_dW(dy, x), leaves[1].grad)
    assert_close(ag.linear_dW(ag.Tensor(dy), ag.Tensor(x)), leaves[1].grad)


def test_requant_rounds_ties_to_even_and_refreshes_packed_weights():
    latent = np.array([[1.25, -0.75, 9, -9], [1, 2, 3, 4]], np.float32)
    scales = np.array([[0.5, 0]], np.float32)
    weights = ag.Weights.from_q4gsw(np.zeros((2, 2), np.uint8), scales, 4)
    codes = ag.q4gsw_requant(ag.Tensor(latent), scales, 4, into=weights)
    assert codes.numpy().tolist() == [[0x6A, 0x0F], [0x88, 0x88]]
    assert ag.linear(np.eye(4, dtype=np.float32), weights).T.tolist() == [[1, -1, 3.5, -4], [0] * 4]
    assert ag.q4gsw_requant(latent[:1, :3], scales[:, :1], 3).tolist() == [[0x6A, 0x0F]]


@pytest.mark.parametrize(("scheme", "top"), [("q4gsw", 7), ("q8csw", 127)])
def test_quantising_errs_by_half_a_step_at_most(rng, scheme, top):
    w = rng.standard_normal((N, 64)).astype(np.float16)
    decoded = ag.linear(np.eye(64, dtype=np.float32), ag.Weights.quantize(w, scheme, 64)).T
    steps = np.abs(w).max(axis=1, keepdims=True).astype(np.float32) / top
    assert (np.abs(decoded - w) <= steps * (0.5 + 2**-11)).all()
    codes, scales = ag.quantize_q8csw(w) if top > 7 else ag.quantize_q4gsw(w, 64)
    again = (
        ag.Weights.from_q8csw(codes, scales)
        if top > 7
        else ag.Weights.from_q4gsw(codes, scales, 64)
    )
    np.testing.assert_array_equal(ag.linear(np.eye(64, dtype=np.float32), again).T, decoded)


CODES, SCALES = np.zeros((6, 32), np.uint8), np.ones((2, 6), np.float32)
BYTES = np.ones((2, 2), np.int8)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (
            lambda: ag.Weights.from_q4gsw(CODES, SCALES.T, 32),
            ValueError,
            r"shape \(6, 2\).* need \(2, 6\)",
        ),
        (lambda: ag.Weights.from_q4gsw(CODES, SCALES, 24), ValueError, "divides k, 64.* 24"),
        (lambda: ag.Weights.from_q4gsw(CODES, SCALES, 0), ValueError, "group_size is 0"),
        (lambda: ag.Weights.from_q8csw(CODES, SCALES[0]), TypeError, "codes is uint8, not int8"),
        (
            lambda: ag.Weights.from_gguf(bytes(100), "Q4_K", (1, 256)),
            ValueError,
            "100 bytes.* 144 bytes",
        ),
        (lambda: ag.Weights.from_gguf(bytes(144), "Q4_K", (256, 1)), ValueError, "multiple of 256"),
        (lambda: ag.Weights.from_gguf(bytes(84), "Q2_K", (1, 256)), ValueError, "'Q2_K'.*Q4_K"),
        (
            lambda: ag.Weights.from_nbits(CODES, SCALES, shape=(6, 64), block_size=32, bits=3),
            ValueError,
            "bits is 3",
        ),
        (
            lambda: ag.linear(SCALES, BYTES, a_quant=(SCALES[:, 0], [0, 200])),
            ValueError,
            "int8's range",
        ),
        (lambda: ag.linear(SCALES, BYTES, a_quant=(-SCALES[:, 0], 0)), ValueError, "scale -1"),
        (lambda: ag.Weights.from_float(BYTES), TypeError, "int8"),
        (lambda: ag.matmul(BYTES, BYTES.astype(np.float32)), ValueError, "b has type f32"),
        (lambda: ag.matmul(BYTES, BYTES, a_quant=(1, 0.5)), ValueError, "zero point 0.5"),
        (lambda: ag.matmul(BYTES, BYTES, out_dtype=np.int8), ValueError, "need out_quant"),
        (lambda: ag.matmul(*[np.ones(140_000, np.int8)] * 2), ValueError, "overflow past 131071"),
    ],
)
def test_bad_arguments_say_what_came_and_what_was_expected(call, error, words):
    with pytest.raises(error, match=words):
        call()
