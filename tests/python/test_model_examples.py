"""The examples that load whole models, on small files that each format's own library writes."""

import re

import gguf
import numpy as np
import onnx
import pytest
import safetensors.torch
import tokenizers
import torch
import transformers
from test_programs import ROOT, python

EXAMPLES = ROOT / "examples"


def save_tiny_llama(folder):
    """SmolLM2's architecture with random weights, large enough that attention picks the tokens."""
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=256,
        hidden_size=64,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=2,
        num_key_value_heads=1,
        tie_word_embeddings=True,
        initializer_range=0.1,
    )
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    bytewise = tokenizers.ByteLevelBPETokenizer()
    bytewise.train_from_iterator([], vocab_size=256, show_progress=False)
    transformers.PreTrainedTokenizerFast(tokenizer_object=bytewise).save_pretrained(folder)


def test_the_language_model_example(tmp_path):
    save_tiny_llama(tmp_path)
    output = python(EXAMPLES / "language_model.py", tmp_path, "--tokens", "8")
    assert "15 linear layers run on" in output
    assert "the 8 greedy tokens equal PyTorch's" in output
    theirs, fp32, q8, q4 = map(float, re.findall(r"^  \w+ +([\d.]+)$", output, re.MULTILINE))
    assert fp32 == pytest.approx(theirs, rel=1e-5)
    assert 0 < abs(q8 - theirs) < abs(q4 - theirs) < theirs / 10


def test_the_safetensors_example_reads_bfloat16(tmp_path):
    safetensors.torch.save_file({"fc.weight": torch.randn(24, 40).bfloat16()}, tmp_path / "m")
    assert "1 of 1 linear layers match" in python(EXAMPLES / "minilm_layers.py", tmp_path / "m")


@pytest.mark.parametrize(
    ("kinds", "status", "words"),
    [
        (["F32", "F16", "BF16", "Q4_0", "Q8_0", "MXFP4"], 0, "6 of 6 layers match"),
        ([], 1, "the file has no layer"),
        (["Q5_1"], 1, "blk.Q5_1.weight is refused: the GGUF type is 'Q5_1'"),
    ],
)
def test_the_gguf_example(tmp_path, rng, kinds, status, words):
    writer = gguf.GGUFWriter(tmp_path / "m.gguf", "llama")
    writer.add_tensor("norm.weight", np.ones(64, "f"))
    for name in kinds:
        kind = gguf.GGMLQuantizationType[name]
        data = gguf.quantize(
            rng.standard_normal((2, 12, 64) if name == "Q8_0" else (24, 64), "f"), kind
        )
        writer.add_tensor(f"blk.{name}.weight", data, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    assert words in python(EXAMPLES / "gguf_layers.py", tmp_path / "m.gguf", status=status)


def test_the_onnx_example(tmp_path, rng):
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]>
        two_layers (float16[M, 80] x) => (float16[M, 8] y) {
            h = com.microsoft.MatMulNBits<N=64, K=80, block_size=32>(x, up, up_scales)
            y = com.microsoft.MatMulNBits<N=8, K=64, block_size=16, bits=8>(
                h, down, down_scales, down_zeros, , down_bias)
        }""")
    codes = {"up": (64, 3, 16), "down": (8, 4, 16), "down_zeros": (8, 4)}
    floats = {"up_scales": (64 * 3,), "down_scales": (8, 4), "down_bias": (8,)}
    arrays = {name: rng.integers(0, 256, shape, np.uint8) for name, shape in codes.items()}
    arrays |= {name: rng.random(shape).astype(np.float16) for name, shape in floats.items()}
    model.graph.initializer.extend(onnx.numpy_helper.from_array(v, k) for k, v in arrays.items())
    onnx.save(model, tmp_path / "m.onnx")
    assert "2 of 2 layers match" in python(EXAMPLES / "onnx_layers.py", tmp_path / "m.onnx")
