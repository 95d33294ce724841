"""Fine-tunes one 4-bit linear layer: its codes change, and its scales stay frozen.

A float copy of the weights takes the gradient steps and is rounded to codes after each. The layer
follows a learnt gain on its inputs, whose gradient needs the backward pass.

./dev run python examples/fine_tune.py
"""

import sys

import numpy as np

import anygemm as ag

ROWS, N, K, GROUP = 256, 64, 128, 32
STEPS, RATE = 16, 0.3


def main() -> int:
    rng = np.random.default_rng(0)
    x = rng.standard_normal((ROWS, K), np.float32)
    latent = rng.standard_normal((N, K), np.float32) / 16
    target = x @ (latent + rng.standard_normal((N, K), np.float32) / 32).T

    codes, scales = ag.quantize_q4gsw(latent, GROUP)
    layer = ag.Weights.from_q4gsw(codes, scales, GROUP)
    gain = np.ones(K, np.float32)

    losses = []
    for step in range(STEPS):
        hidden = x * gain
        error = ag.linear(hidden, layer) - target
        losses.append(float(np.mean(error**2)))
        if step % 5 == 0:
            print(f"step {step:2}  loss {losses[-1]:.4f}")

        dy = error / ROWS
        gain -= RATE * (np.asarray(ag.linear_backward(dy, layer)) * x).sum(axis=0)
        latent -= RATE * np.asarray(ag.linear_dW(dy, hidden))
        ag.q4gsw_requant(latent, scales, GROUP, into=layer)
    return 0 if losses[-1] < losses[0] / 2 else 1


if __name__ == "__main__":
    sys.exit(main())
