"""Runs a language model with its linear layers on anygemm, and compares it with PyTorch's own.

Embeddings, norms, attention and activations stay in PyTorch, on the CPU. So each linear layer
copies its input to the GPU and its output back; this measures what those copies cost.

./dev run python examples/language_model.py [model name or folder]
"""

import argparse
import copy
import sys
import time
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import anygemm as ag
from anygemm.torch import Linear, swap_linears

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT = "The quickest way to multiply two large matrices is"
TEXT = (
    "The ferry left the harbour a little after seven, while the town was still asleep. Most of the "
    "passengers stayed inside, where it was warm, and drank coffee from paper cups. A few stood on "
    "the deck and watched the lighthouse grow smaller behind them. The crossing usually takes two "
    "hours, but the wind had turned in the night, and the captain said that they would be late. "
    "Nobody complained. On the island there is only one bus, and it always waits for the boat."
)


def generate(model: Any, prompt: Any, count: int) -> list[int]:
    tokens = model.generate(**prompt, do_sample=False, min_new_tokens=count, max_new_tokens=count)
    return list(tokens[0, -count:].tolist())


def perplexity(model: Any, tokens: torch.Tensor) -> float:
    return float(model(tokens, labels=tokens).loss.exp())


def report_copies(model: Any, token: torch.Tensor) -> None:
    """Times one token's pass, and then the same uploads and downloads with no product between."""
    layers = [layer for layer in model.modules() if isinstance(layer, Linear)]
    inputs = [np.zeros(layer.in_features, np.float32) for layer in layers]
    outputs = [ag.Tensor(np.zeros(layer.out_features, np.float32)) for layer in layers]
    passes, copies = [], []
    for _ in range(5):
        start = time.perf_counter()
        model(token)
        middle = time.perf_counter()
        for x, y in zip(inputs, outputs, strict=True):
            ag.Tensor(x)
            y.numpy()
        passes.append(middle - start)
        copies.append(time.perf_counter() - middle)
    moved = 4 * sum(layer.in_features + layer.out_features for layer in layers)
    print(
        f"one token takes {1e3 * min(passes):.0f} ms; its {len(layers)} round trips "
        f"move {moved / 1e6:.2f} MB, and alone take {1e3 * min(copies):.0f} ms"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default=MODEL, help=f"default: download {MODEL}")
    parser.add_argument("--tokens", type=int, default=24, help="how many to generate")
    parser.add_argument("--skip", nargs="+", default=[], help="linear layers to leave in PyTorch")
    arguments = parser.parse_args()
    if arguments.tokens < 1:
        parser.error(f"--tokens is {arguments.tokens}; expected at least 1")

    torch.set_grad_enabled(False)
    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    original = AutoModelForCausalLM.from_pretrained(arguments.model, dtype=torch.float32)
    prompt = tokenizer(PROMPT, return_tensors="pt")
    text = tokenizer(TEXT, return_tensors="pt").input_ids

    model = copy.deepcopy(original)
    swapped = swap_linears(model, skip=arguments.skip)
    print(f"{len(swapped)} linear layers run on {ag.device_name()}")
    print("every other layer runs in PyTorch, on the CPU")
    ours, theirs = (generate(each, prompt, arguments.tokens) for each in (model, original))
    print(f"{PROMPT}{tokenizer.decode(ours)}")
    verdict = "equal" if ours == theirs else "differ from"
    print(f"fp32: the {len(ours)} greedy tokens {verdict} PyTorch's")
    report_copies(model, text[:, :1])

    print(f"perplexity over {text.numel()} tokens")
    print(f"  PyTorch {perplexity(original, text):9.3f}")
    print(f"  fp32    {perplexity(model, text):9.3f}")
    for scheme in ("q8csw", "q4gsw"):
        model = copy.deepcopy(original)
        swap_linears(model, scheme, skip=arguments.skip)
        print(f"  {scheme:7} {perplexity(model, text):9.3f}")
    return 0 if ours == theirs else 1


if __name__ == "__main__":
    sys.exit(main())
