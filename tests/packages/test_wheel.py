"""The wheel, built by pip from a git URL and run where there is only a Vulkan driver."""

import re
import sys
import zipfile

import pytest
from building import DEPENDENCIES, UNOPTIMISED, run, snippet


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", folder)
    return folder


@pytest.fixture(scope="module")
def wheel(tmp_path_factory, repository, venv):
    """`pip install URL` is these two steps. They are apart so that the wheel can be looked at."""
    folder = tmp_path_factory.mktemp("wheel")
    pip, url = venv / "bin/pip", f"git+{repository.as_uri()}"
    run(pip, "wheel", "--no-deps", url, f"-Ccmake.build-type={UNOPTIMISED}", cwd=folder)
    (built,) = folder.glob("*.whl")
    run(pip, "install", built)
    return built


@pytest.fixture(scope="module")
def run_bare(tmp_path_factory, venv, wheel):
    """Runs a command with no path to anything but the loader, lavapipe and its C++ library."""
    folder = tmp_path_factory.mktemp("driver")
    for name in ("libvulkan.so.1", "libstdc++.so.6"):
        (folder / name).symlink_to(DEPENDENCIES / "lib" / name)
    (driver,) = (DEPENDENCIES / "share/vulkan/icd.d").glob("lvp*.json")
    settings = {"PATH": venv / "bin", "LD_LIBRARY_PATH": folder, "VK_DRIVER_FILES": driver}
    return lambda *command, **more: run(
        *command, cwd=folder, base={}, HOME=folder, **settings, **more
    )


def test_the_readme_s_python_runs_on_the_bundled_glslang(venv, run_bare):
    checks = """
import numpy as np, anygemm as ag
assert ag.linear(np.ones((2, 8), "f"), ag.Weights.from_float(np.ones((3, 8), "f"))).sum() == 48
print(open("/proc/self/maps").read())"""
    maps = run_bare("python", "-c", snippet("README.md", "python") + checks)
    loaded = re.findall(r"\S*/lib(?:glslang|anygemm|SPIRV-Tools-opt)\S*", maps)
    assert any("glslang" in path for path in loaded)
    assert all(path.startswith(str(venv)) for path in loaded)


def test_it_brings_the_command(run_bare):
    assert " 0 failed" in run_bare("anygemm", "verify", "--cases", "1")
    assert "metal" in run_bare("anygemm", "info", status=1, ANYGEMM_BACKEND="metal")


def test_its_binaries_need_only_each_other_and_the_system(wheel, venv):
    (package,) = venv.glob("lib/*/site-packages/anygemm")
    binaries = [package / "anygemm", *package.glob("*.so*")]
    for binary in binaries:
        assert str(DEPENDENCIES) not in run("readelf", "--dynamic", binary)
        # This resolves symbols' versions too, against the system's libraries.
        assert "not found" not in run("ldd", binary)


def test_it_has_one_version_its_types_and_the_notices_of_what_it_bundles(wheel, run_bare):
    version = run_bare("python", "-c", "import anygemm; print(anygemm.__version__)").strip()
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    notices = f"anygemm-{version}.dist-info/licenses/python/licenses"
    assert {"anygemm/py.typed", f"{notices}/glslang.txt", f"{notices}/SPIRV-Tools.txt"} <= names
    assert not any(name.endswith((".h", ".cmake", ".a")) for name in names)


def test_pip_names_all_that_is_missing(repository, venv, tmp_path):
    hidden = {"": tmp_path, "_MODE_PACKAGE": "ONLY", "_MODE_INCLUDE": "ONLY"}
    settings = [
        f"-Ccmake.define.CMAKE_FIND_ROOT_PATH{key}={value}" for key, value in hidden.items()
    ]
    output = run(
        venv / "bin/pip",
        "install",
        "--force-reinstall",
        "--no-deps",
        f"git+{repository.as_uri()}",
        *settings,
        status=1,
    )
    for package in ("glslang", "libvulkan-headers", "vulkan-memory-allocator", "cli11", "fmt"):
        assert f"(conda-forge: {package})" in output
