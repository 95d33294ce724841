"""Times a suite with anygemm and its peers in one run, and prints it with the new times."""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Row = dict[str, Any]

# ggml's nearest format to each scheme.
GGML_TYPES = {"q4": "q4_0", "dq8ca_q4": "q4_0", "q8": "q8_0", "q8ta": "q8_0", "q4_k": "q4_K"}
# With matrix units, ggml rounds f32 operands to f16.
EXACT_F32 = {"GGML_VK_DISABLE_COOPMAT": "1", "GGML_VK_DISABLE_COOPMAT2": "1"}


def time_anygemm(suite: Path) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.json")
        command = ["anygemm", "bench", "--suite", str(suite), "--json", str(results)]
        subprocess.run(command, check=True, stdout=sys.stderr)
        return list(json.loads(results.read_text()))


def time_ggml(program: Path, rows: list[Row], environment: dict[str, str]) -> None:
    lines = [f"{GGML_TYPES.get(r['scheme'], r['scheme'])} {r['M']} {r['N']} {r['K']}" for r in rows]
    times = subprocess.check_output(
        [program.resolve()], input="\n".join(lines), text=True, env=os.environ | environment
    )
    for row, time in zip(rows, times.split(), strict=True):
        row["ggml_us"] = float(time)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--ggml", type=Path, help="the time_ggml program, built from bench/peers")
    parser.add_argument("--cublas", action="store_true", help="needs PyTorch with CUDA")
    parser.add_argument("--ort", action="store_true", help="needs onnx and onnxruntime-webgpu")
    options = parser.parse_args()

    rows = time_anygemm(options.suite)
    if options.ggml:
        time_ggml(options.ggml, [row for row in rows if row["scheme"] != "f32"], {})
        time_ggml(options.ggml, [row for row in rows if row["scheme"] == "f32"], EXACT_F32)
    if options.cublas:
        from peers.cublas import time_cublas

        for row in rows:
            row["cuda_us"] = time_cublas(row["scheme"], row["M"], row["N"], row["K"])

    if options.ort:
        from peers.ort_webgpu import time_ort

        for row in rows:
            row["ort_us"] = time_ort(row["scheme"], row["M"], row["N"], row["K"])

    columns = ["group", "scheme", "M", "N", "K", "us", "ggml_us", "cuda_us", "ort_us", "tactic"]
    writer = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
    writer.writerow(columns)
    for row in rows:
        cells = [row.get(column) or "-" for column in columns]
        writer.writerow(f"{cell:.1f}" if isinstance(cell, float) else cell for cell in cells)


if __name__ == "__main__":
    main()
