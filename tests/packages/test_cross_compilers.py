"""Every source file of the library compiles for other platforms. Nothing is linked or run."""

import json
import os
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest
from building import DEPENDENCIES, run


@pytest.mark.parametrize("compiler", ["aarch64-linux-gnu-g++", "x86_64-w64-mingw32-g++-posix"])
def test_the_library_compiles(repository, gcc_build, compiler, tmp_path):
    entries = json.loads((gcc_build / "compile_commands.json").read_text())
    commands = {entry["file"]: shlex.split(entry["command"])[1:] for entry in entries}
    # CMake leaves out this folder, which the native compiler searches by itself.
    headers = f"-idirafter{DEPENDENCIES}/include"

    def check(source):
        command = commands[str(source)]
        command[command.index("-o") + 1] = tmp_path / "_".join(source.with_suffix(".o").parts[-4:])
        return run(compiler, *command, headers, "-O0", cwd=gcc_build)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        warnings = set(pool.map(check, (repository / "src").rglob("*.cpp")))
    assert warnings == {""}, "".join(warnings)
