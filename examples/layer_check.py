"""What the examples that load a model's file share: running a layer, and judging its result."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import anygemm as ag

Array = NDArray[Any]

TOKENS = 16
# Both sides multiply the same values, and differ by float32's roundings over a few thousand terms.
TOLERANCE = 2.0**-18


def model_file(description: str | None) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("file", type=Path)
    path: Path = parser.parse_args().file
    if not path.is_file():
        parser.error(f"{path} is not a file")
    return path


def activations(weights: ag.Weights) -> Array:
    return np.random.default_rng(0).standard_normal((TOKENS, weights.shape[1]), np.float32)


def agrees(name: str, y: Array, expected: Array) -> bool:
    error = float(np.linalg.norm(y - expected) / (np.linalg.norm(expected) or 1))
    print(f"{name:<60} error {error:.1e}")
    return error <= TOLERANCE


def exit_status(matches: list[bool], oracle: str) -> int:
    if not matches:
        print("the file has no layer of the kind that this example reads; see --help")
        return 1
    print(f"{sum(matches)} of {len(matches)} layers match {oracle}, on {ag.device_name()}")
    return 0 if all(matches) else 1
