"""Draws what compare.py printed, as speed-ups over the suite's portable peers."""

import argparse
import csv
from pathlib import Path

import matplotlib.pyplot as plt

KEY = ("scheme", "M", "N", "K")
SERIES = [("us", "anygemm", "o"), ("ggml_us", "ggml", "x"), ("cuda_us", "cuBLAS", "+")]


def read(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="with ggml_us, etvk_us and floor_us")
    parser.add_argument("times", type=Path)
    parser.add_argument("chart", type=Path)
    options = parser.parse_args()
    suite = {tuple(row[name] for name in KEY): row for row in read(options.suite)}
    rows = read(options.times)

    plt.rcParams["svg.fonttype"] = "none"
    _, axes = plt.subplots(figsize=(8, 1 + len(rows) / 5), layout="constrained")
    for place, row in enumerate(rows):
        known = suite[tuple(row[name] for name in KEY)]
        peer = min(float(known[name]) for name in ("ggml_us", "etvk_us") if known[name] != "-")
        axes.barh(place, peer / float(known["floor_us"]), color="0.9", label="Vulkan's floor")
        for colour, (column, label, marker) in enumerate(SERIES):
            if row[column] != "-":
                axes.plot(peer / float(row[column]), place, f"C{colour}{marker}", label=label)

    labels = ["{group}  {scheme}  {M}x{N}x{K}".format_map(row) for row in rows]
    axes.set_yticks(range(len(rows)), labels, fontsize=8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set(
        xlabel="Speed-up over the faster of ggml and ExecuTorch",
        xlim=(0.7, 24),
        ylim=(len(rows), -1),
    )
    axes.grid(axis="x")
    handles, names = axes.get_legend_handles_labels()
    unique = dict(zip(names, handles, strict=True))
    axes.legend(unique.values(), unique.keys(), loc="center right")
    plt.savefig(options.chart, metadata={"Date": None})


if __name__ == "__main__":
    main()
