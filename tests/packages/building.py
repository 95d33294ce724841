"""Runs build tools as a user would: with none of the settings by which ./dev finds its build."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
DEPENDENCIES = Path(sys.prefix)
LINEAR_OUTPUT = "4.5 1\n10.5 0\n"
# A build type with no flags of its own: optimising would double the time and prove no more.
UNOPTIMISED = "None"

ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if name != "PYTHONPATH"},
    "ANYGEMM_CACHE": "off",
    "CC": "gcc",
    "CXX": "g++",
    "CMAKE_BUILD_PARALLEL_LEVEL": str(len(os.sched_getaffinity(0))),
    "CMAKE_BUILD_TYPE": UNOPTIMISED,
    "CMAKE_GENERATOR": "Ninja",
    "CMAKE_PREFIX_PATH": str(DEPENDENCIES),
}


def run(*command, status=0, cwd=None, base=ENVIRONMENT, **environment):
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env=base | {name: str(value) for name, value in environment.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def snippet(page, language, start=""):
    """The page's first block of code in that language that starts so."""
    return re.search(f"```{language}\n({start}.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]


def cmake_configure(source, folder, **definitions):
    run("cmake", "-S", source, "-B", folder, *(f"-D{k}={v}" for k, v in definitions.items()))


def cmake_build(source, folder, **definitions):
    cmake_configure(source, folder, **definitions)
    run("cmake", "--build", folder)


def cmake_install(folder, prefix):
    """By way of another prefix, since an installation must survive a move."""
    first = prefix.with_name(f"{prefix.name}-first")
    run("cmake", "--install", folder, "--prefix", first)
    return first.rename(prefix)
