"""The anygemm command, the examples and the documentation's snippets, run as users run them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

ROOT = Path(__file__).parents[2]
HEADER = "group\tscheme\tM\tN\tK\n"


def run(*command, status=0, **environment):
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def python(*arguments, **options):
    return run(sys.executable, *arguments, **options)


def test_info_lists_the_matrix_route_unless_a_profile_forbids_it():
    assert "matrix, tiled, skinny" in run("anygemm", "info")
    assert "matrix" not in run("anygemm", "info", ANYGEMM_PROFILE="vulkan-minimum")


def test_explain_gives_reasons_and_source():
    text = run("anygemm", "explain", "64", "64", "64", "--scheme", "f32", "--source")
    assert "rounding f32 operands to f16 was not allowed" in text
    assert "void main()" in text


def test_verify_passes():
    assert "20 passed, 0 failed" in run("anygemm", "verify", "--cases", "2")


def test_bench_runs_every_scheme_and_writes_json(tmp_path):
    listed = run("anygemm", "bench", "1", "1", "1", "--scheme", "?", status=1)
    schemes = re.search("there are (.*)", listed)[1].split(", ")
    schemes += ["f16+gated", "q4+residual", "q8+image", "q4_k+moe"]
    suite, results = tmp_path / "suite.tsv", tmp_path / "results.json"
    # As a spreadsheet saves it.
    lines = ["K\tScheme\tgroup\tn\tm", "", *(f"256\t{name}\tall\t8\t65" for name in schemes)]
    suite.write_text("\r\n".join(lines), encoding="utf-8-sig")
    run("anygemm", "bench", "--suite", suite, "--json", results)

    rows = json.loads(results.read_text())
    assert [row["scheme"] for row in rows] == schemes
    for row in rows:
        assert (row["group"], row["M"], row["N"], row["K"]) == ("all", 65, 8, 256)
        assert row["us"] > 0
        assert row["rel_error"] < 2**-8
        assert row["route"] in ("matrix", "tiled", "skinny") or row["scheme"] == "q4_requant"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("group,scheme,M,N,K\n", "line 1: the header needs"),
        (HEADER + "a\tf16\t1\tmany\t1\n", "line 2: n is 'many'"),
        (HEADER + "\na\tf8\t1\t1\t1\n", "line 3: unknown scheme 'f8'"),
        (HEADER + "a\tq4_k\t1\t1\t32\n", "line 2: Q4_K needs k"),
        (HEADER, "has no rows"),
    ],
)
def test_a_bad_suite_is_refused_by_line(tmp_path, text, words):
    (tmp_path / "suite.tsv").write_text(text)
    assert words in run("anygemm", "bench", "--suite", tmp_path / "suite.tsv", status=1)


def test_tuning_is_stored_and_damage_is_ignored(tmp_path):
    problem, cache = ("40", "64", "64", "--route", "tiled"), {"ANYGEMM_CACHE": str(tmp_path)}
    untuned = run("anygemm", "explain", *problem)
    winner = run("anygemm", "tune", *problem, **cache).split("from")[1].split()[1]
    run("anygemm", "tune", "9", "8", "8", "--candidates", "1", **cache)
    assert f"chosen     {winner}" in run("anygemm", "explain", *problem, **cache)
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".kernels", ".tuning"]

    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:-1] + b"?")
    assert "it is damaged" in python("-c", "import anygemm; anygemm.device_name()", **cache)
    text = run("anygemm", "explain", *problem, **cache)
    assert untuned in text
    assert ".tuning: it is damaged" in text


def test_a_cache_that_cannot_be_written_is_only_a_notice():
    text = run("anygemm", "explain", "1", "8", "8", ANYGEMM_CACHE=f"{os.devnull}/cache")
    assert "cannot write the cache file" in text


def test_without_a_driver_the_message_says_what_to_install():
    assert "apt install" in run("anygemm", "info", status=1, VK_DRIVER_FILES=os.devnull)
    script = "import anygemm; anygemm.device_name()"
    assert "apt install" in python("-c", script, status=1, VK_DRIVER_FILES=os.devnull)


def test_python_obeys_the_environment():
    script = (
        "import anygemm as ag, numpy as np; a = np.ones((9, 9), 'f'); print(ag.explain(a, a).route)"
    )
    assert python("-c", script, ANYGEMM_ROUTE="skinny") == "skinny\n"
    assert "cannot run on matrix" in python("-c", script, status=1, ANYGEMM_ROUTE="matrix")
    assert "there are vulkan and webgpu" in python("-c", script, status=1, ANYGEMM_BACKEND="metal")


def test_a_forked_child_gets_an_error_and_does_not_hang():
    script = """import os, anygemm as ag, numpy as np
tensor = ag.Tensor(np.ones(1, 'f'))
if os.fork() == 0:
    try:
        tensor.numpy()
    except RuntimeError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()"""
    assert "spawn" in python("-c", script)


def test_a_product_past_the_limits_is_refused_before_its_data_is_made():
    assert "a is 100000x100000" in run("anygemm", "bench", *["100000"] * 3, status=1)


def test_the_c_example():
    assert run("anygemm_example_linear") == "4.5 1\n10.5 0\n"


def test_the_checkpoint_example(tmp_path, rng):
    shapes = {"fc.weight": (24, 40), "fc.bias": (24,), "norm.weight": (24,), "head.weight": (3, 24)}
    save_file({k: rng.standard_normal(s, np.float32) for k, s in shapes.items()}, tmp_path / "m")
    assert "2 of 2 linear layers match" in python(
        ROOT / "examples/minilm_layers.py", tmp_path / "m"
    )


def test_the_fine_tuning_example_learns():
    losses = re.findall(r"loss (\S+)", python(ROOT / "examples/fine_tune.py"))
    assert float(losses[-1]) < float(losses[0]) / 2


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_snippets_run(page):
    snippets = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert snippets
    python("-c", "\n".join(snippets))
