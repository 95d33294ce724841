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


def json_of(*arguments, status=0, **environment):
    """The JSON on standard output, and the table on standard error."""
    done = subprocess.run(
        ["anygemm", *arguments, "--json", "-"],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout), done.stderr


def test_info_lists_the_matrix_route_unless_a_profile_forbids_it():
    assert "matrix, tiled, skinny" in run("anygemm", "info")
    info, table = json_of("info", "--profile", "vulkan-minimum")
    assert (info["routes"], info["matrix_units"]) == (["tiled", "skinny"], [])
    assert f"largest buffer   {info['max_buffer_bytes'] >> 20} MiB" in table
    assert "vulkan-minimum" in info["profiles"]
    assert all(name in table for name in info["profiles"])


def test_the_backend_option_overrides_the_environment():
    problem = ("explain", "1", "8", "8", "--source")
    assert "@compute" in run("anygemm", "--backend", "webgpu", *problem)
    assert "@compute" in run("anygemm", *problem, ANYGEMM_BACKEND="webgpu")
    assert "#version" in run("anygemm", *problem, "--backend", "vulkan", ANYGEMM_BACKEND="webgpu")


@pytest.mark.parametrize("command", ["info", "explain", "verify", "bench", "tune"])
def test_help_has_examples(command):
    assert f"\n  anygemm {command}" in run("anygemm", "--help")
    text = run("anygemm", command, "--help")
    assert f"Examples:\n  anygemm {command}" in text
    assert "--device" in text


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("", 2, "give a command"),
        ("help tune", 0, "Usage: anygemm tune"),
        ("bnech", 2, "unknown command 'bnech'"),
        ("bench 8 8", 2, "give three sizes"),
        ("bench 8 8 8 8", 2, "unexpected argument '8'"),
        ("bench 8 1e3 8", 2, "N is '1e3'"),
        ("bench 8 8 8 --suite file", 2, "its own sizes"),
        ("info --backend metal", 2, "there are vulkan, webgpu"),
        ("info --device 99", 1, "device 99"),
        ("info --profile none", 1, "vulkan-minimum"),
        ("bench --suite /", 1, "cannot read /"),
        ("bench 8 8 8 --json /", 1, "cannot write /"),
        ("explain 8 8 32 --scheme q4+moe+moe", 1, "+moe twice"),
        ("verify --route matrix --profile vulkan-minimum", 1, "has no matrix route"),
    ],
)
def test_a_mistake_is_named(line, status, words):
    assert words in run("anygemm", *line.split(), status=status)


def test_explain_plans_for_a_profile_with_no_gpu():
    problem = ("explain", "1", "4096", "4096", "--scheme", "f16+gated+moe")
    text = run("anygemm", *problem, "--profile", "vulkan-minimum", VK_DRIVER_FILES=os.devnull)
    assert "device     vulkan-minimum\n" in text
    assert text == run(
        "anygemm", *problem, ANYGEMM_PROFILE="vulkan-minimum", VK_DRIVER_FILES=os.devnull
    )


def test_explain_gives_reasons_and_source():
    text = run("anygemm", "explain", "64", "64", "64", "--scheme", "f32", "--source")
    assert "rounding f32 operands to f16 was not allowed" in text
    assert "void main()" in text


def test_verify_passes_and_keeps_progress_out_of_logs():
    results, table = json_of("verify", "--cases", "2")
    assert (results["passed"], results["failed"], len(results["checks"])) == (20, 0, 10)
    assert "20 passed, 0 failed" in table
    assert "of 2 run" not in table


def test_verify_leaves_out_what_matrices_with_only_f16_sums_cannot_run():
    results, table = json_of("verify", "--cases=1", "--route=matrix", "--profile=adreno-840")
    assert [check["kind"] for check in results["checks"]] == ["float", "quantising"]
    assert "matrix  weight-only  not on this device" in table


def test_a_terminal_gets_progress():
    ours, theirs = os.openpty()
    subprocess.run(
        ["anygemm", "verify", "--cases", "1", "--route", "tiled"], stderr=theirs, check=True
    )
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        assert b"0 of 1 run" in terminal.read(4096)


def test_a_failed_row_leaves_the_others_in_an_aligned_table(tmp_path):
    rows = ["a\tq4+gated+residual+moe+image\t65\t8\t32", "b\tf16\t100000\t100000\t100000"]
    (tmp_path / "suite").write_text(HEADER + "\n".join([*rows, "a long name\tf32\t65\t8\t8"]))
    results, table = json_of("bench", "--suite", tmp_path / "suite", status=1)
    assert [row["group"] for row in results] == ["a", "a long name"]
    heading, first, failed, last, verdict = table.splitlines()[2:]
    column = heading.index("tactic")
    assert [first[column:], last[column:]] == [row["tactic"] for row in results]
    assert "failed: a is 100000x100000" in failed
    assert verdict == "anygemm: 1 of 3 rows failed"


@pytest.mark.parametrize(
    "text",
    [
        'Group,Scheme,M,N,K,ggml (us)\r\n"a, ""b""",F32,65,8,4,2.5\r\n,,,,,\r\n',
        ';;\rK;N;M;scheme;group;note;GGML_US\r4;8; 65 ;f32;"a, ""b""";"two\rlines";2.5',
    ],
)
def test_a_suite_may_come_from_a_spreadsheet(tmp_path, text):
    (tmp_path / "suite").write_bytes(text.encode("utf-8-sig"))
    [row], table = json_of("bench", "--suite", tmp_path / "suite")
    assert [row[key] for key in ("group", "scheme", "M", "N", "K")] == ['a, "b"', "f32", 65, 8, 4]
    assert f"{2.5 / row['us']:.2f}x" in table


def test_the_manuals_suite_runs(tmp_path):
    manual = (ROOT / "docs/command.md").read_text()
    (tmp_path / "suite").write_text(re.search("```csv\n(.*?)```", manual, re.DOTALL)[1])
    assert len(json_of("bench", "--suite", tmp_path / "suite")[0]) == 2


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
        ("My shapes\n" + HEADER, "line 1: the header needs"),
        (HEADER + "a\tf16\t1\t1\t1\t024\n", "line 2: '024' lies beyond"),
        (HEADER + '"a\tf16\t1\t1\t1\n', "line 2: a quotation mark"),
        (HEADER + "caf\xe9\tf16\t1\t1\t1\n", "line 2: group is not UTF-8"),
        ("group;scheme;M;N;K;ggml_us\na;f16;1;1;1;2,5", "line 2: ggml_us is '2,5'"),
        (HEADER + "a\tf16\t1\tmany\t1\n", "line 2: N is 'many'"),
        (HEADER + "\na\tf8\t1\t1\t1\n", "line 3: unknown scheme 'f8'"),
        (HEADER + "a\tq4_k\t1\t1\t32\n", "line 2: Q4_K needs k"),
        (HEADER, "has no rows"),
    ],
)
def test_a_bad_suite_is_refused_by_line(tmp_path, text, words):
    (tmp_path / "suite.tsv").write_text(text, encoding="latin-1")
    assert words in run("anygemm", "bench", "--suite", tmp_path / "suite.tsv", status=1)


def test_tuning_is_stored_and_damage_is_ignored(tmp_path):
    problem, cache = ("40", "64", "64", "--route", "tiled"), {"ANYGEMM_CACHE": str(tmp_path)}
    untuned = run("anygemm", "explain", *problem)
    [tuned], table = json_of("tune", *problem, **cache)
    winner = tuned["tactic"]
    assert 0 < tuned["us"] <= tuned["before_us"]
    assert table.endswith(f"  {winner}\n")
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
    assert "not a device's number" in python("-c", script, status=1, ANYGEMM_DEVICE="1st")
    assert "99" in python("-c", script, status=1, ANYGEMM_DEVICE="99")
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


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/pytorch.md"])
def test_snippets_run(page):
    snippets = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert snippets
    python("-c", "\n".join(snippets))
