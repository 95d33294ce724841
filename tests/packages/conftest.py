"""The builds that the tests share. Each is made outside the checkout, from a copy of it."""

import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest
from building import ROOT, cmake_build, cmake_install, run


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """The working tree as a git repository, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message=Snapshot")
    return folder


@pytest.fixture(scope="session")
def wgpu_native(tmp_path_factory):
    """A prefix laid out like a release of wgpu-native, from the copy in its Python package."""
    prefix = tmp_path_factory.mktemp("wgpu-native")
    resources = Path(find_spec("wgpu").origin).with_name("resources")
    files = {
        "webgpu.h": "include/webgpu/webgpu.h",
        "libwgpu_native-release.so": "lib/libwgpu_native.so",
    }
    for source, name in files.items():
        (prefix / name).parent.mkdir(parents=True)
        shutil.copy(resources / source, prefix / name)
    return prefix


@pytest.fixture(scope="session")
def gcc_build(tmp_path_factory, repository, wgpu_native):
    """The project by itself: a shared library with both backends, and the command."""
    folder = tmp_path_factory.mktemp("gcc")
    cmake_build(
        repository,
        folder,
        BUILD_SHARED_LIBS="ON",
        ANYGEMM_WEBGPU="ON",
        CMAKE_PREFIX_PATH=wgpu_native,
        CMAKE_EXPORT_COMPILE_COMMANDS="ON",
        CMAKE_INSTALL_LIBDIR="lib",
    )
    return folder


@pytest.fixture(scope="session")
def shared(tmp_path_factory, gcc_build):
    return cmake_install(gcc_build, tmp_path_factory.mktemp("shared") / "prefix")


@pytest.fixture(scope="session")
def clang_consumer(tmp_path_factory, repository):
    """An application that fetches anygemm, and builds it as a static library."""
    folder = tmp_path_factory.mktemp("clang")
    cmake_build(
        repository / "tests/packages/consumer",
        folder,
        URL=repository.as_uri(),
        CMAKE_C_COMPILER="clang",
        CMAKE_CXX_COMPILER="clang;--driver-mode=g++",
        CMAKE_INSTALL_LIBDIR="lib",
    )
    return folder


@pytest.fixture(scope="session")
def static(tmp_path_factory, repository, clang_consumer):
    consumer = repository / "tests/packages/consumer"
    cmake_build(consumer, clang_consumer, ANYGEMM_INSTALL="ON")
    prefix = cmake_install(clang_consumer, tmp_path_factory.mktemp("static") / "prefix")
    run("cmake", "-UANYGEMM_INSTALL", clang_consumer)
    return prefix
