"""The C library, installed or built as part of an application."""

import re

import pytest
from building import DEPENDENCIES, LINEAR_OUTPUT, cmake_build, cmake_install, run, snippet

EMBEDDING_OUTPUT = "5 -2\n26 -12.5\n"
VALIDATION = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_VALIDATE_SYNC": 1,
    "VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC": 1,
}


@pytest.fixture(params=["shared", "static"])
def prefix(request):
    return request.getfixturevalue(request.param)


def test_fetch_content_brings_the_library_and_nothing_else(clang_consumer, tmp_path):
    assert run(clang_consumer / "app") == LINEAR_OUTPUT
    targets = run("cmake", "--build", clang_consumer, "--target", "help")
    assert set(re.findall(r"^(anygemm\w*):", targets, re.MULTILINE)) == {"anygemm"}
    installed = cmake_install(clang_consumer, tmp_path / "prefix")
    assert [path.name for path in installed.rglob("*") if path.is_file()] == ["app"]


def test_add_subdirectory(repository, clang_consumer):
    (clang_consumer / "app").unlink()
    vendored = clang_consumer / "_deps/anygemm-src"
    cmake_build(repository / "tests/packages/consumer", clang_consumer, VENDORED=vendored)
    assert run(clang_consumer / "app") == LINEAR_OUTPUT


def test_find_package_builds_the_examples(repository, prefix, wgpu_native, tmp_path):
    cmake_build(repository / "examples", tmp_path, CMAKE_PREFIX_PATH=f"{prefix};{wgpu_native}")
    assert run(tmp_path / "anygemm_example_linear") == LINEAR_OUTPUT
    # The layer's complaints would be in the output.
    assert run(tmp_path / "embedding/anygemm_example_vulkan", **VALIDATION) == EMBEDDING_OUTPUT


def test_the_manual_s_commands_build_both_embedding_examples(repository, shared, wgpu_native):
    commands = snippet("docs/embedding.md", "sh")
    settings = {"HOME": shared.parent, "CMAKE_PREFIX_PATH": f"{DEPENDENCIES}:{wgpu_native}"}
    assert run("bash", "-ec", commands, cwd=repository, **settings).endswith(EMBEDDING_OUTPUT * 2)


def test_pkg_config(repository, prefix, tmp_path):
    flags = run(
        "pkgconf", "--cflags", "--libs", "anygemm", PKG_CONFIG_PATH=prefix / "lib/pkgconfig"
    )
    run("gcc", repository / "examples/linear.c", *flags.split(), "-o", tmp_path / "app")
    assert run(tmp_path / "app", LD_LIBRARY_PATH=prefix / "lib") == LINEAR_OUTPUT


def test_the_manual_s_cmake_builds_its_cpp_program(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(snippet("docs/install.md", "cmake"))
    (tmp_path / "main.cpp").write_text(snippet("docs/c-api.md", "cpp"))
    cmake_build(tmp_path, tmp_path / "build", CMAKE_PREFIX_PATH=prefix)
    assert run(tmp_path / "build/app") == "7 10 15 22 "


def test_the_manual_s_c_packs_weights_with_a_library_of_the_package_s_version(prefix, tmp_path):
    (tmp_path / "main.c").write_text(f"""
        #include <anygemm/anygemm.h>
        #include <stdio.h>
        int main(void) {{
          const uint64_t n = 8, k = 64;
          ag_device* device = NULL;
          ag_buffer *codes = NULL, *scales = NULL;
          ag_weights* weights = NULL;
          ag_device_create(NULL, &device);
          ag_buffer_create(device, n * k / 2, &codes);
          ag_buffer_create(device, n * k / 32 * 2, &scales);
          {snippet("docs/c-api.md", "c")}
          puts(weights ? ag_version() : ag_last_error());
          return ag_device_finish(device);
        }}""")
    package = prefix / "lib/pkgconfig/anygemm.pc"
    flags = run("pkgconf", "--cflags", "--libs", package).split()
    run("gcc", "main.c", *flags, "-o", "app", cwd=tmp_path)
    version = run("pkgconf", "--modversion", package)
    assert run(tmp_path / "app", LD_LIBRARY_PATH=prefix / "lib") == version


def test_another_minor_version_is_refused(shared, tmp_path):
    lines = (
        "cmake_minimum_required(VERSION 3.25)\nproject(app C)\nfind_package(anygemm 0.0 REQUIRED)"
    )
    (tmp_path / "CMakeLists.txt").write_text(lines)
    output = run("cmake", ".", f"-DCMAKE_PREFIX_PATH={shared}", cwd=tmp_path, status=1)
    assert 'requested version "0.0"' in " ".join(output.split())


def test_exactly_the_c_abi_is_exported(shared):
    headers = "".join(path.read_text() for path in (shared / "include/anygemm").glob("*.h"))
    declared = set(re.findall(r"^AG_API [^(]*\b(ag_\w+)\(", headers, re.MULTILINE))
    exported = run("nm", "--dynamic", "--defined-only", "-j", shared / "lib/libanygemm.so")
    assert set(exported.split()) == declared


@pytest.mark.parametrize("backend", ["vulkan", "webgpu"])
def test_the_installed_command_multiplies(shared, backend):
    output = run(shared / "bin/anygemm", "verify", "--cases", "1", ANYGEMM_BACKEND=backend)
    assert " 0 failed" in output
