"""Runs every linear layer of a safetensors checkpoint through anygemm, and compares with NumPy.

./dev run python examples/minilm_layers.py [model.safetensors]
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

import anygemm as ag

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TOKENS = 128
# A float16 result is rounded to 11 bits. Sums are float32, and add far less.
TOLERANCE = 2.0**-11

Array = NDArray[Any]


def download() -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(MODEL, "model.safetensors"))


def linear_layers(tensors: dict[str, Array]) -> Iterator[tuple[str, Array, Array | None]]:
    """Each matrix that is not an embedding table, with its bias, in float16."""
    for key, weight in sorted(tensors.items()):
        if key.endswith("weight") and weight.ndim == 2 and "embed" not in key:
            bias = tensors.get(key.removesuffix("weight") + "bias")
            name = key.removesuffix(".weight")
            yield name, weight.astype(np.float16), None if bias is None else bias.astype(np.float16)


def check_layer(name: str, weight: Array, bias: Array | None) -> bool:
    x = np.random.default_rng(0).standard_normal((TOKENS, weight.shape[1])).astype(np.float16)
    packed = ag.Weights.from_float(weight)
    y = ag.linear(x, packed, bias)

    expected = x.astype(np.float64) @ weight.T + (0 if bias is None else bias)
    error = float(np.linalg.norm(y - expected))
    size = float(np.linalg.norm(expected))
    route = ag.explain(x, packed).route
    print(f"{name:<44} {weight.shape!s:<14} {route:<7} error {error / (size or 1):.1e}")
    return error <= TOLERANCE * size


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help=f"default: download {MODEL}")
    path = parser.parse_args().file or download()
    if not path.is_file():
        parser.error(f"{path} is not a file")

    print(ag.device_name())
    matches = [check_layer(*layer) for layer in linear_layers(load_file(path))]
    print(f"{sum(matches)} of {len(matches)} linear layers match NumPy")
    return 0 if matches and all(matches) else 1


if __name__ == "__main__":
    sys.exit(main())
